"""The strip around both eyes, with its HOG and SIFT features."""

from collections.abc import Iterable, Iterator
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from facetell.faces import Crop, Face, Sighting
from facetell.faces.crops import crop_level
from facetell.features.hog import hog
from facetell.features.reading import Inputs, Reading, Sample, box_in
from facetell.media import Frame, Pixels, Sampling

WIDTH, HEIGHT = 100, 20
KEYPOINTS = 32
"""The most that are kept of a strip, strongest first."""
_BESIDE, _ABOVE, _BELOW = 0.5, 0.45, 0.25  # The padding, in distances between the eyes.


def crop_eyes(rgb: Pixels, face: Face) -> Crop:
    """Both eyes, level, with the brows and the top of the nose."""
    left, right = face.landmarks[:2]
    x, y = right - left
    apart = max(float(np.hypot(x, y)), 1)
    unit = max(apart, face.side / 4)  # The eyes of a turned face come together, but its brows stay high.
    centre = (left + right) / 2 + np.array([y, -x]) / apart * unit * (_ABOVE - _BELOW) / 2
    extent = unit * (1 + 2 * _BESIDE), unit * (_ABOVE + _BELOW)
    return crop_level(rgb, face, centre, extent, (WIDTH, HEIGHT))


def describe(strip: Pixels) -> Inputs:
    """`hog` of the strip turned clockwise, and `sift`, whose first `keypoints` rows are descriptors."""
    points, found = cv2.SIFT.create().detectAndCompute(cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY), None)
    strongest = np.argsort([-point.response for point in points], kind="stable")[:KEYPOINTS]
    sift = np.zeros((KEYPOINTS, 128), np.uint8)
    if points:
        sift[: len(strongest)] = found[strongest]
    return {"hog": hog(np.rot90(strip, -1)), "sift": sift, "keypoints": np.array([len(strongest)], np.int64)}


class EyeStrip(Reading):
    """What the periocular branches read of each face."""

    kind: Literal["eyes"] = "eyes"
    sampling: Sampling = Sampling(interval=0.1, max_frames=100)
    min_confidence: float = Field(default=0.99, ge=0, lt=1)
    """A face that MTCNN is less sure of is reported, but not judged. YuNet's confidences don't compare."""

    def extract(self, tracked: Iterable[tuple[Frame, list[Sighting]]]) -> Iterator[Sample]:
        unsure = f"this model judges only faces that are found with a confidence of {self.min_confidence}"
        for frame, sightings in tracked:
            for sighting in sightings:
                place = sighting.track, frame.time, box_in(frame, sighting.face)
                if self.finding.finder == "mtcnn" and sighting.face.confidence < self.min_confidence:
                    yield Sample(*place, {}, unsure)
                else:
                    strip = crop_eyes(frame.rgb, sighting.face).rgb
                    yield Sample(*place, {"pixels": strip} | describe(strip))
