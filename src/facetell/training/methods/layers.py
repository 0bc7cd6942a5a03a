"""Layers that several methods share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class FromPixels(nn.Module):
    """Bytes by row, column and colour become floats by colour, row and column: 0 to 1, then standardised."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: Sequence[float] = (0, 0, 0), deviation: Sequence[float] = (1, 1, 1)) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean) * 255.0)
        self.register_buffer("deviation", torch.tensor(deviation) * 255.0)

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)


def block(before: int, filters: int, kernel: int = 3, pool: int = 2) -> list[nn.Module]:
    """Convolution with same padding, ReLU, batch norm and max-pool."""
    convolution = nn.Conv2d(before, filters, kernel, padding=kernel // 2)
    return [convolution, nn.ReLU(inplace=True), nn.BatchNorm2d(filters), nn.MaxPool2d(pool)]


def head(features: int, width: int, dropout: float = 0.0) -> nn.Sequential:
    """Dense with ReLU, dropout, and dense 1."""
    return nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, 1))
