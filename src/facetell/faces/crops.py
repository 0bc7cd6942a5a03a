"""The one routine that cuts a face out of a frame, for training and scanning alike."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facetell.faces.face import Face, Floats
from facetell.media import Pixels


@dataclass(frozen=True)
class Crop:
    rgb: Pixels
    landmarks: Floats
    """The face's landmarks, in the crop's pixels."""


def resize(rgb: Pixels, width: int, height: int) -> Pixels:
    """Average when reducing, so that nothing aliases; interpolate when enlarging."""
    reducing = rgb.shape[0] * rgb.shape[1] > width * height
    resized = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA if reducing else cv2.INTER_CUBIC)
    return np.asarray(resized, np.uint8)


def crop_face(rgb: Pixels, face: Face, size: int, margin: float = 0.0, align: bool = False) -> Crop:
    """A square around the face, `margin` wider than its box, and with level eyes if `align`.

    An unaligned square is moved and shrunk to lie inside the frame: padding would tell a model which data set
    a face came from.
    """
    side = face.side * (1 + margin)
    if align:
        return crop_level(rgb, face, face.centre, (side, side), (size, size))
    limits = np.array(rgb.shape[1::-1])
    side = max(1, min(round(side), limits.min()))
    corner = np.clip(np.round(face.centre - side / 2), 0, limits - side).astype(int)
    square = rgb[corner[1] : corner[1] + side, corner[0] : corner[0] + side]
    return Crop(resize(square, size, size), ((face.landmarks - corner) * (size / side)).astype(np.float32))


def crop_level(
    rgb: Pixels, face: Face, centre: Floats, extent: tuple[float, float], size: tuple[int, int]
) -> Crop:
    """The rectangle of `extent` (width, height) around `centre`, turned so that the eyes are level, at `size`."""
    width, height = (max(1, round(length)) for length in extent)
    across, down = face.landmarks[1] - face.landmarks[0]
    matrix = cv2.getRotationMatrix2D(centre.tolist(), math.degrees(math.atan2(down, across)), 1)
    matrix[:, 2] += np.array([width, height]) / 2 - centre
    turned = cv2.warpAffine(rgb, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    landmarks = (face.landmarks @ matrix[:, :2].T + matrix[:, 2]) * np.divide(size, (width, height))
    return Crop(resize(np.asarray(turned, np.uint8), *size), landmarks.astype(np.float32))
