"""What the study trains and measures, most important first. Settings differ from the papers' to fit one core."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from study_data import Corpus

from facetell.datasets import Manifest

BACKBONES = {
    "efficientnet_b0": True,
    "efficientnet_b2": True,
    "efficientnet_b4": True,
    "resnet50": True,
    "densenet121": True,
    "vgg16": True,
    "resnet101": False,
    "xception": False,
}
"""Whether each starts from ImageNet's weights. Those of the last two were not to be had for the study."""
WINDOWS = (20, 5, 10, 30, 50)
OPTIMISERS, DEPTHS = ("sgd", "adagrad", "adam"), (3, 5, 8)

BY_FRAME = {"split_by": "frame"}
EYES = {"epochs": 10, "learning_rate": 1e-3, "schedule": "one-cycle"}
CHANGE = {"epochs": 30, "epoch_size": 800}
FEW_FRAMES = {"reading.sampling.max_frames": 3}
FACES = {"reading.sampling.max_frames": 5, "training_sampling.max_frames": 12, "schedule": "one-cycle"}
FACES |= {"learning_rate": 1e-3, "monitor": "val_auc"}
FROZEN = FEW_FRAMES | {"reading.size": 150, "tuned": 0, "augmentation": "none", "learning_rate": 1e-3}
RANDOM = FROZEN | {"pretrained": False, "tuned": 1, "epochs": 1, "batch_size": 16, "learning_rate": 1e-4}
TUNED = FEW_FRAMES | {"reading.size": 256, "tuned": 0.7, "augmentation": "flip", "precision": "32-true"}
TUNED |= {"epochs": 4, "epoch_size": 2000, "batch_size": 16, "learning_rate": 1e-3, "schedule": "one-cycle"}
GAN = FEW_FRAMES | {"reading.size": 64, "batch_size": 16, "balance": False, "augmentation": "flip"}
GAN |= {"epochs": 3, "epoch_size": 1600, "tuned": 0.7, "precision": "32-true", "monitor": "val_auc"}
GAN |= {"learning_rate": 5e-4, "schedule": "one-cycle"}

VIDEO = {
    "periocular-ensemble": EYES,
    "periocular-cnn": EYES,
    "periocular-hog": EYES,
    "periocular-sift": EYES,
    "rate-of-change": CHANGE,
    "rate-of-change-svm": {},
    "mesonet": FACES | {"epochs": 8, "augmented": False},
    "face-cnn": FACES | {"epochs": 8, "reading.size": 128},
    "face-vgg16": FACES | {"epochs": 15, "reading.size": 128},
}


@dataclass(frozen=True)
class Test:
    data: Manifest
    conditions: tuple[str, ...] = ()
    min_confidence: float | None = None
    """The eye strip's limit, if not the model's own."""


@dataclass(frozen=True)
class Run:
    name: str
    recipe: str
    data: Manifest
    settings: dict[str, object]
    tests: dict[str, Test] = field(default_factory=dict)
    folds: int | None = None


def best_photos(corpus: Corpus) -> Manifest:
    return corpus.photos("140k", (4000, 4000), 200, 400)


def runs(corpus: Corpus) -> Iterator[Run]:
    swaps, unseen = corpus.swaps, {"unseen": Test(corpus.unseen)}

    def on_photos(name: str, recipe: str, data: Manifest, settings: dict[str, object]) -> Run:
        return Run(name, recipe, data, settings, {"test": Test(data)} | unseen)

    yield on_photos("transfer", "transfer", best_photos(corpus), TUNED)
    # Ten real photos to each fake, and 30 % of all for the test.
    rare = corpus.photos("140k", (1000, 100), 100, 280)
    yield on_photos("gan", "gan", rare, GAN | {"generator_steps": 1000})
    for recipe, settings in VIDEO.items():
        perturbed = recipe.startswith("rate-of-change") or recipe == "mesonet"
        tests = {"test": Test(swaps, ("perturbation",) * perturbed)} | unseen
        if recipe == "periocular-ensemble":
            tests |= {"test": Test(swaps, ("mask",)), "lenient": Test(swaps, ("mask",), min_confidence=0.85)}
        # On new people the eye networks' loss rises from the first epoch, even while their ranking improves.
        picking = {"monitor": "val_auc"} if recipe.startswith("periocular") else {}
        yield Run(recipe, recipe, swaps, settings | picking, tests)
        folds = {"periocular-ensemble": 5, "rate-of-change": 3, "rate-of-change-svm": 3}.get(recipe)
        yield Run(f"{recipe}-frame", recipe, swaps, settings | BY_FRAME, folds=folds)
    few = corpus.photos("140k", (300, 300), 40, 100)
    for backbone, pretrained in BACKBONES.items():
        yield on_photos(
            backbone, "transfer", few, (FROZEN if pretrained else RANDOM) | {"backbone": backbone}
        )

    for name, balance in (("no-gan", False), ("no-gan-resampled", True)):
        yield Run(name, "gan", rare, GAN | {"generator_steps": 0, "balance": balance}, {"test": Test(rare)})
    for pooling in ("max", "average"):
        yield Run(f"sift-{pooling}", "periocular-sift", swaps, EYES | BY_FRAME | {"pooling": pooling})
    variants = {f"window-{window}": {"reading.window": window} for window in WINDOWS[1:]}
    variants |= {f"{o}-{d}": {"optimizer": o, "layers": d} for o in OPTIMISERS for d in DEPTHS}
    del variants["adam-5"]  # The recipe itself.
    for name, settings in variants.items():
        yield Run(name, "rate-of-change", swaps, CHANGE | BY_FRAME | settings, folds=3)
    yield Run("svm-unscaled", "rate-of-change-svm", swaps, BY_FRAME | {"scaled": False}, folds=3)
    yonsei = corpus.photos("yonsei", (300, 300), 40, 85)
    yield Run("yonsei", "transfer", yonsei, FROZEN | {"backbone": "resnet50"}, {"test": Test(yonsei)})
