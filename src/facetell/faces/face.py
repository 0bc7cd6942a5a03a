"""A face in a frame, and what a face finder offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from facetell.media import Pixels

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Face:
    box: Floats
    """Left, top, right, bottom. It may reach past the frame."""
    landmarks: Floats
    """Five rows of (x, y): the eyes, the nose and the mouth's corners, the picture's left before its right."""
    confidence: float

    @property
    def side(self) -> float:
        """The longer side of the box."""
        return float((self.box[2:] - self.box[:2]).max())

    @property
    def centre(self) -> Floats:
        return (self.box[:2] + self.box[2:]) / 2


class Finder(Protocol):
    def find(self, rgb: Pixels, smallest: float) -> list[Face]:
        """Every face of about `smallest` pixels or more, largest first."""

    def follow(self, rgb: Pixels, faces: Sequence[Face]) -> list[Face]:
        """Those of `faces` that are still near where they were, at their new place."""


def overlaps(first: Floats, second: Floats, of_smaller: bool = False) -> Floats:
    """For each pair of boxes, their intersection over their union, or over the smaller box."""
    a, b = first[:, None, :4], second[None, :, :4]
    shared = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0).prod(-1)
    area_a, area_b = (a[..., 2:] - a[..., :2]).prod(-1), (b[..., 2:] - b[..., :2]).prod(-1)
    whole = np.minimum(area_a, area_b) if of_smaller else area_a + area_b - shared
    return np.asarray(shared / np.maximum(whole, 1e-6), np.float32)
