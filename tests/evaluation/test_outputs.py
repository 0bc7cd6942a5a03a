import csv
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from rich.console import Console
from sklearn.metrics import roc_auc_score

import facetell
from facetell.errors import SettingError
from tests.evaluation.made import HOSTILE


@pytest.fixture(scope="module")
def saved(evaluation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    facetell.save_evaluation(evaluation, folder)
    return folder


def scores(folder):
    with (folder / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_saved_scores_give_the_saved_figures(saved):
    document = json.loads((saved / "metrics.json").read_text("utf-8"))
    assert document["format"] == 1
    assert [result["dataset"] for result in document["results"]] == ["mixed", "drawn", "all"]
    lines = scores(saved)
    assert len(lines) == 3 * 12
    clean = [line for line in lines if line["condition"] == "clean" and line["score"]]
    auc = roc_auc_score([line["label"] == "fake" for line in clean], [float(line["score"]) for line in clean])
    assert document["results"][-1]["auc"] == pytest.approx(auc)


def test_the_page_stands_alone_and_has_its_plots(saved):
    page = (saved / "report.html").read_text("utf-8")
    drawings = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page, re.DOTALL)]
    assert [svg.get("aria-label") for svg in drawings] == [*["ROC", "Calibration"] * 2, "Loss", "Validation"]
    roc = drawings[0].find("g/polyline").get("points").split()
    assert "52.0,10.0" in roc  # Every fake outranks every real, so it reaches the upper left corner.
    assert page.count('class="matrix"') == 9
    assert not re.search(r"src=|href=|url\(", page)


def test_users_text_stays_text(evaluation, saved):
    for page in ((saved / "report.html").read_text("utf-8"), evaluation._repr_html_()):
        assert "<script>" not in page
        assert "=&lt;script&gt;[red]\\x1b" in page
    with (console := Console(width=300)).capture() as terminal:
        console.print(evaluation)
    assert "=<script>[red]\\x1b" in terminal.get()
    assert f"'{HOSTILE}" in {line["method"] for line in scores(saved)}


@pytest.mark.parametrize("name", ["metrics.json", "scores.csv", "report.html"])
def test_only_an_earlier_evaluation_is_replaced(evaluation, tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine")
    facetell.save_evaluation(evaluation, tmp_path)
    facetell.save_evaluation(evaluation, tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(SettingError, match="not overwritten"):
        facetell.save_evaluation(evaluation, tmp_path)
    with pytest.raises(SettingError, match="not a folder"):
        facetell.save_evaluation(evaluation, tmp_path / name / "under")
    assert (tmp_path / name).read_text() == (tmp_path / "notes.txt").read_text() == "mine"


def test_the_command_prints_a_line_for_each_model_and_data_set(model, leaky, root, tmp_path):
    for name, files in {"one": ["mixed/r0", "mixed/f0"], "two": ["drawn/d0"]}.items():
        lines = [f"{root / file}.png,{'real' if '/r' in file else 'fake'}" for file in files]
        (tmp_path / f"{name}.csv").write_text("\n".join(["path,label", *lines]))
    options = ["--data", "one.csv", "two.csv", "--split", "all", "--json", "--out", "new/out"]
    command = [sys.executable, "-m", "facetell", "evaluate", model, leaky, *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    keys = ("model", "dataset", "real", "fake", "unscored", "auc")
    assert [[json.loads(line)[key] for key in keys] for line in done.stdout.splitlines()] == [
        [str(name), *rest]
        for name in (model, leaky)
        for rest in (["one", 1, 1, 0, 1], ["two", 0, 1, 0, None])
    ]
    assert "1 that it was trained on" in done.stderr
    assert ("trained", "frame") in {(line["seen"], line["split_by"]) for line in scores(tmp_path / "new/out")}
