import csv
import hashlib
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import PngImagePlugin

import facetell
from facetell.errors import SettingError
from facetell.reports import drawing
from facetell.reports.pages import write_page
from facetell.reports.report import IN_FULL, Report
from facetell.results import FaceResult, Moment
from facetell.tables import printable
from tests.evidence.toy import HOSTILE, make_model, portrait, save_clip, save_photo
from tests.provenance.signing import Authority


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.source = [], "", path.read_text()
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "facetell", "scan", *arguments], capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def scanned(tmp_path_factory, astronaut):
    root = tmp_path_factory.mktemp("report")
    (folder := root / "in").mkdir()
    save_photo(folder / "a-real.png", portrait(astronaut))
    save_photo(folder / "fake.png", portrait(astronaut, fake=True))
    save_clip(folder / "clip.mp4", astronaut)
    (folder / "broken.jpg").write_text("not a photo")
    (info := PngImagePlugin.PngInfo()).add_text("parameters", f"{HOSTILE} Steps: 20, Sampler: Euler")
    tagged = save_photo(folder / f"{HOSTILE}.png", np.zeros((64, 64, 3), np.uint8), pnginfo=info)
    tagged.write_bytes(Authority(HOSTILE).sign(tagged.read_bytes(), kind="image/png"))
    model = make_model(root / "model")
    return root, run(folder, "--model", model, "--report", root / "out.html", "--csv", root / "out.csv")


def test_the_report_holds_verdicts_evidence_hashes_and_rates(scanned):
    root, done = scanned
    page = Page(root / "out.html")
    assert done.returncode == 1
    order = re.findall(r'<td class="(\w+)"', page.source)
    assert order == ["likely_fake", "likely_fake", "no_face", "likely_real", "error"]
    for file in (root / "in").iterdir():
        assert hashlib.sha256(file.read_bytes()).hexdigest() in page.text
    for words in ("0123456789ab", "2.1% of real files", "1,200 real", "Flagged during 0:02.5-0:05.5"):
        assert words in page.text
    assert sum(attributes.get("class") == "heat" for _, attributes in page.tags) == 1 + 1 + 3
    assert sorted(path.name for path in root.iterdir()) == ["in", "model", "out.csv", "out.html"]


def test_the_report_is_self_contained_and_names_stay_text(scanned):
    page = Page(scanned[0] / "out.html")
    for tag, attributes in page.tags:
        assert tag not in ("script", "link", "iframe") and "onerror" not in attributes
        assert attributes.get("src", attributes.get("href", "#")).startswith(("data:", "#"))
    assert page.text.count(printable(HOSTILE)) == 4  # The overview, the heading, the signer and the prompt.


def test_a_declaration_comes_first_even_without_a_face(scanned):
    root, done = scanned
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("no_face"))
    assert "declares itself AI-generated" in line and printable(HOSTILE) in line
    assert "\x1b" not in done.stdout
    assert re.search(
        r"<article[^>]*>\s*<p[^>]*>This file declares itself AI-gen", Page(root / "out.html").source
    )


def test_a_signer_is_no_formula_in_the_csv(scanned):
    with (scanned[0] / "out.csv").open(encoding="utf-8-sig") as file:
        (row,) = (row for row in csv.DictReader(file) if row["signer"])
    assert (row["declares"], row["credentials"], row["signer"]) == ("generated", "valid", f"'{HOSTILE}")


def test_a_report_never_overwrites_a_photo(scanned):
    photo = scanned[0] / "in/fake.png"
    before = photo.read_bytes()
    assert run("--report", photo, scanned[0] / "in/a-real.png").returncode == 2
    with pytest.raises(SettingError, match=r"\.html"):
        facetell.write_report(photo, photo)
    assert photo.read_bytes() == before


def test_python_writes_it_too_and_invents_no_rates(scanned, tmp_path):
    model = make_model(tmp_path / "model", metrics={})
    (result,) = facetell.write_report(scanned[0] / "in/fake.png", tmp_path / "new/one.html", model)
    assert result.verdict == "likely_fake"
    assert "No error rates are recorded" in Page(tmp_path / "new/one.html").text


def test_only_the_most_suspect_files_keep_all_their_pictures(scanned, tmp_path):
    scanner = facetell.Scanner(scanned[0] / "model")
    found, report = scanner.examine(scanned[0] / "in/fake.png"), Report(scanner.model.card)
    for score in np.random.default_rng(0).permutation(200) / 200:
        report.add(replace(found, result=found.result.model_copy(update={"score": score})))
    files = report.values()["files"]
    assert [bool(file.stills) for file in files] == [True] * IN_FULL + [False] * (200 - IN_FULL)
    write_page(tmp_path / "many.html", "report.html", **report.values())
    assert Page(tmp_path / "many.html").source.count('class="heat"') == 200


def test_the_curve_of_a_long_video_is_short_and_keeps_its_peak():
    samples = [Moment(time=t, box=(0, 0, 1, 1), score=0.95 if t == 5001 else 0.1) for t in range(10_000)]
    face = FaceResult(id=0, verdict="likely_real", score=0.1, box=(0, 0, 1, 1), samples=samples)
    points = drawing.curve(face, 10_000).split()
    assert len(points) < 900 and "50.01,5.0" in points
