"""The settings of the default recipe."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from facetell.features import FacePixels
from facetell.features.quality import Limits
from facetell.media import Sampling
from facetell.models import locate
from facetell.models.card import NETWORK
from facetell.training.recipe import Recipe

if TYPE_CHECKING:
    from facetell.training.examples import Draw, Examples
    from facetell.training.network import Detector


class Default(Recipe):
    name = "default"
    summary = "CLIP ViT-B/16 with low-rank adapters; one head for altered faces and one for generated ones"

    reading: FacePixels = FacePixels()
    training_sampling: Sampling | None = Sampling(interval=0.25, min_frames=24, max_frames=48)
    limits: Limits = Limits(min_side=48, min_brightness=20, min_sharpness=0.08, max_turn=0.6)
    spares_looks: bool = True
    epochs: int = Field(default=8, ge=1)
    optimizer: Literal["adam", "adamw", "sgd", "adagrad"] = "adamw"
    learning_rate: float = Field(default=1e-3, gt=0)
    schedule: Literal["constant", "one-cycle", "plateau", "decay"] = "one-cycle"
    monitor: Literal["val_loss", "val_auc", "last"] = "val_auc"
    balance: Literal[True] = True
    val_samples: int = Field(default=100, ge=1)
    calibration_samples: int = Field(default=500, ge=1)

    start: str = Field(
        default="clip", description="`clip` (downloaded), or a model to adapt: `default` or a folder"
    )
    blocks: int = Field(default=8, ge=1, le=12, description="of CLIP's twelve")
    rank: int = Field(default=8, ge=1, description="of the adapters")
    kept: float = Field(default=0.7, ge=0.1, le=1, description="share of patches seen in a training step")
    blended: float = Field(
        default=0.28, ge=0, le=1, description="share of fakes that are made from real faces"
    )
    worn: float = Field(
        default=0.5, ge=0, le=1, description="share of pairs that may be filtered and compressed"
    )
    weights: dict[str, PositiveFloat] = Field(
        default={}, description="draw a data set's fakes, or a set of real faces, more or less often"
    )

    @model_validator(mode="after")
    def _whole_patches(self) -> Self:
        if self.reading.size % 16:
            raise ValueError("reading.size must be a multiple of 16")
        return self

    def parent(self) -> str | None:
        return None if self.start == "clip" else self.start

    def network(self, examples: "Examples") -> "Detector":
        from facetell.training.default.network import Clip

        network = Clip(self.reading.size, self.blocks, self.rank, self.kept)
        if parent := self.parent():
            network.start_from_export(locate(parent) / NETWORK)
        else:
            network.start_from_clip()
        return network

    def draws(self, examples: "Examples") -> tuple["Draw", int, int]:
        from facetell.training.default.pairs import Pairs

        size = self.epoch_size or min(len(examples.train), 10_000)
        return Pairs(examples, self.blended, self.worn, self.weights, self.seed), size // 2, 2
