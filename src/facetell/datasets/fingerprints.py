"""What one cheap read tells about a file, cached by its path, size and time of change."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageOps, JpegImagePlugin

from facetell.datasets.workers import in_parallel
from facetell.errors import DataError, MediaError
from facetell.media import Sampling, open_media
from facetell.storage import cache_folder

THUMBNAIL_SIDE = 16
_CACHE_NAME = "fingerprints-v1.sqlite"
_FILES_PER_COMMIT = 1000
_STANDARD_LUMA_SUM = 3688  # of the JPEG standard's luminance table, which is quality 50


class Fingerprint(NamedTuple):
    """A file that cannot be read has no digest, and one that cannot be decoded has no thumbnail."""

    digest: str = ""
    size: int = 0
    kind: str = ""
    format: str = ""
    width: int = 0
    height: int = 0
    jpeg_quality: int = 0
    jpeg_table: int = 0
    thumbnail: bytes = b""


def _thumbnail(picture: Image.Image) -> bytes:
    return picture.convert("L").resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.HAMMING).tobytes()


def _jpeg_quality(luma: Sequence[int]) -> int:
    """The libjpeg setting whose table is as coarse as this one."""
    percent = 100 * sum(luma) / _STANDARD_LUMA_SUM
    return max(1, round(100 - percent / 2 if percent <= 100 else 5000 / percent))


def _of_jpeg(path: str, known: Fingerprint) -> Fingerprint:
    """JPEG can be decoded at a fraction of its size, and its table tells how it was saved."""
    with JpegImagePlugin.JpegImageFile(path) as picture:
        width, height = picture.size
        luma = next(iter(picture.quantization.values()))
        picture.draft("L", (3 * THUMBNAIL_SIDE,) * 2)
        return known._replace(
            kind="image",
            format="jpeg",
            width=width,
            height=height,
            jpeg_quality=_jpeg_quality(luma),
            jpeg_table=zlib.crc32(str(list(luma)).encode()),
            thumbnail=_thumbnail(ImageOps.exif_transpose(picture)),
        )


def _of_media(path: str, known: Fingerprint) -> Fingerprint:
    """A video's thumbnail is the mean of its first second, since its first frame is often black."""
    with open_media(path) as media:
        frames = islice(media.frames(Sampling(interval=0.5, min_frames=1)), 3)
        thumbnails = [list(_thumbnail(Image.fromarray(frame.rgb))) for frame in frames]
        return known._replace(
            kind=media.kind,
            format=Path(path).suffix.lower().removeprefix("."),
            width=media.width,
            height=media.height,
            thumbnail=bytes(sum(levels) // len(levels) for levels in zip(*thumbnails, strict=True)),
        )


def _fingerprint(path: str) -> Fingerprint:
    try:
        with Path(path).open("rb") as file:
            is_jpeg = file.read(3) == b"\xff\xd8\xff"
            file.seek(0)
            known = Fingerprint(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
    except OSError:
        return Fingerprint()
    if is_jpeg:
        with suppress(OSError, SyntaxError, ValueError, StopIteration):
            return _of_jpeg(path, known)
    with suppress(MediaError):
        return _of_media(path, known)
    return known


def _key(path: str) -> bytes | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the call)
    except (OSError, ValueError):
        return None
    return b"%d %d %b" % (status.st_size, status.st_mtime_ns, os.fsencode(path))


def _cached(database: sqlite3.Connection, paths: Sequence[str]) -> dict[str, Fingerprint]:
    fields = Fingerprint._fields
    database.execute(f"CREATE TABLE IF NOT EXISTS files (key BLOB PRIMARY KEY, {', '.join(fields)})")
    found: dict[str, Fingerprint] = {}
    wanted: dict[str, bytes] = {}
    database.execute("BEGIN")
    for path in paths:
        if (key := _key(path)) is None:
            found[path] = Fingerprint()
        elif row := database.execute("SELECT * FROM files WHERE key = ?", (key,)).fetchone():
            found[path] = Fingerprint._make(row[1:])
        else:
            wanted[path] = key
    database.commit()
    marks = in_parallel(_fingerprint, list(wanted), "Reading files", lambda path, error: Fingerprint())
    fresh = zip(wanted, marks, strict=True)
    while batch := dict(islice(fresh, _FILES_PER_COMMIT)):
        found.update(batch)
        with database:
            database.executemany(
                f"INSERT OR REPLACE INTO files VALUES (?{', ?' * len(fields)})",
                [(wanted[path], *mark) for path, mark in batch.items() if mark.digest],
            )
    return found


def fingerprints(paths: Sequence[str]) -> list[Fingerprint]:
    """One fingerprint for each path. Work that a killed run finished is not done again."""
    cache = cache_folder() / _CACHE_NAME
    try:
        with closing(sqlite3.connect(cache, timeout=120)) as database:
            found = _cached(database, paths)
    except sqlite3.DatabaseError as error:
        raise DataError(f"The cache {cache} cannot be used: {error}. It is safe to delete it.") from error
    return [found[path] for path in paths]
