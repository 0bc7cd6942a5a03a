"""Find media in folders, and open a file by its content."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facetell.errors import MediaError
from facetell.media.frames import Media
from facetell.media.images import open_image

_MEDIA_SUFFIXES = frozenset(
    """.jpg .jpeg .jpe .jfif .png .apng .webp .avif .heic .heif .hif .tif .tiff .bmp .gif .jp2 .ppm .pgm
    .mp4 .m4v .mov .qt .mkv .webm .avi .wmv .asf .flv .f4v .mpg .mpeg .m2v .vob .mts .m2ts .3gp .3g2 .ogv
    .mxf .dv .y4m .h264 .hevc .ivf .nut .rm .rmvb""".split()  # noqa: SIM905
)


@contextmanager
def open_media(path: str | os.PathLike[str]) -> Iterator[Media]:
    """Open a photo or video, whatever its name.

    with open_media("clip.mov") as media:
        for frame in media.frames(Sampling()): ...
    """
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise MediaError("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a regular file")
        if not status.st_size:
            raise MediaError("the file is empty")
        # Opened by descriptor, so that no decoder sees a name to guess a format or a protocol from.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except OSError as error:
        raise MediaError(f"cannot open the file: {error.strerror}") from error
    with os.fdopen(descriptor, "rb") as file:
        if image := open_image(file):
            yield image
            return
        from facetell.media.video import Video  # FFmpeg takes a while to load, and photos don't need it.

        yield Video(file)


def _is_media(path: str) -> bool:
    name = Path(path)
    if name.name.startswith("._"):  # The resource forks that macOS leaves beside files.
        return False
    if name.suffix.lower() in _MEDIA_SUFFIXES:
        return True
    try:
        with open_media(path):
            return True
    except MediaError:
        return False


def find_media(folder: str | os.PathLike[str]) -> Iterator[str]:
    """List, in order and at every depth, the files that are named as media or that open as media.

    A subfolder that cannot be listed is given too, so that opening it reports the fault.
    """
    visited: set[str] = set()

    def walk(place: str) -> Iterator[str]:
        if (real := os.path.realpath(place)) in visited:
            return
        visited.add(real)
        try:
            with os.scandir(place) as listing:
                children = sorted((child.path, child.is_dir()) for child in listing)
        except OSError:
            yield place
            return
        for path, is_folder in children:
            if is_folder:
                yield from walk(path)
            elif _is_media(path):
                yield path

    return walk(os.fspath(folder))
