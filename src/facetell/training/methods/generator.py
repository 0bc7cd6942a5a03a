"""A small StyleGAN-style generator, and the plain critic that teaches it the shape of a face."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, leaky_relu, normalize
from torch.nn.utils.parametrizations import spectral_norm

LATENT = 64


def _widths(size: int) -> list[int]:
    """Channels at 4, 8, 16... px, up to the first power of two that holds `size`."""
    return [min(max(256 >> level, 16), 128) for level in range(math.ceil(math.log2(size)) - 1)]


class _Styled(nn.Module):
    """Doubles the picture: convolution, noise, and a normalisation whose scale and shift are the style's."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(before, after, 3, padding=1)
        self.noise = nn.Parameter(torch.zeros(after, 1, 1))
        self.norm, self.style = nn.GroupNorm(4, after, affine=False), nn.Linear(LATENT, 2 * after)

    def forward(self, maps: Tensor, style: Tensor) -> Tensor:
        maps = self.convolution(interpolate(maps, scale_factor=2.0))
        maps = self.norm(maps.addcmul(self.noise.to(maps.dtype), torch.randn_like(maps[:, :1])))
        scale, shift = self.style(style)[..., None, None].chunk(2, 1)
        return leaky_relu(maps * (1 + scale) + shift, 0.2)


class Generator(nn.Module):
    """Latent vectors become pictures as the detector reads them: by row, column and colour, from 0 to 255."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size, widths = size, _widths(size)
        self.mapping = nn.Sequential(nn.Linear(LATENT, LATENT), nn.LeakyReLU(0.2), nn.Linear(LATENT, LATENT))
        self.start = nn.Linear(LATENT, 16 * widths[0])
        self.blocks = nn.ModuleList(_Styled(*pair) for pair in pairwise(widths))
        self.colours = nn.Conv2d(widths[-1], 3, 3, padding=1)

    def forward(self, latents: Tensor) -> Tensor:
        latents = normalize(latents) * LATENT**0.5
        style = self.mapping(latents)
        maps = self.start(latents).view(len(latents), 4, 4, -1).permute(0, 3, 1, 2)
        for block in self.blocks:
            maps = block(maps, style)
        pictures: Tensor = self.colours(maps).float().tanh()
        if pictures.shape[-1] != self.size:
            pictures = interpolate(pictures, self.size, mode="bilinear")
        return (pictures.permute(0, 2, 3, 1) + 1) * 127.5


class Critic(nn.Module):
    """Strided convolutions with spectral norm. Its output is the log odds of generated."""

    def __init__(self, size: int) -> None:
        super().__init__()
        widths = [3, *_widths(size)[-2::-1]]
        self.layers = nn.Sequential()
        for pair in pairwise(widths):
            self.layers.extend([spectral_norm(nn.Conv2d(*pair, 4, 2, 1)), nn.LeakyReLU(0.2)])
        side = size >> (len(widths) - 1)
        self.layers.extend([nn.Flatten(), spectral_norm(nn.Linear(widths[-1] * side**2, 1))])

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.layers(pixels.permute(0, 3, 1, 2) / 127.5 - 1)
        return logits
