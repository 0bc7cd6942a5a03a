"""Video, through FFmpeg."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO, cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

from facetell.errors import MediaError
from facetell.media.frames import Frame, Media, Pixels, Sampling, on_screen
from facetell.media.hdr import HLG, PQ, tone_map

MAX_FRAME_PIXELS = 8192 * 8192
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD")
_TEXT_ART = ("ansi", "bintext", "xbin", "idf")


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
    if stream.width * stream.height > MAX_FRAME_PIXELS:
        raise MediaError("the video's frames are larger than the limit of 8192 x 8192 pixels")
    return stream


def _measure_length(file: BinaryIO) -> float:
    """The length of a video that does not state one, from its packets, without decoding."""
    with _open(file) as container:
        stream = _picture_stream(container)
        start = end = stream.start_time or 0
        count = 0
        try:
            for packet in container.demux(stream):
                if packet.pts is not None:
                    end = max(end, packet.pts + (packet.duration or 0))
                count += bool(packet.size)
        except av.FFmpegError:
            pass  # Decoding meets the same fault, and reports it.
        return float((end - start) * (stream.time_base or 0)) or count / _rate(stream)


def _rate(stream: av.VideoStream) -> float:
    return float(stream.average_rate or stream.guessed_rate or 25)


class Video(Media):
    kind = "video"
    duration: float

    def __init__(self, file: BinaryIO) -> None:
        self._container = _open(file)
        try:
            self._stated = (self._container.duration or 0) / av.time_base
            _picture_stream(self._container)
            self.duration = self._stated
            if self._stated <= 0:
                self._container.close()
                self.duration = _measure_length(file)
                self._container = _open(file)
            self._stream = _picture_stream(self._container)
            self._start()
        except BaseException:
            self._container.close()
            raise

    def _start(self) -> None:
        """Decode the first frame: only it tells the true size and the rotation."""
        stream = self._stream
        if stream.duration and stream.time_base:
            self.duration = float(stream.duration * stream.time_base)
        if (
            self._container.format.name == "avi"
        ):  # FFmpeg shortens a cut-off AVI's duration, but not this count.
            self._stated = stream.frames / _rate(stream)
        stream.thread_type = "AUTO"
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self._skip_unreferenced = False
        decoded = self._decode()
        first = next(decoded, None)
        if first is None:
            raise MediaError("no frame of the video could be decoded: it is damaged or cut off")
        self._decoded = chain([first], decoded)
        frame = first[1]
        aspect = min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)
        self._size = round(frame.width * max(aspect, 1)), round(frame.height / min(aspect, 1))
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._mirrored = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self.width, self.height = self._size[::-1] if self._transposed else self._size
        self._reformatter = VideoReformatter()

    def close(self) -> None:
        self._container.close()

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        step = sampling.step(self.duration)
        # Between far-apart samples, frames that no other frame depends on need not be decoded.
        self._skip_unreferenced = self._stream.codec.name == "h264" and step * _rate(self._stream) >= 8
        for time, frame in islice(on_screen(self._decoded, step), sampling.max_frames):
            yield Frame(self._upright(frame), time)

    def _decode(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames with times that start at 0 and never run backwards."""
        origin: float | None = None
        time = -(period := 1 / _rate(self._stream))
        for frame in self._frames():
            if frame.pts is None or frame.time_base is None:
                time += period
            else:
                if origin is None or frame.time - origin < time - 1:  # Joined recordings restart their clock.
                    origin = frame.time - (time + period)
                time = max(time, frame.time - origin)
            yield time, frame

    def _frames(self) -> Iterator[av.VideoFrame]:
        stream, codec = self._stream, self._stream.codec_context
        start = (self._container.start_time or 0) / av.time_base
        reached, damaged, broken = 0.0, False, False
        try:
            # Sound counts towards `reached`, because the stated length is that of the longest stream.
            for packet in self._container.demux():
                if not packet.size:
                    continue
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.stream is not stream:
                    continue
                damaged |= packet.is_corrupt
                brief = (packet.duration or 0) * packet.time_base < 0.1
                codec.skip_frame = "NONREF" if self._skip_unreferenced and brief else "DEFAULT"
                try:
                    yield from codec.decode(cast("av.Packet[av.VideoStream]", packet))
                except av.FFmpegError:
                    damaged = True
        except (av.FFmpegError, OSError, IndexError):
            broken = True
        try:
            yield from stream.decode(None)
        except av.FFmpegError:
            damaged = True
        if broken or 0 < reached < self._stated - 0.5:
            self.warning = f"the video breaks off at {reached - start:.1f} s, and is judged on what decoded"
        elif damaged:
            self.warning = "the video is damaged or breaks off, and is judged on what decoded"

    def _upright(self, frame: av.VideoFrame) -> Pixels:
        hdr = frame.color_trc in (PQ, HLG)
        try:
            pixels = self._reformatter.reformat(
                frame,
                *self._size,
                "rgb48le" if hdr else "rgb24",
                interpolation=Interpolation.BICUBIC,
                threads=1,
            ).to_ndarray()
        except av.FFmpegError as error:
            raise MediaError(f"the video's pixel format is not supported ({frame.format.name})") from error
        rgb = tone_map(cast(NDArray[np.uint16], pixels), frame.color_trc) if hdr else pixels
        turned = cv2.transpose(rgb) if self._transposed else rgb
        if any(self._mirrored):
            turned = cv2.flip(turned, -1 if all(self._mirrored) else int(self._mirrored[0]))
        return np.ascontiguousarray(turned, np.uint8)
