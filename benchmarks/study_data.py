"""The study's subsets of the corpus. Every file keeps the split that the corpus's manifest gives it."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import av

from facetell import datasets
from facetell.datasets import Entry, Manifest
from facetell.datasets.cache import SampleCache, extract
from facetell.faces import open_finder, track_faces
from facetell.features import Change
from facetell.media import open_media
from facetell.storage import replacing

SECONDS = 5
UNSEEN_PAIRS = 15


def _rank(text: str) -> bytes:
    return hashlib.sha256(f"study {text}".encode()).digest()


class Corpus:
    def __init__(self, manifest: Path, work: Path) -> None:
        self._manifest, self._clips = manifest, work / "clips"

    @cached_property
    def _entries(self) -> list[Entry]:
        return sorted(datasets.read(self._manifest).entries, key=lambda entry: _rank(entry.digest))

    def _clip(self, entry: Entry) -> Entry:
        """The video's first seconds, copied without encoding them again."""
        path = self._clips / f"{entry.digest[:16]}.mp4"
        if not path.exists():
            with (
                replacing(path) as scratch,
                av.open(entry.path) as whole,
                av.open(scratch, "w", "mp4") as cut,
            ):
                stream = cut.add_stream_from_template(whole.streams.video[0])
                for packet in whole.demux(video=0):
                    if packet.dts is None or packet.dts * packet.time_base >= SECONDS:
                        break
                    packet.stream = stream
                    cut.mux(packet)
        return replace(entry, path=str(path), digest=hashlib.sha256(path.read_bytes()).hexdigest())

    @cached_property
    def swaps(self) -> Manifest:
        """FaceForensics++ at c23: each source video with one of its face swaps, and in the test split all."""
        videos = [e for e in self._entries if e.dataset == "ffpp" and e.columns["quality"] == "c23"]
        videos = [entry for entry in videos if entry.method in ("", "Deepfakes", "FaceSwap")]
        swapped = {entry.pair for entry in videos if entry.label == "fake"}
        chosen = [*{(e.pair, e.label): e for e in videos if e.split != "test" and e.pair in swapped}.values()]
        chosen += [entry for entry in videos if entry.split == "test"]
        return Manifest("face swaps", tuple(map(self._clip, chosen)))

    @cached_property
    def unseen(self) -> Manifest:
        videos = [entry for entry in self._entries if entry.dataset == "uadfv"]
        pairs = sorted({entry.pair for entry in videos}, key=_rank)[:UNSEEN_PAIRS]
        return Manifest("uadfv", tuple(self._clip(entry) for entry in videos if entry.pair in pairs))

    def photos(self, dataset: str, train: tuple[int, int], val: int, test: int) -> Manifest:
        """`train` counts real and fake photos, and `val` and `test` those of each class."""
        pools = defaultdict(list)
        for entry in self._entries:
            if entry.dataset == dataset:
                pools[entry.split, entry.label].append(entry)
        counts = {"train": train, "val": (val, val), "test": (test, test)}
        return Manifest(
            dataset,
            tuple(
                entry
                for split, both in counts.items()
                for label, count in zip(datasets.manifest.LABELS, both, strict=True)
                for entry in pools[split, label][:count]
            ),
        )


def cache_windows(manifest: Manifest, readings: Sequence[Change]) -> None:
    """Fill the caches of readings that differ only in their window, with one pass over each video."""
    first, caches = readings[0], [SampleCache(reading) for reading in readings]
    done = set.intersection(*(set(cache.outcomes()) for cache in caches))
    for entry in manifest.entries:
        if entry.split == "test" or entry.digest in done:
            continue
        with open_media(entry.path) as media:
            tracked = track_faces(media.frames(first.sampling), open_finder(first.finding), video=True)
            measured = list(first.measure(tracked))
        for reading, cache in zip(readings, caches, strict=True):
            samples = list(reading.windows(measured))
            with closing(cache):
                cache.store(
                    entry.digest, extract(SimpleNamespace(samples=lambda _, s=samples: s), entry.path)
                )
