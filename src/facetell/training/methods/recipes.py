"""The published methods as recipes. Defaults are the papers' values; docs/methods.md marks those that are ours."""

from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from facetell.features import Change, EyeStrip, FacePixels, Inputs, WholePicture
from facetell.media import Sampling
from facetell.training.methods import augmentation
from facetell.training.recipe import Recipe

if TYPE_CHECKING:
    from facetell.training.examples import Examples, Rng
    from facetell.training.loop import Fitted
    from facetell.training.methods.backbones import Classifier
    from facetell.training.network import Detector

_PRETRAINED = "start from ImageNet's weights, which are downloaded once"
_FACE_FRAMES = Sampling(interval=0.25, max_frames=100)


class Periocular(Recipe):
    branches: ClassVar[tuple[str, ...]]

    reading: EyeStrip = EyeStrip()
    epochs: PositiveInt = 200
    batch_size: int = Field(default=64, ge=2)
    learning_rate: PositiveFloat = 1e-5

    def network(self, examples: "Examples") -> "Detector":
        from facetell.training.methods.periocular import build

        return build(self, examples)


class PeriocularCnn(Periocular):
    name = "periocular-cnn"
    summary = "four convolution blocks on the strip around the eyes"
    branches = ("cnn",)


class PeriocularHog(Periocular):
    name = "periocular-hog"
    summary = "two 1-D convolutions on the eye strip's HOG"
    branches = ("hog",)


class PeriocularSift(Periocular):
    name = "periocular-sift"
    summary = "seven 1-D convolutions on the eye strip's bag of SIFT words"
    branches: ClassVar[tuple[str, ...]] = ("sift",)

    words: int = Field(default=64, ge=2, le=4096, description="size of the SIFT codebook")
    pooling: Literal["none", "max", "average"] = Field(
        default="none", description="after each SIFT convolution: none, max or average"
    )


class PeriocularEnsemble(PeriocularSift):
    name = "periocular-ensemble"
    summary = "the three periocular branches under one head"
    branches = ("cnn", "hog", "sift")


class _OnChange(Recipe):
    reading: Change = Change()
    training_sampling: Sampling | None = Sampling(interval=0, max_frames=300)
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "32-true"
    scaled: bool = Field(default=True, description="standardise the logarithms of the variances")


class RateOfChange(_OnChange):
    name = "rate-of-change"
    summary = "a dense network on how unevenly ten features change between frames; video only"

    epochs: PositiveInt = 100
    layers: int = Field(default=5, ge=1, description="hidden layers")
    width: int = Field(default=60, ge=1, description="of each hidden layer")

    def network(self, examples: "Examples") -> "Detector":
        from facetell.training.methods.change import Dense, Scaling

        return Dense(Scaling(examples, self.scaled), self.layers, self.width)


class RateOfChangeSvm(_OnChange):
    name = "rate-of-change-svm"
    summary = "a support vector machine on the same variances; video only, and without epochs"

    cost: float = Field(default=1.0, gt=0, description="of a margin violation, the SVM's C")

    def network(self, examples: "Examples") -> "Detector":
        from facetell.training.methods.change import Scaling, Svm

        return Svm(Scaling(examples, self.scaled), examples, self.cost, self.balance)

    def fit(self, examples: "Examples", work: Path) -> "Fitted":

        from facetell.training.loop import Fitted

        start = monotonic()
        return Fitted(self.network(examples).eval(), monotonic() - start)


class MesoNet(Recipe):
    name = "mesonet"
    summary = "Meso4, a CNN of 28,000 parameters, on face crops"

    reading: FacePixels = FacePixels(size=256)
    training_sampling: Sampling | None = _FACE_FRAMES
    epochs: PositiveInt = 30
    augmented: bool = Field(default=True, description="flip, zoom, shear, rotation, noise and brightness")

    def augment(self, inputs: Inputs, rng: "Rng") -> Inputs:
        return augmentation.relit(augmentation.warped(inputs, rng), rng) if self.augmented else inputs

    def network(self, examples: "Examples") -> "Detector":
        from facetell.training.methods.faces import Meso4

        return Meso4(self.reading.size)


class _OnAlignedFaces(Recipe):
    training_sampling: Sampling | None = _FACE_FRAMES
    epochs: PositiveInt = 20
    augmented: bool = Field(default=False, description="add noise, and change the brightness")

    def augment(self, inputs: Inputs, rng: "Rng") -> Inputs:
        return augmentation.relit(inputs, rng) if self.augmented else inputs


class FaceCnn(_OnAlignedFaces):
    name = "face-cnn"
    summary = "three convolution blocks on aligned faces with a 30 % margin"

    reading: FacePixels = FacePixels(size=320, margin=0.3, align=True)
    l2: float = Field(default=1e-3, ge=0, description="penalty on the dense layers' squared weights")

    def network(self, examples: "Examples") -> "Detector":
        from facetell.training.methods.faces import PlainCnn

        return PlainCnn(self.reading.size, self.l2)


class FaceVgg16(_OnAlignedFaces):
    name = "face-vgg16"
    summary = "a dense head on VGG16's frozen convolutions, on aligned faces with a 30 % margin"

    reading: FacePixels = FacePixels(size=224, margin=0.3, align=True)
    learning_rate: PositiveFloat = 1e-4
    pretrained: bool = Field(default=True, description=_PRETRAINED)
    unfrozen_blocks: int = Field(default=0, ge=0, le=5, description="of VGG16's five, from the last")
    unfrozen_rate: float = Field(default=0.01, gt=0, description="their rate, as a share of the head's")

    def network(self, examples: "Examples") -> "Detector":
        from facetell.training.methods.faces import vgg16

        return vgg16(self)


class Transfer(Recipe):
    name = "transfer"
    summary = "an ImageNet backbone on the whole picture"

    reading: WholePicture = WholePicture()
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 1e-4
    schedule: Literal["constant", "one-cycle", "plateau", "decay"] = "plateau"
    patience: PositiveInt | None = 5
    backbone: str = Field(
        default="efficientnet_b0",
        description="resnet50, resnet101, efficientnet_b0, _b2, _b4, xception, densenet121, vgg16 or any "
        "timm name; several joined by + make a hybrid",
    )
    pretrained: bool = Field(default=True, description=_PRETRAINED)
    tuned: float = Field(default=1.0, ge=0, le=1, description="share of the backbone's layers, from the last")
    width: int = Field(default=256, ge=1, description="of the head's hidden layer")
    augmentation: Literal["full", "flip", "none"] = Field(
        default="full", description="`full` is flip, zoom, shear and rotation"
    )

    def augment(self, inputs: Inputs, rng: "Rng") -> Inputs:
        changes = {"full": augmentation.warped, "flip": augmentation.flipped}
        return changes[self.augmentation](inputs, rng) if self.augmentation in changes else inputs

    def network(self, examples: "Examples") -> "Classifier":
        from facetell.training.methods.backbones import transfer

        return transfer(self)


class Gan(Transfer):
    name = "gan"
    summary = "a backbone trained against a generator, whose samples then fill up the fakes"

    reading: WholePicture = WholePicture(size=128)
    generator_steps: int | None = Field(
        default=None, ge=0, description="unset means as many passes over the real pictures as `epochs`"
    )
    generator_rate: float = Field(default=1e-3, gt=0, description="of the generator and its critic")
    backbone_every: int = Field(default=4, ge=1, description="steps between the backbone's turns against it")
    fill: bool = Field(default=True, description="add generated fakes until they match the real pictures")

    def fit(self, examples: "Examples", work: Path) -> "Fitted":
        from facetell.training.methods.gan import fit

        return fit(self, examples, work)


METHODS: tuple[Recipe, ...] = (
    PeriocularCnn(),
    PeriocularHog(),
    PeriocularSift(),
    PeriocularEnsemble(),
    RateOfChange(),
    RateOfChangeSvm(),
    MesoNet(),
    FaceCnn(),
    FaceVgg16(),
    Transfer(),
    Gan(),
)
