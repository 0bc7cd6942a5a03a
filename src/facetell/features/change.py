"""How unevenly a face changes between consecutive frames."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from facetell.faces import Sighting, crop_face
from facetell.features.measures import Measured, Values, rates
from facetell.features.reading import Reading, Sample, box_in
from facetell.media import Frame, Sampling
from facetell.results import Box


class Step(NamedTuple):
    """A face in one frame. `row` is None if the frame before did not show it."""

    time: float
    box: Box
    row: Values | None


class Change(Reading):
    """For each window of a track, the `variances` of the ten features' rates of change."""

    kind: Literal["change"] = "change"
    sampling: Sampling = Sampling(interval=0)
    size: int = Field(default=160, ge=16, le=1024, multiple_of=2)
    window: int = Field(default=20, ge=2)
    stretch: int = Field(default=300, le=10_000)
    """Frames that share one mean. A longer video is read stretch by stretch."""

    @model_validator(mode="after")
    def _room_for_a_window(self) -> Self:
        if self.sampling.interval:
            raise ValueError("rates of change need consecutive frames, which is an interval of 0")
        if self.stretch < self.window + 2:
            raise ValueError("stretch must exceed window by 2 or more")
        return self

    def extract(self, tracked: Iterable[tuple[Frame, list[Sighting]]]) -> Iterator[Sample]:
        return self.windows(self.measure(tracked))

    def measure(self, tracked: Iterable[tuple[Frame, list[Sighting]]]) -> Iterator[tuple[int, list[Step]]]:
        """Each track's number and steps, stretch by stretch."""
        for _, stretch in groupby(enumerate(tracked), lambda pair: pair[0] // self.stretch):
            steps: dict[int, list[Step]] = defaultdict(list)
            faces: dict[int, Measured] = {}
            for _, (frame, sightings) in stretch:
                before, faces = faces, {}
                for sighting in sightings:
                    track = sighting.track
                    faces[track] = Measured(crop_face(frame.rgb, sighting.face, self.size).rgb)
                    row = faces[track].row(before[track]) if track in before else None
                    steps[track].append(Step(frame.time, box_in(frame, sighting.face), row))
            yield from steps.items()

    def windows(self, measured: Iterable[tuple[int, list[Step]]]) -> Iterator[Sample]:
        """The samples of what `measure` gave. A track that never fills a window gets an unusable one."""
        brief = (
            f"this model needs a face in {self.window + 2} consecutive frames of a video, "
            "so it cannot judge a photo or a face seen so briefly"
        )
        answered = set()
        for track, steps in measured:
            for sample in self._of_track(track, steps):
                answered.add(track)
                yield sample
            if track not in answered:
                yield Sample(track, steps[0].time, steps[0].box, {}, brief)

    def _of_track(self, track: int, steps: list[Step]) -> Iterator[Sample]:
        known = [step.row for step in steps if step.row is not None]
        for _, group in groupby(steps, lambda step: step.row is None):
            run = list(group)
            rows = np.array([step.row for step in run if step.row is not None])
            if len(rows) <= self.window:
                continue
            changes = rates(rows, np.mean(known, axis=0))
            for start in range(0, len(changes) - self.window + 1, self.window):
                variances = changes[start : start + self.window].var(axis=0).astype(np.float32)
                time, box, _ = run[start + self.window // 2]
                if variances.any():
                    yield Sample(track, time, box, {"variances": variances})
                else:
                    yield Sample(
                        track, time, box, {}, "this model reads change, and the picture stands still"
                    )
