import json
import subprocess
import sys

import pytest
from pyarrow import parquet

from facetell.errors import SettingError
from facetell.reports.journal import journaled, read_results
from facetell.results import Result


def scan(files):
    return (Result(path=path, model="m", model_version="1", verdict="no_face") for path in files)


def test_killed_scan_resumes_with_no_file_lost_or_doubled(examples, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(24):
        (tmp_path / f"photos/{number}.jpg").symlink_to(examples / "astronaut.jpg")
    command = [sys.executable, "-m", "facetell", "scan", "photos", "--json", "--out", "all.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    out = tmp_path / "all.jsonl"
    first = out.read_bytes()
    assert 1 <= first.count(b"\n") < 24
    printed = subprocess.check_output(command, cwd=tmp_path)
    assert printed == out.read_bytes()
    assert printed.startswith(first)
    assert sorted(result.path for result in read_results(out)) == sorted(f"photos/{n}.jpg" for n in range(24))


def test_a_cut_at_any_byte_resumes_to_the_same_file(tmp_path):
    out = tmp_path / "all.jsonl"
    list(journaled(["a", "b"], out, "1", scan))
    whole = out.read_bytes()
    for length in range(0, len(whole), 7):
        out.write_bytes(whole[:length])
        assert [result.path for result in journaled(["a", "b"], out, "1", scan)] == ["a", "b"]
        assert out.read_bytes() == whole


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("my notes", "not a result"),
        ('{"a": 1}\n', "not a result"),
        (next(scan("a")).to_json() + "\n", "another model"),
    ],
)
def test_file_of_something_else_is_left_alone(content, cause, tmp_path):
    (out := tmp_path / "all.jsonl").write_text(content)
    with pytest.raises(SettingError, match=cause):
        list(journaled(["a"], out, "2", scan))
    assert out.read_text() == content


def test_two_scans_cannot_share_a_file(tmp_path):
    running = journaled(["a", "b"], tmp_path / "all.jsonl", "1", scan)
    next(running)
    with pytest.raises(SettingError, match="Another scan"):
        next(journaled(["a", "b"], tmp_path / "all.jsonl", "1", scan))


def test_parquet_holds_the_same_results(examples, scanner, tmp_path):
    result = scanner.scan(examples / "astronaut.jpg")
    list(
        journaled(
            [result.path], tmp_path / "all.parquet", result.model_version, lambda _: (r for r in [result])
        )
    )
    (row,) = parquet.read_table(tmp_path / "all.parquet").to_pylist()
    nested = {name: json.loads(row[name]) for name in ("faces", "warnings", "provenance")}
    assert Result.model_validate(row | nested) == result
    assert [file.name for file in tmp_path.iterdir()] == ["all.parquet"]
