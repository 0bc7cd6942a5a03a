import json
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

import facetell
from facetell.datasets import Entry, Manifest
from facetell.errors import DataError, ModelError, SettingError
from facetell.evaluation.conditions import CONDITIONS
from facetell.evaluation.selection import Seen, select
from tests.evaluation import made


def values(estimates):
    return {name: estimate and estimate.value for name, estimate in estimates.items()}


def test_scores_are_those_of_a_scan(evaluation, model):
    scanner = facetell.Scanner(model)
    scanned = np.array([scanner.scan(entry.path).score for entry in evaluation.selection.entries], float)
    np.testing.assert_array_equal(evaluation.scans[str(model)]["clean"].scores, scanned)


def test_files_without_a_score_are_counted_and_listed(evaluation):
    row = evaluation.row(dataset="mixed")
    assert (row.real, row.fake, row.unscored, row.auc) == (5, 5, 2, 1)
    assert row.by_file["accuracy"].value == 7 / 8
    assert values(row.verdicts) == {
        "false_alarms": 0.2,
        "fakes_found": 0.8,
        "fakes_missed": 0,
        "inconclusive": 0,
        "no_face": 0.1,
        "error": 0.1,
    }
    assert "blank.png" in evaluation.notes[-1]
    assert "broken.png" in evaluation.notes[-1]
    assert row.training_seconds == 90
    assert row.seconds_per_file > 0


def test_fakes_alone_are_ranked_against_the_other_sets_reals(evaluation):
    drawn, pooled = evaluation.row(dataset="drawn"), evaluation.row()
    assert (drawn.auc, drawn.auc_against_all_reals, drawn.verdicts["false_alarms"]) == (None, 0.75, None)
    assert (pooled.dataset, pooled.real, pooled.fake) == ("all", 5, 7)
    assert pooled.auc == pytest.approx(22 / 24)


def test_breakdowns(evaluation):
    parts = evaluation.row(dataset="mixed").breakdowns
    assert list(parts) == ["method", "side"]
    assert (parts["method"]["swap"].real, parts["method"]["swap"].fake) == (5, 1)
    alarms = {side: part.verdicts["false_alarms"].value for side, part in parts["side"].items()}
    assert alarms == {"a": 0, "b": 0.5}


def test_a_condition_is_compared_with_the_clean_files(evaluation):
    row = evaluation.row(dataset="mixed")
    small, bright = row.conditions["downscale"], row.conditions["brightness"]
    assert small.verdicts["inconclusive"].value == 0.8  # The faces have become too small.
    assert small.false_alarms_change.value == -0.2
    assert bright.auc_change.value == bright.auc - row.auc
    assert bright.by_file["loss"].value != row.by_file["loss"].value


def test_only_the_main_face_of_a_fake_video_counts_by_frame(model, root):
    frame = np.zeros((192, 320, 3), np.uint8)
    frame[:, :192] = made.face(made.FAKE).repeat(3, 0).repeat(3, 1)[::2, ::2]
    frame[:128, 192:] = made.face(made.REAL)
    entries = [
        Entry(str(made.video(root / f"{label}.mkv", [frame] * 8)), label, label) for label in ("real", "fake")
    ]
    found = facetell.evaluate(model, Manifest("clips", tuple(entries)), "all", robustness=True)
    real, fake = found.row(dataset="real"), found.row(dataset="fake")
    assert (real.frames, real.by_frame["specificity"].value) == (8, 0.5)
    assert (fake.frames, fake.by_frame["recall"].value) == (4, 1)
    assert list(fake.conditions) == list(CONDITIONS)
    assert not any(part.verdicts["error"].value for part in fake.conditions.values())


def test_seen_test_files_are_left_out_for_every_model(model, leaky, manifest):
    found = facetell.evaluate([model, leaky], manifest, by="ID")
    assert found.row(leaky, "mixed").seen == Seen(trained=1, calibrated=1, related=1, left_out=3)
    assert found.row(model, "mixed").seen == Seen(left_out=3)
    assert {(row.real, row.fake) for row in found.rows if row.dataset == "mixed"} == {(4, 3)}
    assert len(found.row(model, "mixed").breakdowns["id"]) == 5
    with (console := Console(width=300)).capture() as terminal:
        console.print(found)
    for output in (terminal.get(), found._repr_html_(), found.row(leaky, "mixed").to_json()):
        assert "1 that it was trained on" in output
        assert "left out of every figure" in output
        assert "split by frame" in output


def test_seen_files_that_are_kept_are_said_to_flatter(leaky, manifest):
    found = facetell.evaluate(leaky, manifest, "all")
    row = found.row(dataset="mixed")
    assert (row.real, row.seen) == (6, Seen(trained=2, calibrated=1, related=1))
    assert "flatter the figures" in found.warnings[0]
    assert "mixed (seen files)" in found._repr_html_()


def test_a_set_that_was_wholly_seen_gives_no_figure(leaky, manifest, tmp_path):
    found = facetell.evaluate(leaky, replace(manifest, entries=manifest.entries[3:5]), conditions="jpeg")
    line = json.loads(found.row().to_json())
    assert (line["real"], line["fake"], line["auc"], line["seen"]["left_out"]) == (0, 0, None, 2)
    facetell.save_evaluation(found, tmp_path)
    assert "left out of every figure" in (tmp_path / "report.html").read_text("utf-8")


def test_a_limit_draws_a_seeded_sample_of_each_set_and_label(model):
    entries = [
        Entry(f"/{n}", ("real", "fake")[n % 2], "ab"[n // 100], split="test", digest=f"{n + 1:016x}")
        for n in range(103)
    ]

    def drawn(limit, seed=0, order=1):
        manifest = Manifest("many", tuple(entries[::order]))
        return {entry.path for entry in select(manifest, [str(model)], "test", True, limit, seed).entries}

    assert len(drawn(5)) == 5 + 5 + 3
    assert drawn(5) == drawn(5, order=-1) < drawn(9)
    assert drawn(5) != drawn(5, seed=1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ({"models": []}, SettingError, "at least one model"),
        ({"models": "nowhere"}, ModelError, "not a model"),
        ({"split": "val"}, DataError, "--split all"),
        ({"split": "tset"}, SettingError, "no split"),
        ({"by": "race"}, SettingError, "no column 'race'.*side"),
        ({"limit": 0}, SettingError, "1 or more"),
        ({"beta": float("nan")}, SettingError, "above 0"),
    ],
)
def test_a_wrong_call_names_its_cause(model, manifest, call, error, message):
    with pytest.raises(error, match=message):
        facetell.evaluate(**{"models": model, "data": manifest} | call)
