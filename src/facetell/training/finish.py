"""From a trained network to a calibrated model folder."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facetell.models import Card, Thresholds, Training, read_card
from facetell.models.card import CARD, NETWORK, SEEN
from facetell.models.model import Network, digest_keys, seen
from facetell.scanning.verdicts import Look, judge
from facetell.training.calibration import Values, calibrate, choose_thresholds, summarise
from facetell.training.examples import Example, Examples, grouped, stratum, thinned
from facetell.training.export import export
from facetell.training.loop import Fitted
from facetell.training.recipe import Recipe

_CHECKED = 32


def _whole_files(examples: Sequence[Example], most: int) -> list[Example]:
    """About `most` examples of each data set and label, keeping each photo's faces together."""
    chosen = []
    for same in grouped(examples, stratum).values():
        files = list(grouped(same, lambda example: example.entry.digest).values())[:most]
        moments = max(most // len(files), 4)
        for file in files:
            times = sorted({example.sample.time for example in file})
            kept = set(times[:: -(-len(times) // moments)])
            chosen += [example for example in file if example.sample.time in kept]
    return chosen


def _run(network: Network, examples: Examples, chosen: Sequence[Example]) -> Values:
    batches = (chosen[at : at + 64] for at in range(0, len(chosen), 64))
    return np.concatenate(
        [network.run([examples.load(example) for example in batch]).logits for batch in batches]
    )


def _with_thresholds(card: Card, examples: Examples, chosen: Sequence[Example], logits: Values) -> Card:
    """Choose the thresholds on whole files, judged as a scan judges them, and record what they then give."""
    looks, files = defaultdict(list), {}
    for example, output in zip(chosen, logits.tolist(), strict=True):
        sample, digest = example.sample, example.entry.digest
        doubt = card.limits.doubt(sample.side, examples.load(example))
        looks[digest].append(
            Look(sample.track, sample.time, (0, 0, sample.side, sample.side), tuple(output), doubt)
        )
        files[digest] = example
    clear = [digest for digest, group in looks.items() if any(not look.doubt for look in group)]
    scores = np.array([judge(looks[digest], card).score for digest in clear])
    card = card.model_copy(
        update={"thresholds": choose_thresholds([files[digest] for digest in clear], scores)}
    )

    verdicts = np.array([judge(group, card).verdict for group in looks.values()])
    fake = np.array([file.fake for file in files.values()])
    rates = {
        "val_false_alarms": np.mean(verdicts[~fake] == "likely_fake"),
        "val_caught": np.mean(verdicts[fake] == "likely_fake"),
        "val_missed": np.mean(verdicts[fake] == "likely_real"),
        "val_inconclusive": np.mean(verdicts == "inconclusive"),
        "val_real_files": np.sum(~fake),
        "val_fake_files": np.sum(fake),
    }
    return card.model_copy(
        update={"metrics": card.metrics | {name: float(rate) for name, rate in rates.items()}}
    )


def _remember(recipe: Recipe, examples: Examples, folder: Path) -> None:
    parent = recipe.parent()
    inherited = seen(parent) if parent else {"train": digest_keys([]), "val": digest_keys([])}
    train, val = (
        digest_keys(example.entry.digest for example in part) for part in (examples.train, examples.val)
    )
    np.savez(
        folder / SEEN, train=np.union1d(train, inherited["train"]), val=np.union1d(val, inherited["val"])
    )


def _training(recipe: Recipe, examples: Examples, fitted: Fitted) -> Training:
    files: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in {example.entry.path: example.entry for example in examples.train}.values():
        files[entry.dataset][entry.label] += 1
    notes, settings = list(fitted.notes), recipe.model_dump(mode="json")
    if parent := recipe.parent():
        card = read_card(parent)
        notes.append(f"Training went on from model {card.version}, which took {card.training.seconds:.0f} s.")
        settings["start"] = card.version  # Not its path, which is the trainer's own business.
    tensors = dict(fitted.network.named_buffers())
    sizes = [p.numel() for p in fitted.network.parameters()] + [
        tensors[n].numel() for n in fitted.network.frozen()
    ]
    return Training(
        files={name: dict(counts) for name, counts in sorted(files.items())},
        split_by=recipe.split_by,
        settings=settings,
        seconds=fitted.seconds,
        parameters=sum(sizes),
        curves=fitted.curves,
        notes=notes,
    )


def finish(recipe: Recipe, examples: Examples, fitted: Fitted, folder: Path) -> Card:
    """Export into the empty `folder`, and calibrate the exported network, since that is the one that scans."""
    checked = thinned(examples.val, _CHECKED)
    checked = checked[:: max(len(checked) // _CHECKED, 1)]
    network, distance = export(fitted.network, [examples.load(example) for example in checked], folder)
    chosen = _whole_files(examples.val, recipe.calibration_samples)
    logits = _run(network, examples, chosen)
    calibration = calibrate(chosen, logits)
    metrics = {"export_distance": distance}
    measured = {"val": (chosen, logits)}
    if examples.held_frames:
        measured["held_frames"] = list(examples.held_frames), _run(network, examples, examples.held_frames)
    for prefix, (part, outputs) in measured.items():
        summary = summarise(part, calibration.odds(outputs))
        metrics |= {f"{prefix}_{name}": value for name, value in summary.items()}
    parent = recipe.parent()
    card = Card(
        recipe=recipe.name,
        version=hashlib.sha256((folder / NETWORK).read_bytes()).hexdigest()[:12],
        reading=recipe.reading,
        heads=fitted.network.heads,
        calibration=calibration,
        thresholds=Thresholds(real=0.5, fake=0.5),
        limits=recipe.limits,
        spares_looks=recipe.spares_looks,
        training=_training(recipe, examples, fitted),
        terms=" ".join(dict.fromkeys([recipe.terms, read_card(parent).terms] if parent else [recipe.terms])),
        metrics=metrics,
    )
    card = _with_thresholds(card, examples, chosen, logits)
    _remember(recipe, examples, folder)
    (folder / CARD).write_text(card.model_dump_json(indent=1) + "\n", "utf-8")
    return card
