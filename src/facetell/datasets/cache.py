"""Samples on disk, by a file's content and the reading's settings."""

import hashlib
import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from facetell.errors import MediaError
from facetell.features import Inputs, Reading
from facetell.media import open_media
from facetell.storage import cache_folder

FORMAT = 1
"""Raise it when the same settings come to give other samples."""

Outcome = Literal["ok", "no_face", "unusable", "error"]

_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, outcome TEXT, reason TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS samples (id INTEGER PRIMARY KEY, digest TEXT, track INTEGER, time REAL, side INTEGER);
CREATE TABLE IF NOT EXISTS arrays (id INTEGER PRIMARY KEY, npz BLOB);
"""


@dataclass(frozen=True, slots=True)
class Stored:
    """A cached sample, without its arrays. `side` is the longer side of the face's box."""

    id: int
    track: int
    time: float
    side: int


@dataclass(frozen=True)
class Extracted:
    outcome: Outcome
    reason: str = ""
    samples: tuple[tuple[int, float, int, bytes], ...] = ()


def extract(reading: Reading, path: str) -> Extracted:
    """Read one file into what the cache keeps of it."""
    rows, unusable = [], None
    try:
        with open_media(path) as media:
            for sample in reading.samples(media):
                if sample.unusable:
                    unusable = sample.unusable
                    continue
                np.savez(packed := io.BytesIO(), allow_pickle=False, **sample.inputs)
                rows.append((sample.track, sample.time, max(sample.box[2:]), packed.getvalue()))
    except MediaError as error:
        return Extracted("error", str(error))
    if rows:
        return Extracted("ok", media.warning or "", tuple(rows))
    return Extracted("unusable", unusable) if unusable else Extracted("no_face", "no face was found")


class SampleCache:
    """One SQLite file for each reading. A file's samples are stored in one transaction, so a kill loses none."""

    def __init__(self, reading: Reading) -> None:
        key = hashlib.sha256(reading.model_dump_json().encode()).hexdigest()[:16]
        self.path = cache_folder() / f"samples-{FORMAT}-{key}.sqlite"

    def __getstate__(self) -> dict[str, object]:
        return {"path": self.path}  # A connection must not cross into another process.

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=600, check_same_thread=False)
        connection.executescript(_SCHEMA)
        return connection

    @cached_property
    def _database(self) -> sqlite3.Connection:
        return self._connect()

    def close(self) -> None:
        if database := self.__dict__.pop("_database", None):
            database.close()

    def store(self, digest: str, extracted: Extracted) -> None:
        with self._database as database:
            row = (digest, extracted.outcome, extracted.reason)
            if not database.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", row).rowcount:
                return  # Another run got there first.
            for *place, npz in extracted.samples:
                added = database.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?, ?)", (digest, *place))
                database.execute("INSERT INTO arrays VALUES (?, ?)", (added.lastrowid, npz))

    def outcomes(self) -> dict[str, tuple[Outcome, str]]:
        with closing(self._connect()) as database:
            return {
                digest: (outcome, reason)
                for digest, outcome, reason in database.execute("SELECT * FROM files")
            }

    def index(self) -> Iterator[tuple[str, Stored]]:
        """Every sample with its file's digest. Those of one file keep the order in which they were read."""
        with closing(self._connect()) as database:
            for number, digest, *place in database.execute("SELECT * FROM samples ORDER BY id"):
                yield digest, Stored(number, *place)

    def inputs(self, sample: Stored) -> Inputs:
        (npz,) = self._database.execute("SELECT npz FROM arrays WHERE id = ?", (sample.id,)).fetchone()
        with np.load(io.BytesIO(npz)) as arrays:
            return dict(arrays)
