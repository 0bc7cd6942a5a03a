"""Crops become what a model reads."""

from facetell.features.pixels import FacePixels
from facetell.features.reading import Inputs, Reading, Sample
from facetell.features.registry import AnyReading

__all__ = ["AnyReading", "FacePixels", "Inputs", "Reading", "Sample"]
