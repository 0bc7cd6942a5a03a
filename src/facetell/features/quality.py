"""Whether a face is clear enough to be judged."""

from typing import NamedTuple

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from facetell.features.reading import Inputs


class Quality(NamedTuple):
    brightness: float
    """The grey level, out of 255, that a tenth of the face's middle exceeds. Skin tone moves it far less than
    it moves the mean."""
    sharpness: float
    """The share of the middle's contrast that lies in fine detail."""
    turn: float
    """How far the nose lies to one side, in units of the distance from the eyes to the mouth."""


def measure(inputs: Inputs) -> Quality:
    """The quality of a square face crop with landmarks."""
    grey = cv2.cvtColor(inputs["pixels"], cv2.COLOR_RGB2GRAY)
    edge = len(grey) // 6
    middle = cv2.resize(grey[edge:-edge, edge:-edge], (48, 48), interpolation=cv2.INTER_AREA).astype(
        np.float32
    )
    detail = middle - cv2.GaussianBlur(middle, (0, 0), 1)
    eyes, nose, mouth = (inputs["landmarks"][rows].mean(0) for rows in ([0, 1], [2], [3, 4]))
    axis, offset = mouth - eyes, nose - eyes
    turn = abs(axis[0] * offset[1] - axis[1] * offset[0]) / max(axis @ axis, 1)
    return Quality(float(np.percentile(middle, 90)), float(detail.std() / (middle.std() + 1)), float(turn))


class Limits(BaseModel):
    """Past these, a model's answer is not trusted. Only `min_side` applies to inputs other than face crops."""

    model_config = ConfigDict(frozen=True)

    min_side: int = 40
    min_brightness: float | None = None
    min_sharpness: float | None = None
    max_turn: float | None = None

    def doubt(self, side: int, inputs: Inputs) -> str | None:
        """Why a face of `side` pixels cannot be judged, or None if it can."""
        if side < self.min_side:
            return f"the face is too small to judge (under {self.min_side} pixels)"
        if self.min_brightness is self.min_sharpness is self.max_turn is None:
            return None
        quality = measure(inputs)
        if quality.brightness < (self.min_brightness or 0):
            return "the face is too dark to judge"
        if quality.sharpness < (self.min_sharpness or 0):
            return "the face is too blurred to judge"
        if quality.turn > (self.max_turn or np.inf):
            return "the face is turned too far to judge"
        return None
