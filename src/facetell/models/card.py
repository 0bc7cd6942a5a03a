"""`model.json`: everything about a model but its weights."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from facetell.features import AnyReading
from facetell.features.quality import Limits

FORMAT = 1
CARD, NETWORK, SEEN = "model.json", "network.onnx", "seen.npz"


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Calibration(_Part):
    """For each head, the line that turns its output into the log odds of fake, at even prior odds."""

    scale: tuple[float, ...]
    offset: tuple[float, ...]

    def apply(self, logits: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
        return np.asarray(logits, np.float64) * self.scale + self.offset

    def odds(self, logits: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
        """The log odds of fake for each sample: the odds of its heads add up."""
        return np.asarray(np.logaddexp.reduce(self.apply(logits), axis=1))


class Thresholds(_Part):
    """A score of `fake` or more is `likely_fake`, and one below `real` is `likely_real`."""

    real: float = Field(gt=0, le=0.5)
    fake: float = Field(ge=0.5, lt=1)


class Training(_Part):
    """How the model was made."""

    files: dict[str, dict[str, int]] = {}
    """For each data set, the files in its training split, by label."""
    split_by: Literal["group", "frame"] = "group"
    """With `frame`, frames of one video lay on both sides of the split, which flatters every figure."""
    settings: dict[str, Any] = {}
    seconds: float = 0.0
    parameters: int = 0
    curves: list[dict[str, float]] = []
    """For each epoch: `epoch`, `train_loss`, `val_loss`, `val_accuracy`, `val_auc` and `rate`."""
    notes: list[str] = []


class Card(_Part):
    format: int = FORMAT
    recipe: str
    version: str
    """The start of the network file's SHA-256."""
    reading: AnyReading
    heads: tuple[str, ...] = ("fake",)
    """What each column of the network's `logits` looks for."""
    calibration: Calibration
    thresholds: Thresholds
    limits: Limits = Limits()
    spares_looks: bool = False
    """Whether a scan leaves out a look at a face, where those before and after it are sure and agree."""
    training: Training = Training()
    terms: str = ""
    metrics: dict[str, float] = {}
    """Measured on the validation split, when the model was made."""

    @model_validator(mode="after")
    def _one_line_for_each_head(self) -> Self:
        if not len(self.heads) == len(self.calibration.scale) == len(self.calibration.offset):
            raise ValueError("calibration needs one scale and one offset for each head")
        return self
