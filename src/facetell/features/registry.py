"""Every reading that a model folder may declare, told apart by `kind`."""

from typing import Annotated

from pydantic import Field

from facetell.features.change import Change
from facetell.features.eyes import EyeStrip
from facetell.features.pixels import FacePixels, WholePicture

AnyReading = Annotated[FacePixels | WholePicture | EyeStrip | Change, Field(discriminator="kind")]
