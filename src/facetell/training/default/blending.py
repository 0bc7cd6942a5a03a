"""Fakes made from real faces, for training: part of a face is redrawn, and blended back.

They teach the marks that any face swap leaves, such as a seam and a change of texture, instead of the habits of
one tool. After Shiohara and Yamasaki's self-blended images (2022).
"""

import cv2
import numpy as np

from facetell.faces import resize
from facetell.faces.face import Floats
from facetell.features import Inputs, degrade
from facetell.media import Pixels

Rng = np.random.Generator

_VISIBLE = 3.0  # Mean change in levels, under which a blend is no fake, and would only be a wrong label.


def _outline(rng: Rng, whole: bool) -> list[Floats]:
    """Regions in the face's own units (see `degrade.on_face`)."""

    def oval(x: float, y: float, across: float, down: float) -> Floats:
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        radii = rng.uniform(0.85, 1.2) * rng.uniform(0.92, 1.08, (14, 1)) * [across, down]
        return np.asarray([x, y] + radii * np.stack([np.cos(angles), np.sin(angles)], 1), np.float32)

    if not whole:
        eyes = [oval(x, -0.05, 0.42, 0.3) for x in (-0.5, 0.5)]
        mouth, nose, jaw = oval(0, 1.03, 0.62, 0.33), oval(0, 0.45, 0.36, 0.36), oval(0, 1.0, 0.85, 0.58)
        choices = [[mouth], [jaw], [jaw], eyes, [eyes[rng.integers(2)], nose], [nose, mouth], [*eyes, mouth]]
        return choices[rng.integers(len(choices))]
    top, wide, chin = rng.uniform(-0.85, -0.3), rng.uniform(0.75, 1.1), rng.uniform(1.25, 1.65)
    shape = rng.random()
    if shape < 0.12:
        right = [(wide, top), (wide, chin)]
    elif shape < 0.7:
        right = [(0.35, top), (0.9 * wide, top + 0.12), (wide, 0.3), (0.8 * wide, 1.05), (0.3, chin)]
    else:
        return [oval(0, (top + chin) / 2, wide, (chin - top) / 2)]
    points = np.array(right + [(-x, y) for x, y in reversed(right)])
    return [np.asarray(points + rng.normal(0, 0.04, points.shape), np.float32)]


def _mask(landmarks: Floats, size: int, rng: Rng, whole: bool) -> Floats:
    mask = np.zeros((size, size), np.float32)
    for region in _outline(rng, whole):
        cv2.fillPoly(mask, [degrade.on_face(landmarks, region).astype(np.int32)], (1.0,))
    feather = size * np.exp(rng.uniform(np.log(0.008), np.log(0.06 if whole else 0.035)))
    return np.asarray(cv2.GaussianBlur(mask, (0, 0), feather), np.float32)


def _warp(rgb: Pixels, rng: Rng, reach: float) -> Pixels:
    """Shift, zoom and bend a little, by about `reach` of the side."""
    size = len(rgb)
    grid = np.stack(np.meshgrid(*[np.arange(size, dtype=np.float32)] * 2), -1)
    bend = cv2.resize(rng.standard_normal((5, 5, 2), np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
    moved = (
        grid
        + size * reach * (bend * 0.5 + rng.normal(0, 0.6, 2))
        + (grid - size / 2) * rng.normal(0, 1.5 * reach)
    )
    warped = cv2.remap(rgb, moved.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(warped, np.uint8)


def _redraw(rgb: Pixels, side: int, rng: Rng) -> Pixels:
    """As a generator with a small output would draw the face, perhaps followed by a face restorer."""
    size = len(rgb)
    low = max(16, round(min(side, size) * rng.uniform(0.25, 0.75)))
    small = resize(rgb, low, low)
    if rng.random() < 0.5:
        small = degrade.smooth(small, rng.uniform(8, 35))
    if rng.random() < 0.2:  # The faint grid that up-sampling layers leave.
        period = rng.choice([2, 4])
        small = degrade.to_pixels(
            small + np.tile(rng.normal(0, 1.5, (period, period, 3)), (low, low, 1))[:low, :low]
        )
    how = rng.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4])
    drawn = np.asarray(cv2.resize(small, (size, size), interpolation=how), np.uint8)
    if rng.random() < 0.45:
        drawn = degrade.sharpen(
            degrade.smooth(drawn, rng.uniform(10, 30)), rng.uniform(0.5, 2), rng.uniform(0.8, 2)
        )
    return drawn


def _borrow(donor: Inputs, rgb: Pixels, landmarks: Floats, mask: Floats, rng: Rng) -> Pixels:
    """Another person's face, moved onto this one and given its colours and light."""
    source = np.hstack([donor["landmarks"], np.ones((5, 1))])
    matrix = np.linalg.lstsq(source, landmarks)[0].T
    moved = cv2.warpAffine(
        donor["pixels"], matrix, rgb.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    sigma = len(rgb) * rng.uniform(0.04, 0.12)
    weight = mask[..., None] + np.float32(0.01)
    ours, theirs = (cv2.GaussianBlur(picture * weight, (0, 0), sigma) + 0.1 for picture in (rgb, moved))
    share = rng.uniform(0.6, 1)
    return degrade.to_pixels(share * moved * ours / theirs + (1 - share) * rgb)


def _tint(rgb: Pixels, rng: Rng, amount: float) -> Pixels:
    mean = rgb.mean((0, 1), np.float32)
    gain = 1 + amount * (rng.normal(0, 0.03, 3) + rng.normal(0, 0.04))
    return degrade.to_pixels(
        ((rgb - mean) * np.float32(1 + amount * rng.normal(0, 0.08)) + mean) * np.float32(gain)
    )


def self_blend(real: Inputs, side: int, donor: Inputs, rng: Rng) -> tuple[Pixels, Pixels, Floats]:
    """A real crop, its fake, and how much of each pixel was replaced. `side` is the face's size in its file."""
    rgb, landmarks = real["pixels"], real["landmarks"]
    mask = _mask(landmarks, len(rgb), rng, whole=rng.random() < 0.75)
    way = rng.random()
    if way < 0.2:
        face = _borrow(donor, rgb, landmarks, mask, rng)
        face = _redraw(face, side, rng) if rng.random() < 0.5 else face
    elif way < 0.35:  # A restored face is crisper than the poor footage around it.
        face = degrade.sharpen(degrade.smooth(rgb, rng.uniform(8, 25)), rng.uniform(0.2, 1), 1.2)
        poor = degrade.rescale(rgb, min(side / len(rgb), 1) * rng.uniform(0.35, 0.65))
        rgb = resize(degrade.jpeg(poor, int(rng.integers(50, 95))), len(rgb), len(rgb))
    elif way < 0.45:
        face = _tint(_warp(rgb, rng, 0.02), rng, 1.2)
    else:
        face = _redraw(rgb, side, rng)
    if rng.random() < 0.55:
        face = _warp(face, rng, rng.uniform(0.003, 0.02))
    if rng.random() < 0.55:
        face = _tint(face, rng, rng.uniform(0.2, 1.2))
    if np.average(cv2.absdiff(face, rgb).mean(2), weights=mask + 1e-6) < _VISIBLE:
        face = _tint(_warp(face, rng, 0.012), rng, 1)
    share = mask[..., None] * np.float32(min(rng.uniform(0.7, 1.6), 1))
    return rgb, degrade.to_pixels(share * face + (1 - share) * rgb), mask
