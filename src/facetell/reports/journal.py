"""Results on disk as they come, so that a scan that is killed goes on where it stopped."""

import json
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from facetell.errors import SettingError
from facetell.extras import require
from facetell.results import FORMAT, Result
from facetell.storage import replacing

_START = b'{"format": '


def read_results(path: Path) -> Iterator[Result]:
    """The results in a JSON Lines file. A last line that a kill cut short is passed over."""
    with Path(path).open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _START.startswith(line[: len(_START)]):
                return
            try:
                result = Result.model_validate(json.loads(line))
            except ValueError:
                raise SettingError(f"Line {number} of {path} is not a result of facetell scan.") from None
            if result.format > FORMAT:
                raise SettingError(
                    f"{path} holds results of format {result.format}, and needs a newer facetell."
                )
            yield result


def _lock(file: BinaryIO, path: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingError(f"Another scan is writing to {path}.") from None


def journaled(
    files: Sequence[str], out: Path, version: str, scan: Callable[[list[str]], Generator[Result, None, None]]
) -> Generator[Result, None, None]:
    """A result for each file: first those that `out` already holds, then the rest, which are added to it.

    `version` is that of the model that `scan` uses. Parquet cannot be added to, so it is made at the end,
    from JSON Lines that lie beside it until then.
    """
    parquet = out.suffix.lower() == ".parquet"
    if parquet:
        require("cluster", "Parquet")
        if out.exists():
            raise SettingError(f"{out} exists, and is not overwritten. Choose another name.")
    elif out.suffix.lower() != ".jsonl":
        raise SettingError("--out takes a name that ends in .jsonl or .parquet.")
    journal = out.with_name(f"{out.name}.jsonl") if parquet else out
    journal.parent.mkdir(parents=True, exist_ok=True)
    with journal.open("a+b") as file:
        _lock(file, journal)
        waiting = dict.fromkeys(files)
        for result in read_results(journal):
            if result.model_version not in (None, version):
                raise SettingError(f"{journal} holds the results of another model. Choose another name.")
            if result.path in waiting:
                del waiting[result.path]
                yield result
        file.seek(0)
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        with closing(scan(list(waiting))) as results:
            for result in results:
                file.write(f"{result.to_json()}\n".encode())
                file.flush()
                yield result
    if parquet:
        _write_parquet(read_results(journal), out)
        journal.unlink()


def _write_parquet(results: Iterable[Result], out: Path) -> None:
    """A column for each field of a result. Those that nest hold JSON text."""
    import pyarrow as pa
    from pyarrow import parquet

    numbers = dict.fromkeys(("format", "width", "height"), pa.int64())
    numbers |= dict.fromkeys(("duration", "score"), pa.float64())
    schema = pa.schema((name, numbers.get(name, pa.string())) for name in Result.model_fields)

    def cell(value: object) -> object:
        if isinstance(value, str):
            return value.encode(errors="backslashreplace").decode()
        return json.dumps(value) if isinstance(value, tuple | dict) else value

    rows = ({name: cell(value) for name, value in result.model_dump().items()} for result in results)
    with replacing(out) as scratch, parquet.ParquetWriter(scratch, schema) as writer:
        while batch := list(islice(rows, 5000)):
            writer.write_table(pa.Table.from_pylist(batch, schema))
