"""The ten features whose change from frame to frame the rate-of-change method reads."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from facetell.faces.face import Floats
from facetell.media import Pixels

Values = NDArray[np.float64]

FEATURES = {
    "mse": 1,
    "psnr": 1,
    "ssim": 1,
    "rgb": 3,
    "hsv": 3,
    "histogram": 32,
    "luminance": 1,
    "variance": 1,
    "edge_density": 1,
    "dct": 1,
}
"""How many numbers each feature has, in the order of a row."""
_WIDTHS = np.array([*FEATURES.values()])
_SSIM_WINDOW = 7


def _local_mean(values: Floats) -> Floats:
    edge = _SSIM_WINDOW // 2
    return np.asarray(cv2.blur(values, (_SSIM_WINDOW, _SSIM_WINDOW)), np.float32)[edge:-edge, edge:-edge]


@cache
def _fine(size: int) -> Floats:
    """1 for the DCT's terms whose two frequencies add up to a quarter of the highest, or more."""
    return (np.add.outer(np.arange(size), np.arange(size)) >= size / 4).astype(np.float32)


class Measured:
    """A square face crop of an even side, with what the next frame's comparison needs of it."""

    def __init__(self, rgb: Pixels) -> None:
        self._rgb = rgb
        self._grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        self._values = self._grey.astype(np.float32)
        self._mean = _local_mean(self._values)
        self._spread = _local_mean(self._values**2) - self._mean**2

    def _ssim(self, other: "Measured") -> float:
        """As scikit-image's, on grey levels."""
        unbiased = _SSIM_WINDOW**2 / (_SSIM_WINDOW**2 - 1)
        c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2 / unbiased
        product = self._mean * other._mean
        covariance = _local_mean(self._values * other._values) - product
        above = (2 * product + c1) * (2 * covariance + c2)
        below = (self._mean**2 + other._mean**2 + c1) * (self._spread + other._spread + c2)
        return float((above / below).mean())

    def row(self, before: "Measured") -> Values:
        """The numbers of `FEATURES`. The first three compare this frame with the one before."""
        rgb, grey = self._rgb, self._grey
        mse = cv2.norm(rgb, before._rgb, cv2.NORM_L2SQR) / rgb.size
        colours = np.array(cv2.mean(rgb)[:3])
        luminance, deviation = cv2.meanStdDev(grey)
        terms = np.abs(cv2.dct(self._values))
        return np.hstack(
            [
                mse,
                10 * math.log10(255**2 / mse) if mse else 0,
                self._ssim(before),
                colours / (colours.sum() or 1),
                np.divide(cv2.mean(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))[:3], (180, 255, 255)),
                cv2.calcHist([grey], [0], None, [FEATURES["histogram"]], [0, 256]).ravel() / grey.size,
                luminance.item(),
                deviation.item() ** 2,
                cv2.countNonZero(cv2.Canny(grey, 50, 150)) / grey.size,
                (terms * _fine(len(grey))).sum() / (terms.sum() or 1),
            ]
        )


def _by_feature(numbers: Values) -> Values:
    return np.add.reduceat(numbers, _WIDTHS.cumsum() - _WIDTHS, axis=-1)


def rates(rows: Values, mean: Values) -> Values:
    """`abs(f[i+1] - f[i]) / mean(f)` for the ten features, and 0 where the mean is 0.

    For a feature of several numbers, the changes are summed, and so are the means.
    """
    changes, scale = _by_feature(np.abs(np.diff(rows, axis=0))), np.abs(_by_feature(mean))
    return np.asarray(np.divide(changes, scale, out=np.zeros_like(changes), where=scale > 0))
