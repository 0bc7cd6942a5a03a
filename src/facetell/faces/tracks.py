"""Follow each person through a video, until they leave or the shot is cut."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np

from facetell.faces.face import Face, Finder, Floats
from facetell.media import Frame, Pixels

# The smallest face looked for: so many pixels or, in a large picture, such a share of its longer side.
_IN_PHOTOS, _IN_VIDEO = (24, 1 / 80), (36, 1 / 40)
_SEARCH_EVERY = 0.45  # Seconds between searches of the whole frame. In between, known faces are followed.
_FOLLOWED = 1.1  # Where frames lie further apart than that, up to this, every second one is searched.
_PATIENCE = 3.1  # Seconds for which a track waits for its face to come back.
_REACH = 1.5  # How far a face may move in a second, in face sizes.


@dataclass(frozen=True)
class Sighting:
    track: int
    face: Face


@dataclass
class _Track:
    face: Face
    time: float


def _thumbnail(rgb: Pixels) -> Pixels:
    stride = max(1, min(rgb.shape[:2]) // 96)
    return np.asarray(cv2.resize(rgb[::stride, ::stride], (32, 32), interpolation=cv2.INTER_AREA), np.uint8)


def _palette(thumbnail: Pixels) -> Floats:
    counts = cv2.calcHist([thumbnail], [0, 1, 2], None, [6] * 3, [0, 256] * 3)
    return np.asarray(counts / counts.sum(), np.float32)


def _is_cut(before: Pixels, after: Pixels) -> bool:
    """A cut changes both the layout and the colours. A pan changes only the first, and a fade only the second."""
    a, b = (np.subtract(picture, picture.mean((0, 1))).ravel() for picture in (before, after))
    likeness = (a @ b + 1e3) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e3)
    shared_colour = np.minimum(_palette(before), _palette(after)).sum()
    return bool(likeness < 0.6 and likeness + shared_colour < 1.1)


def _match(tracks: dict[int, _Track], faces: list[Face], time: float) -> dict[int, int]:
    """The track of each face that has one, by index. The closest pairs are settled first."""
    pairs = []
    for number, track in tracks.items():
        reach = 0.5 + _REACH * min(time - track.time, 1)
        for index, face in enumerate(faces):
            moved = float(np.linalg.norm(face.centre - track.face.centre)) / track.face.side
            grown = abs(np.log(face.side / track.face.side))
            if moved < reach and grown < 0.6:
                pairs.append((moved + grown, index, number))
    matched: dict[int, int] = {}
    for _, index, number in sorted(pairs):
        if index not in matched and number not in matched.values():
            matched[index] = number
    return matched


def track_faces(
    frames: Iterable[Frame], finder: Finder, video: bool
) -> Iterator[tuple[Frame, list[Sighting]]]:
    """Each frame with its faces. Tracks are numbered from 0, in order of appearance and then of size."""
    tracks: dict[int, _Track] = {}
    numbers = count()
    faces: list[Face] = []
    searched = previous = -np.inf
    thumbnail: Pixels | None = None
    for frame in frames:
        if video:
            before, thumbnail = thumbnail, _thumbnail(frame.rgb)
            if before is not None and _is_cut(before, thumbnail):
                tracks, searched = {}, -np.inf
        known, since = len(faces), frame.time - searched
        search = since >= _SEARCH_EVERY and not (known and searched == previous and since <= _FOLLOWED)
        previous = frame.time
        if not search:
            for _ in range(1 if since < _SEARCH_EVERY else 2):  # After a long gap, one step falls short.
                faces = finder.follow(frame.rgb, faces)
        if search or len(faces) < known:
            pixels, share = _IN_VIDEO if video else _IN_PHOTOS
            faces = finder.find(frame.rgb, max(pixels, max(frame.rgb.shape) * share))
            searched = frame.time
        matched = _match(tracks, faces, frame.time)
        sightings = [
            Sighting(matched[index] if index in matched else next(numbers), face)
            for index, face in enumerate(faces)
        ]
        tracks = {number: track for number, track in tracks.items() if frame.time - track.time < _PATIENCE}
        tracks |= {sighting.track: _Track(sighting.face, frame.time) for sighting in sightings}
        yield frame, sightings
