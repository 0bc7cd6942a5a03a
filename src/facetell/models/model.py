"""Load a model folder and run its network."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from facetell.errors import ModelError
from facetell.features import Inputs
from facetell.models.card import CARD, FORMAT, NETWORK, SEEN, Card
from facetell.runtime import open_session

_BATCH = 16


def locate(model: str | os.PathLike[str]) -> Path:
    """The folder of a model: `default` is the bundled one, and anything else a path."""
    folder = Path(__file__).with_name("default") if model == "default" else Path(model).expanduser()
    if not (folder / CARD).is_file():
        raise ModelError(f"{os.fspath(model)} is not a model: give `default`, or a folder that holds {CARD}.")
    return folder


def read_card(model: str | os.PathLike[str]) -> Card:
    path = locate(model) / CARD
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise ModelError(f"{path} is of format {stored['format']}, and needs a newer facetell.")
        return Card.model_validate(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ModelError(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path} cannot be read as a model's card ({error}).") from error


def digest_keys(digests: Iterable[str]) -> NDArray[np.uint64]:
    """The first 64 bits of each SHA-256, which is what a model remembers of a file."""
    return np.array([int(digest[:16] or "0", 16) for digest in digests], np.uint64)


@dataclass(frozen=True)
class Output:
    logits: NDArray[np.float32]
    """Before calibration: a row for each sample, and a column for each head."""
    heat: NDArray[np.float32] | None = None
    """From networks that have it: (sample, head, row, column), what each patch of the crop says."""


class Network:
    """An ONNX file that takes samples' inputs by name, and gives `logits` and perhaps `heat`."""

    def __init__(self, path: Path) -> None:
        try:
            self._session = open_session(path)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"The network {path} is missing or damaged ({error}).") from error
        inputs = self._session.get_inputs()
        self._inputs = [port.name for port in inputs]
        self._outputs = [port.name for port in self._session.get_outputs() if port.name in ("logits", "heat")]
        # A quantised network takes one sample at a time, so that no score depends on its neighbours.
        self.batch_size = 1 if inputs[0].shape[0] == 1 else _BATCH

    def run(self, samples: Sequence[Inputs]) -> Output:
        batches = (samples[at : at + self.batch_size] for at in range(0, len(samples), self.batch_size))
        feeds = (
            {name: np.stack([sample[name] for sample in batch]) for name in self._inputs} for batch in batches
        )
        parts = zip(*(self._session.run(self._outputs, feed) for feed in feeds), strict=True)
        return Output(**{name: np.concatenate(part) for name, part in zip(self._outputs, parts, strict=True)})


class Model:
    """A model folder, loaded.

    model = Model("default")
    model.card.calibration.apply(model.network.run([sample.inputs]).logits)
    """

    def __init__(self, model: str | os.PathLike[str] = "default") -> None:
        self.name = os.fspath(model)
        self.folder = locate(model)
        self.card = read_card(model)
        self.network = Network(self.folder / NETWORK)


def seen(model: str | os.PathLike[str]) -> dict[Literal["train", "val"], NDArray[np.uint64]]:
    """The `digest_keys` of the files that a model was trained on, and of those that it was calibrated on."""
    path = locate(model) / SEEN
    try:
        with np.load(path) as arrays:
            return {"train": arrays["train"], "val": arrays["val"]}
    except (OSError, ValueError, KeyError) as error:
        raise ModelError(
            f"{path}, the record of the model's training files, is missing or damaged."
        ) from error
