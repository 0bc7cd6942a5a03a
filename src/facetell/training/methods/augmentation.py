"""The papers' random changes to training pictures."""

import cv2
import numpy as np

from facetell.features import Inputs, degrade


def flipped(inputs: Inputs, rng: np.random.Generator) -> Inputs:
    return inputs | {"pixels": cv2.flip(inputs["pixels"], 1)} if rng.random() < 0.5 else inputs


def warped(inputs: Inputs, rng: np.random.Generator) -> Inputs:
    """A flip, and up to 15 degrees of rotation, 15 % of zoom and 10 % of shear."""
    pixels = flipped(inputs, rng)["pixels"]
    middle = (len(pixels) - 1) / 2
    matrix = cv2.getRotationMatrix2D((middle, middle), rng.uniform(-15, 15), rng.uniform(0.85, 1.15))
    matrix[0] += rng.uniform(-0.1, 0.1) * (matrix[1] - np.array([0, 0, middle]))
    moved = cv2.warpAffine(pixels, matrix, pixels.shape[:2], borderMode=cv2.BORDER_REFLECT)
    return inputs | {"pixels": moved}


def relit(inputs: Inputs, rng: np.random.Generator) -> Inputs:
    """Up to 20 % of brightness, and Gaussian noise of up to 5 grey levels."""
    pixels = degrade.brightness(inputs["pixels"], rng.uniform(0.8, 1.2))
    return inputs | {"pixels": degrade.noise(pixels, rng.uniform(0, 5), rng)}
