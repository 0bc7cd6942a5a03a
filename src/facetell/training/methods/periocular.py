"""The three branches on the eye strip, alone or under one head."""

import warnings
from itertools import pairwise

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from facetell.training.examples import Examples, thinned
from facetell.training.loop import collate
from facetell.training.methods.layers import FromPixels, block, head
from facetell.training.methods.recipes import Periocular, PeriocularSift
from facetell.training.network import Batch, Detector

_INPUTS = {"cnn": ("pixels",), "hog": ("hog",), "sift": ("sift", "keypoints")}
_CODEBOOK_STRIPS = 2000  # Of each data set and label.
_UNUSED = 1000.0  # A word this far out is no descriptor's nearest.


class Bag(nn.Module):
    """Counts the descriptors nearest to each word. A strip without keypoints gives zeros."""

    codebook: Tensor

    def __init__(self, codebook: Tensor) -> None:
        super().__init__()
        # With whole numbers the distances are exact, so every runtime picks the same word.
        self.register_buffer("codebook", codebook.round().float())

    def forward(self, sift: Tensor, keypoints: Tensor) -> Tensor:
        with torch.autocast(sift.device.type, enabled=False):
            nearest = (self.codebook.square().sum(1) - 2 * sift.float() @ self.codebook.T).argmin(2)
        found = torch.arange(sift.shape[1], device=sift.device) < keypoints
        words = torch.arange(len(self.codebook), device=sift.device)
        return ((nearest[..., None] == words) & found[..., None]).float().sum(1)


def _codebook(examples: Examples, words: int, seed: int) -> tuple[Tensor, str]:
    strips = map(examples.load, thinned(examples.train, _CODEBOOK_STRIPS))
    found = [strip["sift"][: strip["keypoints"][0]] for strip in strips]
    descriptors = np.concatenate(found).astype(np.float32)
    codebook = torch.full((words, 128), _UNUSED)
    if used := min(words, len(descriptors)):
        with warnings.catch_warnings(action="ignore"):  # Repeated descriptors give fewer words than asked.
            centres = KMeans(used, max_iter=50, random_state=seed).fit(descriptors).cluster_centers_
        codebook[:used] = torch.from_numpy(centres)
    empty = sum(not len(rows) for rows in found)
    return codebook, f"{empty} of the codebook's {len(found)} training strips gave no SIFT keypoint."


def _along_vector(filters: tuple[int, ...], pooling: str = "none") -> nn.Sequential:
    pools = {"max": nn.MaxPool1d, "average": nn.AvgPool1d}
    layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
    for before, after in pairwise((1, *filters)):
        layers += [nn.Conv1d(before, after, 3, padding=1), nn.ReLU(inplace=True)]
        if pooling in pools:
            layers.append(pools[pooling](2, ceil_mode=True))
    return nn.Sequential(*layers)


def _on_pixels() -> nn.Sequential:
    blocks = ([*block(before, after), nn.Dropout(0.3)] for before, after in pairwise((3, 32, 32, 64, 64)))
    return nn.Sequential(FromPixels(), *(layer for layers in blocks for layer in layers))


class Branches(Detector):
    """Each branch's output, flattened and joined, under dense 128 and dense 1."""

    def __init__(self, branches: dict[str, nn.Module], bag: Bag | None, example: Batch) -> None:
        super().__init__()
        self.inputs = tuple(name for branch in branches for name in _INPUTS[branch])
        self.branches, self.bag = nn.ModuleDict(branches), bag
        with torch.no_grad():
            self.head = head(self.eval()._joined(example).shape[1], 128)
        self.train()

    def _joined(self, batch: Batch) -> Tensor:
        if self.bag:
            batch = batch | {"sift": self.bag(batch["sift"], batch["keypoints"])}
        outputs = [branch(batch[_INPUTS[name][0]]).flatten(1) for name, branch in self.branches.items()]
        return torch.cat(outputs, 1)

    def forward(self, *inputs: Tensor) -> Tensor:
        logits: Tensor = self.head(self._joined(dict(zip(self.inputs, inputs, strict=True))))
        return logits


def build(recipe: Periocular, examples: Examples) -> Branches:
    branches: dict[str, nn.Module] = {}
    bag, notes = None, []
    if "cnn" in recipe.branches:
        branches["cnn"] = _on_pixels()
    if "hog" in recipe.branches:
        branches["hog"] = _along_vector((32, 64))
    if isinstance(recipe, PeriocularSift):
        codebook, note = _codebook(examples, recipe.words, recipe.seed)
        bag, notes = Bag(codebook), [note]
        branches["sift"] = _along_vector((32, 32, 64, 64, 64, 64, 128), recipe.pooling)
    for layer in nn.ModuleDict(branches).modules():
        if isinstance(layer, nn.Conv1d):  # PyTorch's own start lets the signal die out over seven layers.
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.get_parameter("bias"))
    network = Branches(branches, bag, collate([[examples.load(examples.train[0])]]))
    network.notes = tuple(notes)
    return network
