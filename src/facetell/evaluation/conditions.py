"""Media as it would be after compression, rescaling, noise and the like."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple

import av
import numpy as np

from facetell.errors import SettingError
from facetell.faces import Finder, track_faces
from facetell.features import degrade
from facetell.media import Frame, Media, Pixels, Sampling
from facetell.media.frames import on_screen
from facetell.workers import heartbeat

Rng = np.random.Generator
Change = Callable[[Pixels, Rng], Pixels]

_CRF = 32
_HALF = 0.5
_PERTURBED = 0.15


class Condition(NamedTuple):
    setting: str
    change: Change | None = None
    """What happens to each picture. The mask has none, because it needs the faces."""


def _perturb(rgb: Pixels, rng: Rng) -> Pixels:
    """The rate-of-change paper gives "10 %" for each kind of change. The amounts are our reading of that."""
    if rng.random() >= _PERTURBED:
        return rgb
    sign = float(rng.choice([-1, 1]))
    changes: list[Callable[[], Pixels]] = [
        lambda: degrade.blur(rgb, 2),
        lambda: degrade.brightness(rgb, 1 + sign / 10),
        lambda: degrade.contrast(rgb, 1 + sign / 10),
        lambda: degrade.noise(rgb, 25.5, rng),
        lambda: degrade.salt_and_pepper(rgb, 0.1, rng),
        lambda: degrade.rotate(rgb, sign * 10),
    ]
    return changes[rng.integers(len(changes))]()


CONDITIONS = {
    "jpeg": Condition("quality 50", lambda rgb, _: degrade.jpeg(rgb, 50)),
    "h264": Condition(f"CRF {_CRF}", lambda rgb, _: degrade.h264(rgb, _CRF)),
    "downscale": Condition("half size", lambda rgb, _: degrade.rescale(rgb, _HALF)),
    "blur": Condition("sigma 2 px", lambda rgb, _: degrade.blur(rgb, 2)),
    "noise": Condition("sigma 10 of 255", lambda rgb, rng: degrade.noise(rgb, 10, rng)),
    "salt-and-pepper": Condition("1 % of pixels", lambda rgb, rng: degrade.salt_and_pepper(rgb, 0.01, rng)),
    "brightness": Condition("times 1.3", lambda rgb, _: degrade.brightness(rgb, 1.3)),
    "contrast": Condition("times 0.7", lambda rgb, _: degrade.contrast(rgb, 0.7)),
    "rotation": Condition("10 degrees", lambda rgb, _: degrade.rotate(rgb, 10)),
    "mask": Condition("on every face"),
    "perturbation": Condition("15 % of frames", _perturb),
}


def named(names: Iterable[str]) -> list[str]:
    """The conditions that a user names, each once."""
    chosen = list(dict.fromkeys(name.strip().casefold().replace("_", "-").replace(".", "") for name in names))
    for name in chosen:
        if name not in CONDITIONS:
            raise SettingError(f"There is no condition {name!r}. Choose from {', '.join(CONDITIONS)}.")
    return chosen


def reencoded(frames: Iterator[Frame]) -> Iterator[tuple[float, av.VideoFrame]]:
    """Consecutive frames after a trip through H.264, with predicted frames as in any shared video."""
    first = list(islice(frames, 4))
    if not first:
        return
    rows, columns = first[0].rgb.shape[:2]
    period = (first[-1].time - first[0].time) / max(len(first) - 1, 1)
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.options = {"crf": str(_CRF), "preset": "veryfast", "threads": "1"}
    encoder.width, encoder.height, encoder.pix_fmt = columns + columns % 2, rows + rows % 2, "yuv420p"
    # The same CRF spends fewer bits on a frame that shows more briefly.
    rate = Fraction(min(max(round(1 / period), 1), 240) if period else 25)
    encoder.framerate, encoder.time_base = rate, 1 / rate
    times: deque[float] = deque()

    def packets() -> Iterator["av.Packet[av.VideoStream] | None"]:
        for number, frame in enumerate(chain(first, frames)):
            even = np.pad(frame.rgb, [(0, rows % 2), (0, columns % 2), (0, 0)], "edge")
            picture = av.VideoFrame.from_ndarray(even).reformat(format="yuv420p", threads=1)
            picture.pts = number
            times.append(frame.time)
            yield from encoder.encode(picture)
        yield from (*encoder.encode(None), None)

    for packet in packets():
        for decoded in decoder.decode(packet):
            yield times.popleft(), decoded


class Degraded(Media):
    """`source` under a condition. Whatever is random follows from `seed` and the frame's time."""

    def __init__(self, source: Media, condition: str, seed: tuple[int, ...], finder: Finder) -> None:
        self._source, self._condition, self._seed, self._finder = source, condition, seed, finder
        self.kind, self.duration = source.kind, source.duration
        factor = _HALF if condition == "downscale" else 1
        self.width, self.height = round(source.width * factor), round(source.height * factor)

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        if self._condition == "h264" and self.kind == "video":
            yield from self._compressed(sampling)
        elif change := CONDITIONS[self._condition].change:
            for frame in self._source.frames(sampling):
                rng = np.random.default_rng([*self._seed, round(frame.time * 1000)])
                yield replace(frame, rgb=change(frame.rgb, rng))
        else:
            yield from self._masked(sampling)
        self.warning = self._source.warning

    def _compressed(self, sampling: Sampling) -> Iterator[Frame]:
        def every_frame() -> Iterator[Frame]:
            for frame in self._source.frames(Sampling(interval=0)):
                heartbeat(min(frame.time / self.duration, 1) if self.duration else 0)
                yield frame

        shown = on_screen(reencoded(every_frame()), sampling.step(self.duration or 0))
        for time, picture in islice(shown, sampling.max_frames):
            rgb = picture.to_ndarray(format="rgb24", threads=1)[: self.height, : self.width]
            yield Frame(np.ascontiguousarray(rgb, np.uint8), time)

    def _masked(self, sampling: Sampling) -> Iterator[Frame]:
        for frame, sightings in track_faces(
            self._source.frames(sampling), self._finder, self.kind == "video"
        ):
            rgb = frame.rgb
            for sighting in sightings:
                rgb = degrade.face_mask(rgb, sighting.face.landmarks)
            yield replace(frame, rgb=rgb)
