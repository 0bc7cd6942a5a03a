"""Fill the sample cache for a data set, and account for every file."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

from rich.console import Group

from facetell.datasets.cache import Extracted, Outcome, SampleCache, Stored, extract
from facetell.datasets.manifest import Entry, Manifest
from facetell.datasets.workers import in_parallel
from facetell.features import Reading
from facetell.storage import csv_rows
from facetell.tables import Table

_LISTED = 20


@dataclass(frozen=True)
class Skipped:
    entry: Entry
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Prepared:
    """A manifest with its cached samples. Each file is either in `samples`, by digest, or in `skipped`."""

    manifest: Manifest
    cache: SampleCache
    samples: Mapping[str, list[Stored]]
    skipped: tuple[Skipped, ...]

    def tables(self) -> list[Table]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for entry in self.manifest.entries:
            if found := self.samples.get(entry.digest):
                counts[entry.dataset].update(ok=1, samples=len(found))
        for file in self.skipped:
            counts[file.entry.dataset][file.outcome] += 1
        columns = [*get_args(Outcome), "samples"]
        rows = [[name, *(count[column] for column in columns)] for name, count in sorted(counts.items())]
        tables = [self.manifest.table(), Table("Prepared files", ["data set", *columns], rows)]
        if self.skipped:
            worst_first = sorted(self.skipped, key=lambda file: file.outcome != "error")
            listed = [[file.entry.path, file.reason] for file in worst_first[:_LISTED]]
            more = ["`facetell prepare --skipped FILE.csv` lists them all."] * (len(self.skipped) > _LISTED)
            title = f"Files that gave no sample ({len(listed)} of {len(self.skipped)})"
            tables.append(Table(title, ["path", "reason"], listed, more))
        return tables

    def save_skipped(self, path: str | os.PathLike[str]) -> None:
        """Write every file that gave no sample, with the reason, as a CSV."""
        with csv_rows(Path(path)) as write:
            write(["path", "label", "dataset", "outcome", "reason"])
            for file in self.skipped:
                write([file.entry.path, file.entry.label, file.entry.dataset, file.outcome, file.reason])

    def __rich__(self) -> Group:
        return Group(*self.tables())

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self.tables())


def prepare_samples(manifest: Manifest, reading: Reading, ray: str | None = None) -> Prepared:
    """Read, on every core, each file whose content the cache has not seen under these settings."""
    with closing(SampleCache(reading)) as cache:
        outcomes = cache.outcomes()
        missing = {e.digest: e.path for e in manifest.entries if e.digest and e.digest not in outcomes}
        results = in_parallel(
            partial(extract, reading),
            list(missing.values()),
            "Preparing",
            lost=lambda _, error: Extracted("error", str(error)),
            ray=ray,
        )
        for extracted, digest in zip(results, missing, strict=True):
            outcomes[digest] = extracted.outcome, extracted.reason
            if extracted.outcome != "error":  # The cause may pass, such as a full memory or a lost drive.
                cache.store(digest, extracted)
        wanted = {entry.digest for entry in manifest.entries}
        samples = defaultdict(list)
        for digest, stored in cache.index():
            if digest in wanted:
                samples[digest].append(stored)
    skipped = tuple(
        Skipped(entry, *outcomes.get(entry.digest, ("error", "the file is missing or cannot be opened")))
        for entry in manifest.entries
        if entry.digest not in samples
    )
    return Prepared(manifest, cache, dict(samples), skipped)
