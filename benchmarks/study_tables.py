"""The study's figures as Markdown tables, written between the markers of its page."""

import re
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

from study_runs import BACKBONES, DEPTHS, OPTIMISERS, VIDEO, WINDOWS

from facetell.storage import replacing

Rows = Iterator[list[str]]

NOT_RUN = "not run"
PUBLISHED = {
    "periocular-ensemble": "98.9 %, 0.995",
    "periocular-sift": "0.910",
    "rate-of-change": "95.65 %",
    "rate-of-change-svm": "53.46 %",
    "mesonet": "95.32 %",
    "face-cnn": "75 %",
    "face-vgg16": "90 %",
    "vgg16": "0.95",
    "densenet121": "92 %",
    "xception": "73 %",
    "resnet50": "62 %",
    "efficientnet_b2": "about 50 %",
    "efficientnet_b4": "about 50 %",
    "yonsei": "64.11 %",
}
_POOLING = {"sift-max": ("max", "0.766"), "sift-average": ("average", "0.813")}
_WINDOW = {5: 90.78, 10: 92.33, 20: 95.22, 30: 86.67, 50: 76.67}
_DEPTH = {"sgd": (67.83, 78.26, 81.74), "adagrad": (60.43, 55.22, 62.83), "adam": (94.35, 97.39, 94.78)}


def _percent(share: float) -> str:
    return f"{share * 100:.1f} %"


def _shown(row: dict | None, *metrics: str, level: str = "by_frame") -> list[str]:
    """Cells for an evaluation. An AUC by file comes with its interval."""

    def cell(metric: str) -> str:
        if not (estimate := row[level][metric]):
            return "-"
        if metric != "auc":
            value = estimate["value"]
            return f"{value:.2f}" if metric in ("loss", "mcc", "f1", "f_beta") else _percent(value)
        bounded = level == "by_file" and estimate["low"] is not None
        return f"{estimate['value']:.3f}" + (
            f" ({estimate['low']:.3f}-{estimate['high']:.3f})" if bounded else ""
        )

    return [cell(metric) if row else NOT_RUN for metric in metrics]


def _pair(row: dict | None) -> str:
    return ", ".join(dict.fromkeys(_shown(row, "balanced_accuracy", "auc")))


def _by_file(row: dict | None) -> str:
    return _shown(row, "auc", level="by_file")[0]


class Tables:
    """Each public method gives a table's header and rows."""

    def __init__(self, found: Mapping[str, dict]) -> None:
        self._get = found.get

    def _held(self, name: str) -> str:
        """Accuracy and AUC on held-out frames; of several folds, the mean."""
        if not (run := self._get(name)):
            return NOT_RUN
        accuracy, auc = (
            statistics.mean(card["metrics"][f"held_frames_{metric}"] for card in run["cards"])
            for metric in ("accuracy", "auc")
        )
        return f"{_percent(accuracy)}, {auc:.3f}"

    def _time(self, name: str) -> str:
        return f"{run['cpu_seconds']:.0f} s" if (run := self._get(name)) else NOT_RUN

    def _under(self, name: str, condition: str) -> dict | None:
        return row["conditions"][condition] if (row := self._get(name)) else None

    def videos(self) -> Rows:
        yield [
            *("recipe", "published", "split by frame", "grouped"),
            *("grouped, AUC by video", "UADFV, AUC by video", "training"),
        ]
        for name in (*VIDEO, "default"):
            test, ours = self._get(f"{name}.test"), name in VIDEO
            yield [
                *(f"`{name}`", PUBLISHED.get(name, "-"), self._held(f"{name}-frame") if ours else "-"),
                *(_pair(test), _by_file(test), _by_file(self._get(f"{name}.unseen"))),
                self._time(name) if ours else "[model card](model-card.md)",
            ]

    def photos(self) -> Rows:
        metrics = ("accuracy", "precision", "recall", "f1", "loss")
        yield ["model", "published", "AUC", *metrics[:3], "F1", "loss", "UADFV, AUC by video", "training"]
        titles = {"transfer": "`transfer`: efficientnet_b0, tuned"}
        titles |= {n: f"{n}, {'frozen' if had else '**random weights**'}" for n, had in BACKBONES.items()}
        titles |= {"yonsei": "resnet50, frozen, on Yonsei", "gan": "`gan`", "default": "`default`"}
        for name, title in titles.items():
            test = self._get("default.photos" if name == "default" else f"{name}.test")
            yield [
                *(title, PUBLISHED.get(name, "-"), _by_file(test), *_shown(test, *metrics, level="by_file")),
                "-" if name in ("yonsei", "default") else _by_file(self._get(f"{name}.unseen")),
                "-" if name == "default" else self._time(name),
            ]

    def branches(self) -> Rows:
        yield ["recipe", "precision", "sensitivity", "F1", "F2", "phi"]
        for name in (name for name in VIDEO if name.startswith("periocular")):
            yield [
                f"`{name}`",
                *_shown(self._get(f"{name}.test"), "precision", "recall", "f1", "f_beta", "mcc"),
            ]

    def folds(self) -> Rows:
        cards = (self._get("periocular-ensemble-frame") or {}).get("cards", [])
        yield [
            "fold",
            *(str(number + 1) for number in range(len(cards))),
        ]
        accuracies = (_percent(card["metrics"]["held_frames_accuracy"]) for card in cards)
        yield ["accuracy", *accuracies]

    def pooling(self) -> Rows:
        yield ["pooling", "published AUC", "split by frame"]
        for name, cells in (
            _POOLING | {"periocular-sift-frame": ("none", PUBLISHED["periocular-sift"])}
        ).items():
            yield [*cells, self._held(name)]

    def masks(self) -> Rows:
        yield ["confidence", "faces", "videos unscored", "strips", "grouped", "AUC by video"]
        for confidence, test in (("0.99", "test"), ("0.85", "lenient")):
            name = f"periocular-ensemble.{test}"
            for faces, row in (("bare", self._get(name)), ("masked", self._under(name, "mask"))):
                counts = [str(row[key]) if row else NOT_RUN for key in ("unscored", "frames")]
                yield [confidence, faces, *counts, _pair(row), _by_file(row)]

    def windows(self) -> Rows:
        yield ["window", "published", "split by frame"]
        for window in sorted(WINDOWS):
            name = "rate-of-change-frame" if window == WINDOWS[0] else f"window-{window}"
            yield [str(window), f"{_WINDOW[window]} %", self._held(name)]

    def optimisers(self) -> Rows:
        yield ["optimiser", "hidden layers", "published", "split by frame"]
        for optimiser in OPTIMISERS:
            for depth, published in zip(DEPTHS, _DEPTH[optimiser], strict=True):
                name = f"{optimiser}-{depth}".replace("adam-5", "rate-of-change-frame")
                yield [optimiser, str(depth), f"{published} %", self._held(name)]

    def scaling(self) -> Rows:
        yield ["the SVM reads", "split by frame"]
        yield ["standardised logarithms", self._held("rate-of-change-svm-frame")]
        yield ["raw variances (`scaled=false`)", self._held("svm-unscaled")]

    def perturbation(self) -> Rows:
        yield [
            "recipe",
            "published, perturbed DFDC",
            "clean",
            "perturbed",
            "perturbed, AUC by video",
        ]
        for name, published in (("rate-of-change", 96.55), ("rate-of-change-svm", 52.91), ("mesonet", 77.71)):
            clean, worn = self._get(f"{name}.test"), self._under(f"{name}.test", "perturbation")
            yield [f"`{name}`", f"{published} %", _pair(clean), _pair(worn), _by_file(worn)]

    def imbalance(self) -> Rows:
        yield ["the rare class", "AUC", "accuracy", "recall", "training"]
        titles = {
            "no-gan": "left rare",
            "no-gan-resampled": "drawn as often as real",
            "gan": "filled by the GAN",
        }
        for name, title in titles.items():
            figures = _shown(self._get(f"{name}.test"), "auc", "accuracy", "recall", level="by_file")
            yield [title, *figures, self._time(name)]


def rewrite(page: Path, found: Mapping[str, dict]) -> None:
    """Replace what stands between each `<!-- table: NAME -->` and `<!-- end -->`."""

    def table(match: re.Match[str]) -> str:
        header, *rows = getattr(Tables(found), match[2])()
        lines = (f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))
        return f"{match[1]}\n\n{''.join(lines)}\n"

    text = re.sub(r"(<!-- table: (\w+) -->).*?(?=<!-- end -->)", table, page.read_text("utf-8"), flags=re.S)
    with replacing(page) as scratch:
        scratch.write_text(text, "utf-8")
