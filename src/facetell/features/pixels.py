"""Readings that give a network plain pixels."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from facetell.faces import Sighting, crop_face, resize
from facetell.features.reading import Inputs, Reading, Sample, box_in
from facetell.media import Frame


class FacePixels(Reading):
    """A square crop of each face."""

    kind: Literal["face"] = "face"
    size: int = Field(default=160, ge=16, le=1024)
    margin: float = Field(default=0.0, ge=0, le=2)
    align: bool = False

    def extract(self, tracked: Iterable[tuple[Frame, list[Sighting]]]) -> Iterator[Sample]:
        for frame, sightings in tracked:
            for sighting in sightings:
                crop = crop_face(frame.rgb, sighting.face, self.size, self.margin, self.align)
                inputs: Inputs = {"pixels": crop.rgb, "landmarks": crop.landmarks}
                yield Sample(sighting.track, frame.time, box_in(frame, sighting.face), inputs)


class WholePicture(Reading):
    """The whole frame, squeezed into a square. Its score goes to the largest face, and needs one."""

    kind: Literal["picture"] = "picture"
    size: int = Field(default=224, ge=32, le=1024)

    def extract(self, tracked: Iterable[tuple[Frame, list[Sighting]]]) -> Iterator[Sample]:
        for frame, sightings in tracked:
            if sightings:
                largest = max(sightings, key=lambda sighting: sighting.face.side)
                inputs = {"pixels": resize(frame.rgb, self.size, self.size)}
                yield Sample(largest.track, frame.time, box_in(frame, largest.face), inputs)
