"""A linear layer whose matrix is frozen, mostly as integers, and which learns through a low-rank correction."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

_LEVELS = 63
"""Seven bits: on processors without VNNI, products of full bytes overflow. Training sees the rounded weights."""

Rounded = tuple[Tensor, Tensor]


def _rounded(matrix: Tensor, levels: int) -> Rounded:
    """Integers, and the scale of each column."""
    scale = matrix.abs().amax(0) / levels + 1e-12
    return (matrix / scale).round().to(torch.int8).contiguous(), scale


def _product(x: Tensor, matrix: Rounded) -> Tensor:
    step = x.abs().amax(1, keepdim=True) / 126 + 1e-20
    product = torch._int_mm((x / step).round_().to(torch.int8), matrix[0])
    return product.to(x.dtype).mul_(step).mul_(matrix[1].to(x.dtype))


class _IntegerProduct(torch.autograd.Function):
    """Both passes in bytes. On a CPU that is faster than bfloat16, and it rounds as the exported network will."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Rounded, transposed: Rounded) -> Tensor:
        ctx.transposed = transposed
        return _product(x, matrix)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _product(gradient, ctx.transposed), None, None


class Adapted(nn.Module):
    weight: Tensor
    scale: Tensor

    def __init__(
        self, inputs: int, outputs: int, rank: int, integer: bool = True, spiky: bool = False
    ) -> None:
        """In a `spiky` input, a few tokens are far larger than the rest."""
        super().__init__()
        self.integer, self.spiky = integer, spiky
        dtype = torch.int8 if integer else torch.float32
        self.register_buffer("weight", torch.zeros(inputs, outputs, dtype=dtype), persistent=False)
        self.register_buffer("scale", torch.ones(outputs), persistent=False)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.down = nn.Parameter(torch.randn(inputs, rank) * (3 * inputs) ** -0.5)
        self.up = nn.Parameter(torch.zeros(rank, outputs))

    def take(self, weight: Tensor, bias: Tensor | None) -> None:
        """Freeze the weights of an `nn.Linear`."""
        matrix, scale = _rounded(weight.T, _LEVELS) if self.integer else (weight.T, self.scale)
        self.weight.copy_(matrix)
        self.scale.copy_(scale)
        if bias is not None:
            self.bias.copy_(bias)

    @cached_property
    def _transposed(self) -> Rounded:
        return _rounded((self.weight * self.scale).T, 127)

    def forward(self, x: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return self._exported(x)
        if self.integer and x.is_cpu and torch.is_autocast_enabled("cpu"):
            x = x.bfloat16()
            frozen = _IntegerProduct.apply(x, (self.weight, self.scale), self._transposed)
        else:
            frozen = x @ (self.weight * self.scale)
        result: Tensor = frozen.add_(self.bias.to(frozen.dtype)).addmm_(
            x @ self.down, self.up.to(frozen.dtype)
        )
        return result

    def _exported(self, x: Tensor) -> Tensor:
        low = x @ self.down
        if not self.integer:
            return torch.addmm(x @ self.weight * self.scale + self.bias, low, self.up)
        if self.spiky:
            peak = x.abs().amax(1, keepdim=True) + 1e-6  # So each token is rounded by a scale of its own.
            return torch.addmm(peak * self._in_bytes(x / peak, self.weight, None) + self.bias, low, self.up)
        # The correction rides along as a few more rows of the matrix, which ONNX Runtime adds as it loads.
        rows, steps = _rounded((self.up / self.scale).T, _LEVELS)
        return self._in_bytes(torch.cat([x, low * steps], 1), torch.cat([self.weight, rows.T]), self.bias)

    def _in_bytes(self, x: Tensor, matrix: Tensor, bias: Tensor | None) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            [x, matrix, self.scale, None, bias],
            dtype=torch.float32,
            shape=[x.shape[0], matrix.shape[1]],
            version=1,
        )
