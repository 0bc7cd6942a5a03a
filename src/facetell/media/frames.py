"""What every kind of media gives: frames, and the rule that picks them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

Pixels = NDArray[np.uint8]
T = TypeVar("T")

MAX_PIXELS = 300_000_000


@dataclass(frozen=True)
class Frame:
    """An upright sRGB picture. A very large photo is reduced: one pixel here is `scale` pixels of the file."""

    rgb: Pixels
    time: float = 0.0
    scale: float = 1.0


class Sampling(BaseModel):
    """Which frames of a video are read.

    One every `interval` seconds, closer (down to 0.1 s) if that gives fewer than `min_frames`, and further apart
    if it gives more than `max_frames`. An interval of 0 means consecutive frames from the start.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    interval: float = Field(default=1.0, ge=0)
    min_frames: int = Field(default=8, ge=1)
    max_frames: int | None = Field(default=None, ge=1)

    def step(self, duration: float) -> float:
        if not self.interval:
            return 0.0
        step = min(self.interval, max(duration / self.min_frames, 0.1))
        return max(step, duration / self.max_frames) if self.max_frames else step


def on_screen(timed: Iterable[tuple[float, T]], step: float) -> Iterator[tuple[float, T]]:
    """Pick the frame that is showing at each multiple of `step`, each frame at most once."""
    tick = 0.0
    held: tuple[float, T] | None = None
    gap = 0.0
    for time, frame in timed:
        if held is not None:
            gap = time - held[0]
            if not step or time > tick + 1e-3:
                yield held
                tick = math.ceil((time - 1e-3) / step) * step if step else 0.0
        held = time, frame
    if held is not None and (not step or tick == 0 or held[0] + gap > tick + 1e-3):
        yield held


class Media(ABC):
    """An open photo or video. `width` and `height` are those of the upright picture."""

    kind: Literal["image", "video"]
    width: int
    height: int
    duration: float | None = None
    warning: str | None = None
    """What was left unread, if anything. It is final once the frames have been read."""

    @abstractmethod
    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        """Stream the sampled frames, once. A photo has one."""
