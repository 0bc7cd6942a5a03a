"""What every recipe sets, and what it may override."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from facetell.errors import SettingError
from facetell.features import AnyReading, Inputs
from facetell.features.quality import Limits
from facetell.media import Sampling

if TYPE_CHECKING:
    from facetell.training.examples import Draw, Examples, Rng
    from facetell.training.loop import Fitted
    from facetell.training.network import Detector


class Recipe(BaseModel, ABC):
    """Typed settings, and the parts that make a method. A recipe's module imports PyTorch only inside its methods,
    so that `prepare` and `recipes` work without it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]
    summary: ClassVar[str]

    reading: AnyReading
    training_sampling: Sampling | None = Field(
        default=None, description="frames to learn from, if not the reading's"
    )
    limits: Limits = Field(default=Limits(), description="faces past these are inconclusive")
    spares_looks: bool = Field(default=False, description="scans skip a frame between two that agree")
    epochs: int = Field(default=10, ge=1)
    epoch_size: int | None = Field(
        default=None, ge=2, description="examples an epoch; unset means all of them"
    )
    batch_size: int = Field(default=32, ge=2)
    optimizer: Literal["adam", "adamw", "sgd", "adagrad"] = "adam"
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)
    schedule: Literal["constant", "one-cycle", "plateau", "decay"] = "constant"
    patience: int | None = Field(default=None, ge=1, description="stop after this many epochs without gain")
    monitor: Literal["val_loss", "val_auc", "last"] = Field(
        default="val_loss", description="picks the best epoch"
    )
    balance: bool = Field(default=True, description="draw real and fake equally often")
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"
    devices: int | None = Field(default=None, ge=1, description="unset means every GPU, or one CPU process")
    seed: int = Field(default=0, ge=0, lt=2**31)
    split_by: Literal["group", "frame"] = Field(
        default="group", description="`frame` leaks, and is labelled so"
    )
    val_samples: int = Field(default=1000, ge=1, description="for each data set and label, after each epoch")
    calibration_samples: int = Field(
        default=2000, ge=1, description="for each data set and label, at the end"
    )
    terms: str = Field(default="The terms of the training data apply to these weights.")

    @abstractmethod
    def network(self, examples: "Examples") -> "Detector":
        """The untrained network. Whatever it fits beforehand, it fits on `examples.train` alone."""

    def augment(self, inputs: Inputs, rng: "Rng") -> Inputs:
        return inputs

    def draws(self, examples: "Examples") -> tuple["Draw", int, int]:
        """How to draw training examples, the draws in an epoch, and the examples in a draw."""
        from facetell.training.examples import Shuffled

        shuffled = Shuffled(examples, self.augment, self.balance, self.seed, self.epoch_size)
        return shuffled, shuffled.size, 1

    def fit(self, examples: "Examples", work: Path) -> "Fitted":
        """Train. `work` holds checkpoints until the model is finished."""
        from facetell.training.loop import fit

        return fit(self, examples, work)

    def parent(self) -> str | None:
        """The model that training starts from, whose training files this one inherits."""
        return None

    @property
    def training_reading(self) -> AnyReading:
        return self.reading.model_copy(update={"sampling": self.training_sampling or self.reading.sampling})

    def with_settings(self, settings: Mapping[str, object]) -> Self:
        """A copy with other values. A dotted key reaches inside, and text is read as JSON where it is that."""
        values = self.model_dump()
        for key, value in settings.items():
            *parents, last = key.split(".")
            place: Any = values
            for parent in parents:
                if place.get(parent) is None:
                    place[parent] = {}
                if not isinstance(place := place[parent], dict):
                    raise SettingError(f"{self.name} has no setting {key}: {parent} is a plain value.")
            place[last] = value if isinstance(place.get(last), str) else _parsed(value)
        try:
            return self.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                raise SettingError(
                    f"{self.name} has no setting {key}. See `facetell recipes {self.name}`."
                ) from None
            raise SettingError(f"{key or self.name} cannot be {fault['input']!r}: {fault['msg']}.") from None


def _parsed(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value
