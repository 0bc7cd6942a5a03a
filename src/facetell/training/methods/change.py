"""The dense network and the SVM on the variances of rates of change."""

from itertools import pairwise

import torch
from sklearn.svm import SVC
from torch import Tensor, nn

from facetell.features.measures import FEATURES
from facetell.training.examples import Examples, thinned
from facetell.training.loop import collate
from facetell.training.network import Batch, Detector

_MOST = 5000  # Windows of each data set and label, because an SVM's cost grows with their square.
_FLOOR = 1e-10


def _windows(examples: Examples) -> Batch:
    return collate([[examples.load(example) for example in thinned(examples.train, _MOST)]])


class Scaling(nn.Module):
    """The variances span ten orders of magnitude, so their logarithms are standardised on the training data."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, examples: Examples, enabled: bool) -> None:
        super().__init__()
        self.enabled = enabled
        logarithms = _windows(examples)["variances"].clamp(min=_FLOOR).log()
        self.register_buffer("mean", logarithms.mean(0))
        self.register_buffer("deviation", logarithms.std(0) + 0.01)

    def forward(self, variances: Tensor) -> Tensor:
        return (variances.clamp(min=_FLOOR).log() - self.mean) / self.deviation if self.enabled else variances


class Dense(Detector):
    inputs = ("variances",)

    def __init__(self, scaling: Scaling, layers: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(scaling)
        for before, after in pairwise([len(FEATURES)] + [width] * layers):
            dense = nn.Linear(before, after)
            nn.init.kaiming_normal_(dense.weight)
            self.layers.extend([dense, nn.ReLU()])
        self.layers.append(nn.Linear(width, 1))

    def forward(self, variances: Tensor) -> Tensor:
        logits: Tensor = self.layers(variances)
        return logits


class Svm(Detector):
    """scikit-learn fits it, with an RBF kernel. Its decision function is a network, so that it exports."""

    inputs = ("variances",)

    def __init__(self, scaling: Scaling, examples: Examples, cost: float, balance: bool) -> None:
        super().__init__()
        windows = _windows(examples)
        points = scaling(windows["variances"]).double().numpy()
        self.scaling, self.gamma = scaling, 1 / (points.shape[1] * (float(points.var()) or 1))
        machine = SVC(C=cost, gamma=self.gamma, class_weight="balanced" if balance else None)
        machine.fit(points, windows["label"].numpy())
        self.vectors, self.weights, self.bias = (
            nn.Parameter(torch.tensor(values, dtype=torch.float32), requires_grad=False)
            for values in (machine.support_vectors_, machine.dual_coef_.T, machine.intercept_)
        )

    def forward(self, variances: Tensor) -> Tensor:
        distances: Tensor = (self.scaling(variances)[:, None] - self.vectors).square().sum(2)
        return torch.addmm(self.bias, (-self.gamma * distances).exp(), self.weights)
