"""A file becomes upright RGB frames with timestamps."""

from facetell.media.files import find_media, open_media
from facetell.media.frames import Frame, Media, Pixels, Sampling

__all__ = ["Frame", "Media", "Pixels", "Sampling", "find_media", "open_media"]
