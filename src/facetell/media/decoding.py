"""One pass of FFmpeg over a video, which decodes no more than the samples need and survives damage."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO, Self, TypeAlias, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from facetell.errors import MediaError
from facetell.workers import cores

Packet: TypeAlias = "av.Packet[av.VideoStream]"

MAX_SIDE = 8192
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD")
_TEXT_ART = ("ansi", "bintext", "xbin", "idf")
_SPARSE = 8  # Frames between samples, from which on it pays to leave frames undecoded.


def _open(file: BinaryIO) -> InputContainer:
    file.seek(0)
    head = file.read(256)
    file.seek(0)
    try:
        # With no protocol allowed, no demuxer can open another file or a URL.
        return av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="replace")
    except (av.FFmpegError, OSError) as error:
        if any(mark in head for mark in _PLAYLISTS):
            raise MediaError("it is a playlist, and the files that it names are not followed") from error
        if head[4:8] == b"ftyp":
            raise MediaError("the file is damaged or cut off: its index is missing") from error
        raise MediaError("it is not a photo or video, or its start is damaged") from error


def _picture_stream(container: InputContainer) -> av.VideoStream:
    if container.format.name.endswith("_pipe"):
        raise MediaError("the image is damaged, or of a format that is not supported")
    streams = [
        stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition
    ]
    if not streams:
        raise MediaError("it holds no picture (sound is not examined)")
    streams = [stream for stream in streams if stream.codec_context and stream.codec.name not in _TEXT_ART]
    if not streams:
        raise MediaError("it holds no video in a supported codec")
    stream = max(streams, key=lambda stream: (Disposition.default in stream.disposition, stream.width))
    if stream.width * stream.height > MAX_SIDE**2:
        raise MediaError(f"the video's frames are larger than the limit of {MAX_SIDE} x {MAX_SIDE} pixels")
    return stream


def _seconds(packet: Packet, ticks: int | None) -> float:
    return float((ticks or 0) * packet.time_base)


def _without_short_runs(packets: Iterable[Packet], step: float) -> Iterator["Packet | None"]:
    """Where key frames come as often as samples, as on phones, leave out the frames between them.

    None stands for what was left out. The decoder must start afresh there, as after a seek.
    """
    held: list[Packet] = []
    key: float | None = None  # The time of the last key frame, while what follows it is held back.
    resumed = float("-inf")  # Frames before this time may rest on frames that were left out.
    for packet in packets:
        time = _seconds(packet, packet.pts)
        if key is not None and (packet.pts is None or abs(time - key) > 1.1 * step or len(held) > 1000):
            yield from held
            key, held = None, []
        if packet.is_keyframe and packet.pts is not None and not packet.is_discard:
            resumed = time if held else float("-inf")
            yield from [None, packet] if held else [packet]
            key, held = time, []
        elif key is None:
            yield packet
        elif time >= resumed:
            held.append(packet)
    yield from held


class Decoder:
    def __init__(self, file: BinaryIO) -> None:
        self._container = _open(file)
        try:
            self.stream = _picture_stream(self._container)
        except MediaError:
            self._container.close()
            raise
        # A bare stream has no clock, and so no average: only the rate in its headers.
        average = self.stream.start_time is not None and self.stream.average_rate
        self.rate = float(average or self.stream.codec_context.framerate or self.stream.guessed_rate or 25)
        self._stated = max((self._container.duration or 0) / av.time_base, 0)
        self._reached = 0.0
        self._damaged = self._broken = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def stated_length(self) -> float:
        """The length that the file gives for the video, or 0."""
        return max(float((self.stream.duration or 0) * (self.stream.time_base or 0)), 0) or self._stated

    def measured_length(self) -> float:
        """The length by the packets, without decoding. It uses up the pass."""
        count = sum(1 for _ in self._packets())
        return self._elapsed() or count / self.rate

    def _elapsed(self) -> float:
        return max(self._reached - (self._container.start_time or 0) / av.time_base, 0)

    def warning(self) -> str | None:
        """What went wrong, once the pass has reached the end."""
        # FFmpeg shortens the duration of an AVI that is cut off, but not its count of frames.
        expected = self.stream.frames / self.rate if self._container.format.name == "avi" else self._stated
        if self._broken or 0 < self._reached < expected - 0.5:
            return f"the video breaks off at {self._elapsed():.1f} s, and is judged on what decoded"
        return "the video is damaged or breaks off, and is judged on what decoded" if self._damaged else None

    def _packets(self) -> Iterator[Packet]:
        try:
            for packet in cast(Iterator[Packet], self._container.demux()):
                # Sound counts too, because the stated length is that of the longest stream.
                if packet.size and packet.pts is not None:
                    self._reached = max(self._reached, _seconds(packet, packet.pts + (packet.duration or 0)))
                if packet.size and packet.stream is self.stream:
                    self._damaged |= packet.is_corrupt
                    yield packet
        except (av.FFmpegError, OSError, IndexError):
            self._broken = True

    def _decode(self, packet: "Packet | None") -> list[av.VideoFrame]:
        try:
            return self.stream.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            return []

    def _frames(self, step: float, threads: int) -> Iterator[av.VideoFrame]:
        codec = self.stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", threads
        codec.options = {"max_pixels": str(MAX_SIDE**2)}
        sparse = (
            step * self.rate >= _SPARSE and self._container.format.name != "avi"
        )  # AVI's times are guesses.
        for packet in _without_short_runs(self._packets(), step) if sparse else self._packets():
            # Nor are frames decoded that no other rests on, unless they stay on screen for long.
            skip = sparse and packet and codec.name == "h264" and _seconds(packet, packet.duration) < 0.1
            codec.skip_frame = "NONREF" if skip else "DEFAULT"
            yield from self._decode(packet)
            if packet is None:
                codec.flush_buffers()
        yield from self._decode(None)

    def first(self) -> av.VideoFrame:
        """The first frame. It uses up the pass."""
        if (frame := next(self._frames(0, 1), None)) is None:
            raise MediaError("no frame of the video could be decoded: it is damaged or cut off")
        return frame

    def timed(self, step: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """Enough frames for a sample every `step` seconds, with times that start at 0 and never run backwards."""
        origin: float | None = None
        time = -(period := 1 / self.rate)
        for frame in self._frames(step, min(cores(), 8)):
            if frame.pts is None or frame.time_base is None:
                time += period
            else:
                if origin is None or frame.time - origin < time - 1:  # Joined recordings restart their clock.
                    origin = frame.time - (time + period)
                time = max(time, frame.time - origin)
            yield time, frame
