"""Every reading that a model folder may declare, told apart by `kind`."""

from facetell.features.pixels import FacePixels

AnyReading = FacePixels
