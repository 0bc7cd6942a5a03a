"""The wear that real and fake faces alike get in training, so that none of it comes to mean fake."""

import cv2
import numpy as np
from PIL import Image

from facetell.faces import resize
from facetell.faces.face import Floats
from facetell.features import degrade
from facetell.media import Pixels

Rng = np.random.Generator


def reframe(picture: Pixels, rng: Rng) -> Pixels:
    """Flip, and perhaps turn or crop closer."""
    size = len(picture)
    if rng.random() < 0.5:
        picture = np.ascontiguousarray(picture[:, ::-1])
    if rng.random() < 0.12:
        picture = degrade.rotate(picture, rng.uniform(-12, 12), 1.08)
    if rng.random() < 0.4:
        side = round(size * rng.uniform(0.82, 0.98))
        left, top = rng.integers(0, size - side + 1, 2)
        picture = resize(picture[top : top + side, left : left + side], size, size)
    return picture


def cover(rgb: Pixels, landmarks: Floats, rng: Rng) -> Pixels:
    """Now and then a face mask, a caption or a banner: sharp edges that are no forgery."""
    red, green, blue = rng.integers(0, 256, 3).tolist()
    x, y = rng.integers(0, len(rgb), 2).tolist()
    chance = rng.random()
    if chance < 0.025:
        return degrade.face_mask(rgb, landmarks, (red, green, blue))
    if chance < 0.05:
        rgb = rgb.copy()
        text = "".join(map(chr, rng.integers(65, 123, 9)))
        cv2.putText(
            rgb, text, (x // 3, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 1), (red, green, blue), 2
        )
    elif chance < 0.07:
        rgb = rgb.copy()
        rgb[len(rgb) - y // 4 :] = red, green, blue
    return rgb


def _recolour(rgb: Pixels, rng: Rng) -> Pixels:
    if rng.random() < 0.5:
        levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.2))
        gain = np.exp(rng.normal(-0.05, 0.17) + rng.normal(0, 0.04, 3))
        rgb = np.asarray(
            cv2.LUT(rgb, degrade.to_pixels(255 * levels * gain + rng.normal(0, 6))[None]), np.uint8
        )
    if rng.random() < 0.25:
        saturation = 0 if rng.random() < 0.25 else rng.uniform(0.5, 1.5)
        matrix = saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])
        rgb = np.asarray(cv2.transform(rgb, matrix), np.uint8)
    return rgb


def _palette(rgb: Pixels, rng: Rng) -> Pixels:
    """As in a GIF, of whose colours a face gets only some."""
    picture = Image.fromarray(rgb)
    colours = picture.quantize(int(rng.integers(40, 200)), Image.Quantize.FASTOCTREE)
    dither = Image.Dither.FLOYDSTEINBERG if rng.random() < 0.5 else Image.Dither.NONE
    return np.asarray(picture.quantize(palette=colours, dither=dither).convert("RGB"))


def wear(rgb: Pixels, worn: float, rng: Rng) -> Pixels:
    """Recolour and, for the share `worn`, filter, shrink and compress, each by chance."""
    size = len(rgb)
    rgb = _recolour(rgb, rng)
    if rng.random() < 1 - worn:
        return rgb
    if rng.random() < 0.1:
        rgb = degrade.smooth(rgb, rng.uniform(10, 40))
    if rng.random() < 0.1:
        rgb = degrade.blur(rgb, rng.uniform(0.5, 1.6))
    if rng.random() < 0.12:
        rgb = degrade.sharpen(rgb, rng.uniform(0.3, 1.5), rng.uniform(0.7, 2))
    if rng.random() < 0.45:  # Compression meets a face at any scale, not at the crop's.
        rgb = degrade.rescale(rgb, np.exp(rng.uniform(np.log(0.35), np.log(1.4))))
    if rng.random() < 0.15:
        rgb = degrade.noise(rgb, rng.uniform(1, 9), rng)
    if rng.random() < 0.02:
        rgb = degrade.salt_and_pepper(rgb, rng.uniform(0.002, 0.015), rng)
    codec = rng.random()
    if codec < 0.4:
        rgb = degrade.jpeg(rgb, int(rng.integers(35, 96)))
    elif codec < 0.72:
        rgb = degrade.h264(rgb, int(rng.integers(16, 35)))
    elif codec < 0.78:
        rgb = _palette(rgb, rng)
    return resize(rgb, size, size)
