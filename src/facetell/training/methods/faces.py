"""The networks on face crops: Meso4, the plain CNN, and VGG16 with a dense head."""

import torch
from torch import Tensor, nn

from facetell.errors import SettingError
from facetell.training.methods.backbones import Backbone, Classifier
from facetell.training.methods.layers import FromPixels, block, head
from facetell.training.methods.recipes import FaceVgg16
from facetell.training.network import Batch, Detector

_VGG_CONVOLUTIONS = (3, 3, 3, 2, 2)  # In each block, from the last.
_VGG_HEAD = 68  # At 224 px this gives the 1.7 million parameters of the report.


class _Stack(Detector):
    layers: nn.Sequential

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.layers(pixels)
        return logits


class Meso4(_Stack):
    """Afchar, Nozick, Yamagishi and Echizen, 2018."""

    def __init__(self, size: int) -> None:
        super().__init__()
        if size < 32:
            raise SettingError("mesonet needs a reading.size of 32 or more.")
        self.layers = nn.Sequential(
            FromPixels(),
            *block(3, 8),
            *block(8, 8, kernel=5),
            *block(8, 16, kernel=5),
            *block(16, 16, kernel=5, pool=4),
            nn.Flatten(),
            nn.Dropout(0.5),
            nn.Linear(16 * (size // 32) ** 2, 16),
            nn.LeakyReLU(0.1),
            nn.Dropout(0.5),
            nn.Linear(16, 1),
        )


class PlainCnn(_Stack):
    def __init__(self, size: int, l2: float) -> None:
        super().__init__()
        self.l2 = l2
        self.layers = nn.Sequential(FromPixels(), *block(3, 32), *block(32, 64), *block(64, 64), nn.Flatten())
        for before in (64 * (size // 8) ** 2, 64):
            self.layers.extend(
                [nn.Linear(before, 64), nn.LeakyReLU(0.3), nn.Dropout(0.5), nn.BatchNorm1d(64)]
            )
        self.layers.append(nn.Linear(64, 1))

    def loss(self, batch: Batch) -> Tensor:
        squares = [layer.weight.square().sum() for layer in self.layers if isinstance(layer, nn.Linear)]
        return super().loss(batch) + self.l2 * torch.stack(squares).sum()


def vgg16(recipe: FaceVgg16) -> Classifier:
    tuned = sum(_VGG_CONVOLUTIONS[: recipe.unfrozen_blocks]) / sum(_VGG_CONVOLUTIONS)
    backbone = Backbone("vgg16", recipe.reading.size, recipe.pretrained, tuned, pooled=False)
    top = head(backbone.width, _VGG_HEAD, 0.5)
    return Classifier([backbone], top, repeats=not recipe.augmented, backbone_rate=recipe.unfrozen_rate)
