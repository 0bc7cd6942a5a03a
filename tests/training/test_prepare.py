import shutil

import numpy as np

import facetell
from facetell.datasets import prepare as preparing
from facetell.media import open_media


def test_every_file_is_accounted_for(data, tmp_path):
    prepared = facetell.prepare(data)
    assert len(prepared.samples) == 24
    skipped = {file.entry.path.rpartition("/")[2]: file.outcome for file in prepared.skipped}
    assert skipped == {"blank.png": "no_face", "broken.jpg": "error"}
    assert "broken.jpg" in prepared._repr_html_()
    prepared.save_skipped(tmp_path / "skipped.csv")
    assert len((tmp_path / "skipped.csv").read_text().splitlines()) == 3


def test_training_reads_what_a_scan_reads(data, scanner):
    prepared = facetell.prepare(data)
    entry = next(entry for entry in prepared.manifest.entries if entry.digest in prepared.samples)
    with open_media(entry.path) as media:
        (scanned,) = scanner.reading.samples(media)
    assert np.array_equal(
        prepared.cache.inputs(*prepared.samples[entry.digest])["pixels"], scanned.inputs["pixels"]
    )


def test_cache_goes_by_content_and_settings(data, tmp_path, monkeypatch):
    facetell.prepare(data)
    read = []

    def in_parallel(function, paths, *_, **__):
        read.extend(path.rpartition("/")[2] for path in paths)
        return map(function, paths)

    monkeypatch.setattr(preparing, "in_parallel", in_parallel)
    moved = shutil.copytree(data, tmp_path / "moved")
    assert len(facetell.prepare(moved).samples) == 24
    assert read == ["broken.jpg"]
    facetell.prepare(moved, settings={"reading.margin": "0.2"})
    assert len(read) == 1 + 26
