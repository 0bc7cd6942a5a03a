"""Rerun the study of the published methods, and rewrite the tables of docs/study.md.

    python benchmarks/study.py corpus.csv WORK [--only NAME...] [--default FOLDER]

`corpus.csv` is the manifest that scripts/train_default.py saves, with the data sets ffpp, 140k, yonsei and
uadfv. `WORK` keeps the models and their figures, and whatever is there is not done again.
"""

import argparse
import json
import logging
import shutil
import time
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from study_data import Corpus, cache_windows
from study_runs import WINDOWS, Run, Test, best_photos, runs
from study_tables import rewrite

import facetell
from facetell.models import locate, read_card
from facetell.models.card import CARD
from facetell.storage import replacing
from facetell.training.registry import get_recipe

log = logging.getLogger("facetell.study")


def once(path: Path, measure: Callable[[], dict]) -> dict:
    if not path.exists():
        log.info("%s", path.stem)
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def train(run: Run, folder: Path) -> dict:
    """The time is this process's: training, export and calibration. Other processes read the files."""
    if run.recipe.startswith("rate-of-change"):
        recipes = [get_recipe(run.recipe, {"reading.window": window}) for window in WINDOWS]
        cache_windows(run.data, [recipe.training_reading for recipe in recipes])
    shutil.rmtree(folder, ignore_errors=True)  # A resumed run would have lost part of its time.
    start = time.process_time()
    trained = facetell.train(run.recipe, run.data, folder, folds=run.folds, settings=run.settings)
    cards = [card.model_dump(mode="json") for card in trained.cards]
    return {"cpu_seconds": time.process_time() - start, "cards": cards}


def evaluate(model: Path, test: Test) -> dict:
    with TemporaryDirectory() as scratch:
        if test.min_confidence:
            card = read_card(model).model_dump(mode="json")
            card["reading"]["min_confidence"] = test.min_confidence
            model = Path(shutil.copytree(model, Path(scratch, "model")))
            (model / CARD).write_text(json.dumps(card))
        return facetell.evaluate(model, test.data, conditions=test.conditions).row().to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="*", default=["*"], help="runs to do, such as default or 'sift-*'")
    parser.add_argument("--default", default="default", help="the folder of the default model")
    parser.add_argument("--page", type=Path, default=Path(__file__).parents[1] / "docs/study.md")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("facetell").setLevel(logging.INFO)
    work = arguments.work.absolute()
    corpus, figures = Corpus(arguments.manifest, work), work / "figures"

    def wanted(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in arguments.only)

    for run in runs(corpus):
        if wanted(run.name):
            folder = work / "models" / run.name
            once(figures / f"{run.name}.json", partial(train, run, folder))
            for name, test in run.tests.items():
                once(figures / f"{run.name}.{name}.json", partial(evaluate, folder, test))
    default = locate(arguments.default)
    prefix = f"default-{read_card(default).version}"
    if wanted("default"):
        for name, data in {
            "test": corpus.swaps,
            "photos": best_photos(corpus),
            "unseen": corpus.unseen,
        }.items():
            once(figures / f"{prefix}.{name}.json", partial(evaluate, default, Test(data)))
    found = {
        path.stem.replace(prefix, "default"): json.loads(path.read_text()) for path in figures.glob("*.json")
    }
    rewrite(arguments.page, found)


if __name__ == "__main__":
    main()
