import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import pairwise

import pytest

FACETELL = [sys.executable, "-m", "facetell"]


def run(*arguments, cwd):
    return subprocess.run([*FACETELL, *arguments], cwd=cwd, capture_output=True, text=True, check=False)


@pytest.fixture
def folder(examples, tmp_path):
    (tmp_path / "photos/été").mkdir(parents=True)
    shutil.copy(examples / "astronaut.jpg", tmp_path / "photos/été/A.JPG")
    shutil.copy(examples / "clip.mp4", tmp_path)
    (tmp_path / "photos/empty.png").touch()
    (tmp_path / "photos/labels.csv").write_text("path,label\n")
    return tmp_path


def test_json_and_csv_give_a_result_for_each_file(folder, scanner):
    done = run("scan", "./clip.mp4", "photos/", "--json", "--csv", "out.csv", cwd=folder)
    assert (done.returncode, done.stderr) == (1, "")
    clip, empty, photo = results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [result["path"] for result in results] == ["./clip.mp4", "photos/empty.png", "photos/été/A.JPG"]
    assert (clip["kind"], clip["width"], clip["height"], clip["model"]) == ("video", 448, 336, "default")
    times = [sample["time"] for sample in clip["faces"][0]["samples"]]
    assert times[0] == 0
    assert times[-1] >= 8
    assert all(0.7 < later - earlier < 2.3 for earlier, later in pairwise(times))
    assert (empty["verdict"], empty["score"], empty["reason"]) == ("error", None, "the file is empty")
    assert photo["score"] == scanner.scan(folder / photo["path"]).score
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["path"], row["verdict"]) for row in csv.DictReader(file)]
    assert rows == [(result["path"], result["verdict"]) for result in results]


def test_table_says_what_real_means(folder):
    done = run("scan", "photos/été", cwd=folder)
    assert done.returncode == 0
    assert "photos/été/A.JPG" in done.stdout
    assert "only that no face manipulation was found" in done.stdout


def test_name_that_is_not_unicode_is_scanned(folder):
    name = os.fsdecode(b"caf\xe9.jpg")
    (folder / "photos/été/A.JPG").rename(folder / name)
    assert json.loads(run("scan", name, "--json", "--csv", "out.csv", cwd=folder).stdout)["path"] == name


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Missing argument"),
        (["clip.mp4", "--model", "nowhere"], "not a model"),
        (["--csv", "clip.mp4", "photos"], "overwrite"),
        (["clip.mp4", "--csv", "clip.mp4/out.csv"], "clip.mp4"),
    ],
)
def test_wrong_call_exits_with_2_and_harms_nothing(arguments, cause, folder, examples):
    done = run("scan", *arguments, cwd=folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert (folder / "clip.mp4").read_bytes() == (examples / "clip.mp4").read_bytes()


def test_ctrl_c_leaves_no_traceback_and_no_half_file(folder):
    for number in range(300):
        (folder / f"photos/{number}.mp4").symlink_to(folder / "clip.mp4")
    (folder / "out.csv").write_text("earlier results")
    before = set(folder.iterdir())
    command = [*FACETELL, "scan", "photos", "--json", "--csv", "out.csv"]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert json.loads(process.stdout.readline())["kind"] == "video"
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert process.returncode == 130
    assert errors.startswith("Stopped after")
    assert "Traceback" not in errors
    assert set(folder.iterdir()) == before
    assert (folder / "out.csv").read_text() == "earlier results"


def test_help_loads_no_heavy_library():
    code = "import sys, facetell.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numpy", "cv2", "av", "pydantic", "onnxruntime", "torch"}
