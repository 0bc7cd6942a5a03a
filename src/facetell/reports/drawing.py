"""The pictures and shapes that a page shows of one file's evidence."""

import base64
import io
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from PIL import Image

from facetell.results import FaceResult, Result
from facetell.scanning.evidence import View
from facetell.scanning.looks import SPAN

_POINTS = 400
_RAMP = np.array([(255, 225, 60, 0), (255, 190, 30, 110), (250, 100, 20, 160), (225, 20, 40, 190)])


def data_uri(content: bytes, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def heat_uri(view: View) -> str:
    """A see-through picture with a pixel for each patch, which the browser stretches over the crop.

    Patches are ranked within the crop, and the whole fades with the score, so that a real face stays clear.
    """
    assert view.heat is not None
    above = np.maximum(view.heat - np.quantile(view.heat, 0.25), 0)
    strength = above / max(above.max(), 1e-9) * (view.moment.score or 0)
    stops = np.linspace(0, 1, len(_RAMP))
    rgba = np.stack([np.interp(strength, stops, channel) for channel in _RAMP.T], -1)
    Image.fromarray(rgba.astype(np.uint8)).save(buffer := io.BytesIO(), "PNG")
    return data_uri(buffer.getvalue(), "png")


def boxes_at(result: Result, time: float) -> Iterator[tuple[FaceResult, str]]:
    """The faces that were seen at one moment, each with the style that places its box."""
    sides = (result.width or 1, result.height or 1) * 2
    for face in result.faces:
        near = [moment for moment in face.samples if abs(moment.time - time) < SPAN]
        times = [moment.time for moment in near]
        if near and times[0] <= time <= times[-1]:  # The look at that very moment may have been spared.
            box = (np.interp(time, times, lengths) for lengths in np.transpose([m.box for m in near]))
            shares = zip(("left", "top", "width", "height"), box, sides, strict=True)
            yield face, ";".join(f"{name}:{length / side:.2%}" for name, length, side in shares)


def curve(face: FaceResult, duration: float) -> str:
    """A face's score over time, as points in a square of 100. Where looks crowd, the extremes are kept."""
    points = [(m.time / duration, m.score) for m in face.samples if m.score is not None]
    kept: list[tuple[float, float]] = []
    for _, crowd in groupby(points, lambda point: int(point[0] * _POINTS)):
        ranked = sorted(crowd, key=lambda point: point[1])
        kept += sorted({ranked[0], ranked[-1]})
    # The first point is doubled, so that a single look still draws a dot.
    return " ".join(f"{100 * x:.2f},{100 * (1 - y):.1f}" for x, y in kept[:1] + kept)
