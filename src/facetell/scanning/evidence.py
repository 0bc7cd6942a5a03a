"""What a verdict rests on: frames, crops and heat maps, gathered during the scan and in bounded memory."""

import hashlib
import io
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facetell.faces import resize
from facetell.features import Inputs, Sample
from facetell.media import Frame, Media, Pixels, Sampling
from facetell.models import Model, Output
from facetell.results import FaceResult, Moment, Result
from facetell.workers import heartbeat

Heat = NDArray[np.float64]

VIEWS = 3
"""Crops kept of each face."""
FACES = 24
"""Faces of one file that get crops: the most suspect."""
_TRACKS = 128  # Faces whose crops are held during the scan, before their verdicts are known.
_STILLS = 96
_STILL_SIDE = {"image": 1100, "video": 800}
_OCCLUSION_GRID = 5


@dataclass(frozen=True)
class Still:
    """A whole frame, reduced."""

    time: float
    jpeg: bytes


@dataclass(frozen=True)
class View:
    """A face at one moment, as the model saw it."""

    moment: Moment
    jpeg: bytes
    heat: Heat | None
    """Over the crop, by row and column: how much each patch raised the log odds. None if that is unknown."""


@dataclass(frozen=True)
class Evidence:
    result: Result
    sha256: str | None = None
    stills: tuple[Still, ...] = ()
    """The photo, or frames spread over the video."""
    views: Mapping[int, tuple[View, ...]] = field(default_factory=dict)
    """By face id, the most suspect first."""

    def with_one_still(self) -> "Evidence":
        """Keep only the frame that shows the most suspect face best."""
        ranks: dict[float, tuple[int, float]] = {}
        for place, face in enumerate(reversed(by_suspicion(self.result))):
            ranks |= {moment.time: (place, moment.score or 0) for moment in face.samples}
        best = sorted(self.stills, key=lambda still: ranks.get(still.time, (-1, 0)), reverse=True)
        return replace(self, stills=tuple(best[:1]))


def by_suspicion(result: Result) -> list[FaceResult]:
    return sorted(result.faces, key=lambda face: (face.verdict != "likely_fake", -(face.score or 0)))


def sha256(path: str | os.PathLike[str]) -> str | None:
    """None for what cannot be read, and for pipes and devices, which may never end."""
    try:
        if not Path(path).is_file():
            return None
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def log_odds(model: Model, output: Output) -> Heat:
    """Of fake, for each sample."""
    return model.card.calibration.odds(output.logits)


def covered(rgb: Pixels, mask: NDArray[np.bool_]) -> Pixels:
    """The crop with its mean colour over the patches of a coarse mask."""
    rows, columns = (
        np.arange(side) * cells // side for side, cells in zip(rgb.shape, mask.shape, strict=False)
    )
    return np.where(mask[rows][:, columns, None], rgb.mean((0, 1)).astype(np.uint8), rgb)


def heat_map(model: Model, inputs: Inputs, output: Output) -> Heat | None:
    """How much each patch of a sample's `pixels` raises its log odds. `output` is that of this sample alone.

    A network with a `heat` output says so itself. Any other is asked again with each patch covered.
    """
    if output.heat is not None:
        head = int(model.card.calibration.apply(output.logits).argmax())
        return np.asarray(output.heat[0, head], np.float64) * model.card.calibration.scale[head]
    side = _OCCLUSION_GRID
    masks = np.eye(side**2, dtype=bool).reshape(-1, side, side)
    odds = log_odds(
        model, model.network.run([inputs | {"pixels": covered(inputs["pixels"], m)} for m in masks])
    )
    # A network that does not read the pixels answers the same each time.
    return (log_odds(model, output) - odds).reshape(side, side) if np.ptp(odds) > 1e-5 else None


def _jpeg(rgb: Pixels, quality: int) -> bytes:
    Image.fromarray(rgb).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()


class _Filmed(Media):
    """Media that keeps evenly spread stills of the frames that are read from it."""

    def __init__(self, media: Media, stills: list[Still]) -> None:
        self._media, self._stills = media, stills
        self.kind, self.width, self.height = media.kind, media.width, media.height
        self.duration = media.duration

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        stride = 1
        for index, frame in enumerate(self._media.frames(sampling)):
            if index % stride == 0:
                scale = min(_STILL_SIDE[self.kind] / max(frame.rgb.shape), 1)
                small = resize(frame.rgb, *(max(round(side * scale), 1) for side in frame.rgb.shape[1::-1]))
                self._stills.append(Still(round(frame.time, 3), _jpeg(small, 80)))
                if len(self._stills) > _STILLS:
                    del self._stills[1::2]
                    stride *= 2
            yield frame


class _Held(NamedTuple):
    rank: tuple[bool, float]
    sample: Sample
    output: Output


class Collector:
    """Looks on while one file is scanned, and changes nothing."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._stills: list[Still] = []
        self._held: dict[int, list[_Held]] = {}

    def watch(self, media: Media) -> Media:
        return _Filmed(media, self._stills)

    def add(self, sample: Sample, output: Output, clear: bool) -> None:
        """Offer a scored sample. Clear looks are kept before doubtful ones, as verdicts rest on them."""
        pixels = sample.inputs.get("pixels")
        if pixels is None or pixels.shape[2:] != (3,) or pixels.dtype != np.uint8:
            return
        held = self._held.setdefault(sample.track, [])
        held.append(_Held((clear, float(log_odds(self._model, output)[0])), sample, output))
        held.sort(key=lambda look: look.rank, reverse=True)
        del held[VIEWS:]
        if len(self._held) > _TRACKS:
            del self._held[min(self._held, key=lambda track: self._held[track][0].rank)]

    def stills(self, result: Result) -> tuple[Still, ...]:
        return () if result.verdict == "error" else tuple(self._stills)

    def views(self, result: Result) -> dict[int, tuple[View, ...]]:
        held = {(round(h.sample.time, 3), h.sample.box): h for looks in self._held.values() for h in looks}
        views = {}
        for face in by_suspicion(result)[:FACES]:
            heartbeat(1)
            shown = [(held[m.time, m.box], m) for m in face.samples if (m.time, m.box) in held]
            shown.sort(key=lambda pair: pair[0].rank, reverse=True)
            views[face.id] = tuple(self._view(look, moment) for look, moment in shown[:VIEWS])
            views[face.id] = views[face.id] or tuple(self._from_stills(face, result))
        return views

    def _from_stills(self, face: FaceResult, result: Result) -> Iterator[View]:
        """For a model whose input is no picture, the face as the kept frames show it."""
        stills = {still.time: still.jpeg for still in self._stills}
        seen = (moment for moment in face.samples if moment.time in stills)
        for moment in sorted(seen, key=lambda moment: -(moment.score or 0))[:VIEWS]:
            rgb = np.asarray(Image.open(io.BytesIO(stills[moment.time])))
            x, y, width, height = (int(n * rgb.shape[1] / (result.width or 1)) for n in moment.box)
            if (crop := rgb[y : y + height, x : x + width]).size:
                yield View(moment, _jpeg(crop, 85), None)

    def _view(self, look: _Held, moment: Moment) -> View:
        inputs = look.sample.inputs
        return View(moment, _jpeg(inputs["pixels"], 85), heat_map(self._model, inputs, look.output))
