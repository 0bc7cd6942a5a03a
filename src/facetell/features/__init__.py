"""Crops become what a model reads."""

from facetell.features.pixels import FacePixels
from facetell.features.reading import Box, Inputs, Reading, Sample
from facetell.features.registry import AnyReading

__all__ = ["AnyReading", "Box", "FacePixels", "Inputs", "Reading", "Sample"]
