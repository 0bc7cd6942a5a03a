"""Video as it is shown: turned, with square pixels and ordinary colours."""

from collections.abc import Iterator
from typing import BinaryIO, cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from facetell.errors import MediaError
from facetell.media.decoding import Decoder
from facetell.media.frames import Frame, Media, Pixels, Sampling, on_screen
from facetell.media.hdr import HLG, PQ, tone_map

MAX_HOURS = 24


class Video(Media):
    kind = "video"
    duration: float

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        with Decoder(file) as decoder:
            self.duration = decoder.stated_length()
            frame = decoder.first()  # Only a decoded frame tells the true size and the rotation.
            aspect = min(max(float(decoder.stream.sample_aspect_ratio or 1), 0.25), 4)
        if not 0 < self.duration <= MAX_HOURS * 3600:
            with Decoder(file) as decoder:
                self.duration = decoder.measured_length()
        if self.duration > MAX_HOURS * 3600:
            raise MediaError(f"the video is longer than the limit of {MAX_HOURS} hours")
        self._size = round(frame.width * max(aspect, 1)), round(frame.height / min(aspect, 1))
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._mirrored = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self.width, self.height = self._size[::-1] if self._transposed else self._size
        self._reformatter = VideoReformatter()

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        step = sampling.step(self.duration)
        picked = 0
        with Decoder(self._file) as decoder:
            for time, frame in on_screen(decoder.timed(step), step):
                if picked == sampling.max_frames:
                    return
                picked += 1
                yield Frame(self._upright(frame), time)
            self.warning = decoder.warning()

    def _upright(self, frame: av.VideoFrame) -> Pixels:
        hdr = frame.color_trc in (PQ, HLG)
        form = "rgb48le" if hdr else "rgb24"
        try:
            converted = self._reformatter.reformat(
                frame, *self._size, form, interpolation="BICUBIC", threads=1
            )
        except av.FFmpegError as error:
            raise MediaError(f"the video's pixel format is not supported ({frame.format.name})") from error
        pixels = converted.to_ndarray()
        rgb = tone_map(cast(NDArray[np.uint16], pixels), frame.color_trc) if hdr else pixels
        turned = cv2.transpose(rgb) if self._transposed else rgb
        if any(self._mirrored):
            turned = cv2.flip(turned, -1 if all(self._mirrored) else int(self._mirrored[0]))
        return np.ascontiguousarray(turned, np.uint8)
