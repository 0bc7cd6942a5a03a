"""timm's ImageNet backbones, alone or side by side, under a small head."""

import hashlib
from collections.abc import Sequence
from typing import Any, Self

import timm
import torch
from timm.models.vgg import VGG
from torch import Tensor, nn

from facetell.errors import SettingError
from facetell.training.methods.layers import FromPixels, head
from facetell.training.methods.recipes import Transfer
from facetell.training.network import Batch, Detector

_ALIASES = {"xception": "legacy_xception"}
_REMEMBERED = 250_000_000  # Numbers, of a frozen backbone's outputs.


def _create(name: str, size: int, pretrained: bool) -> Any:
    name = _ALIASES.get(name, name)
    if not timm.is_model(name):
        raise SettingError(f"timm has no backbone {name!r}. `facetell recipes transfer` names some.")
    try:
        config = timm.get_pretrained_cfg(name)
    except RuntimeError as error:
        raise SettingError(f"timm has no backbone {name!r}: {error}") from error
    sized: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
    try:
        return timm.create_model(name, pretrained=pretrained, num_classes=0, **sized)
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        if not pretrained:
            raise SettingError(f"timm cannot build {name} at {size} px: {error}") from error
        raise SettingError(
            f"The pretrained weights of {name} could not be had from Hugging Face ({type(error).__name__}). "
            "Try again online, or train from random weights with --set pretrained=false."
        ) from error


class Backbone(nn.Module):
    """Pixels become `width` features. Only the last share `tuned` of the layers learns."""

    def __init__(self, name: str, size: int, pretrained: bool, tuned: float, pooled: bool = True) -> None:
        super().__init__()
        model = _create(name, size, pretrained)
        config = model.pretrained_cfg
        weights = f"the weights {config['architecture']}.{config.get('tag')}"
        self.note = f"{name} started from {weights if pretrained else 'random weights, not pretrained ones'}."
        if isinstance(
            model, VGG
        ):  # Its dense layers, of 120 million parameters, are no part of the backbone.
            model = nn.Sequential(model.features, nn.AdaptiveAvgPool2d(1) if pooled else nn.Identity())
        self.layers = nn.Sequential(FromPixels(config["mean"], config["std"]), model, nn.Flatten())
        self.layers.to(memory_format=torch.channels_last)
        weighted = [layer for layer in self.modules() if list(layer.parameters(recurse=False))]
        self._fixed = weighted[: round(len(weighted) * (1 - tuned))]
        for layer in self._fixed:
            for parameter in layer.parameters(recurse=False):
                parameter.requires_grad = False
        self.learns = len(self._fixed) < len(weighted)
        try:
            with torch.no_grad():
                self.width: int = self.eval()(torch.zeros(1, size, size, 3)).shape[1]
        except (RuntimeError, AssertionError) as error:
            raise SettingError(f"{name} cannot read pictures of {size} px. Change reading.size.") from error
        self.train()

    def train(self, mode: bool = True) -> Self:
        """Frozen batch norms keep their statistics too."""
        super().train(mode and self.learns)
        for layer in self._fixed:
            layer.training = False
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.layers(pixels)
        return features


class Classifier(Detector):
    """If the backbones are frozen and every epoch `repeats` the same pictures, each passes them only once."""

    def __init__(
        self, backbones: Sequence[Backbone], top: nn.Module, repeats: bool, backbone_rate: float = 1.0
    ) -> None:
        super().__init__()
        self.backbones, self.head, self._backbone_rate = nn.ModuleList(backbones), top, backbone_rate
        self.notes = tuple(backbone.note for backbone in backbones)
        remembers = repeats and not any(backbone.learns for backbone in backbones)
        self._room = _REMEMBERED // sum(backbone.width for backbone in backbones) if remembers else 0
        self._known: dict[tuple[bytes, bool], Tensor] = {}

    def features(self, pixels: Tensor) -> Tensor:
        return torch.cat([backbone(pixels) for backbone in self.backbones], 1)

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(pixels))
        return logits

    def logits(self, batch: Batch) -> Tensor:
        pixels = batch["pixels"]
        if not self._room:
            return super().logits(batch)
        rounded = torch.is_autocast_enabled(pixels.device.type)
        keys = [(hashlib.sha256(picture.tobytes()).digest(), rounded) for picture in pixels.cpu().numpy()]
        rows = {key: self._known[key] for key in keys if key in self._known}
        if missing := [at for at, key in enumerate(keys) if key not in rows]:
            rows |= zip([keys[at] for at in missing], self.features(pixels[missing]).cpu(), strict=True)
        if len(self._known) < self._room:
            self._known |= rows
        logits: Tensor = self.head(torch.stack([rows[key] for key in keys]).to(pixels.device))
        return logits.float()

    def groups(self, rate: float) -> list[dict[str, Any]]:
        tuned = [parameter for parameter in self.backbones.parameters() if parameter.requires_grad]
        return [{"params": list(self.head.parameters())}, {"params": tuned, "lr": rate * self._backbone_rate}]


def transfer(recipe: Transfer) -> Classifier:
    backbones = [
        Backbone(name.strip().lower(), recipe.reading.size, recipe.pretrained, recipe.tuned)
        for name in recipe.backbone.split("+")
    ]
    top = head(sum(backbone.width for backbone in backbones), recipe.width, 0.3)
    return Classifier(backbones, top, repeats=recipe.augmentation != "full")
