"""Frames become faces, tracks and crops."""

from facetell.faces.crops import Crop, crop_face, resize
from facetell.faces.face import Face, Finder
from facetell.faces.finders import Finding, open_finder
from facetell.faces.tracks import Sighting, track_faces

__all__ = [
    "Crop",
    "Face",
    "Finder",
    "Finding",
    "Sighting",
    "crop_face",
    "open_finder",
    "resize",
    "track_faces",
]
