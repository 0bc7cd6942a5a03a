"""Crops become what a model reads."""

from facetell.features.change import Change
from facetell.features.eyes import EyeStrip
from facetell.features.pixels import FacePixels, WholePicture
from facetell.features.reading import Inputs, Reading, Sample
from facetell.features.registry import AnyReading

__all__ = ["AnyReading", "Change", "EyeStrip", "FacePixels", "Inputs", "Reading", "Sample", "WholePicture"]
