"""The one path from a file to a model's input, shared by training and scanning."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from facetell.faces import Face, Finding, Sighting, open_finder, track_faces
from facetell.media import Frame, Media, Sampling
from facetell.results import Box
from facetell.workers import heartbeat

Inputs = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Sample:
    """One face at one moment."""

    track: int
    time: float
    box: Box
    """x, y, width and height, in the upright picture."""
    inputs: Inputs
    """Arrays of fixed shapes, by name. A network takes those that it has inputs for.

    By convention `pixels` is the RGB crop, and `landmarks` the five points in it.
    """
    unusable: str | None = None
    """Why this face gives the model nothing to read. `inputs` is then empty."""


def box_in(frame: Frame, face: Face) -> Box:
    """A face's box, cut to the picture, in the file's own pixels."""
    limits = frame.rgb.shape[1::-1] * 2
    left, top, right, bottom = np.round(np.clip(face.box, 0, limits) * frame.scale).astype(int).tolist()
    return left, top, right - left, bottom - top


class Reading(BaseModel, ABC):
    """What a model reads: which frames, which faces, and what is made of them. It is stored in `model.json`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sampling: Sampling = Sampling()
    finding: Finding = Finding()

    def samples(self, media: Media) -> Iterator[Sample]:
        """Stream a file's samples. Those of one track come in the order of time."""

        def frames() -> Iterator[Frame]:
            for frame in media.frames(self.sampling):
                heartbeat(min(frame.time / media.duration, 1) if media.duration else 0)
                yield frame

        return self.extract(track_faces(frames(), open_finder(self.finding), media.kind == "video"))

    @abstractmethod
    def extract(self, tracked: Iterable[tuple[Frame, list[Sighting]]]) -> Iterator[Sample]:
        """Turn frames with their faces into samples."""
