"""High dynamic range (ITU-R BT.2100) to ordinary pixels, with reference white at 203 nits (BT.2408)."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from facetell.media.frames import Pixels

PQ, HLG = 16, 18  # Transfer characteristics, as ITU-T H.273 numbers them.

_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]], np.float32)
_KNEE = 0.8


@cache
def _light(transfer: int) -> NDArray[np.float32]:
    """Linear light for each 16-bit code: display light for PQ, scene light for HLG. Reference white is 1."""
    signal = np.linspace(0, 1, 65536)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        light = (
            (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610) * 1e4 / 203
        )
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper) / 0.26496
    return np.asarray(light, np.float32)


@cache
def _display() -> Pixels:
    """The 8-bit code for light from 0 to 2. Highlights roll off above the knee instead of clipping."""
    light = np.linspace(0, 2, 65536)
    rolled = np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))
    return np.asarray(255 * rolled ** (1 / 2.4) + 0.5, np.uint8)


def tone_map(rgb48: NDArray[np.uint16], transfer: int) -> Pixels:
    light = _light(transfer)[rgb48]
    if transfer == HLG:
        light *= (cv2.transform(light, _BT2020_LUMINANCE) ** 0.2)[..., None]
    codes = np.clip(cv2.transform(light, _BT2020_TO_BT709 * (65535 / 2)), 0, 65535)
    return _display()[codes.astype(np.uint16)]
