"""Small classifiers on fixed features, fitted on train and calibrated on dev."""

import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from earwitness.calibrate import fit_line
from earwitness.metrics import Scores

HIDDEN = 256
KINDS = ("logistic", "MLP")

Labelled = tuple[NDArray[np.float32], NDArray[np.bool_]]  # features, and whether each clip is fake


class Probe(nn.Module):
    """Features to a log-likelihood ratio. The features' scaling and the calibration are folded into the layers."""

    def __init__(self, sizes: Sequence[int]) -> None:
        """`sizes` are the features' width, then the hidden layer's if there is one."""
        super().__init__()
        self.sizes = list(sizes)
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise([*sizes, 1]))

    def forward(self, features: Tensor) -> Tensor:
        for i, layer in enumerate(self.layers):
            features = layer(features.relu() if i else features)
        return features[:, 0]

    @torch.no_grad()
    def score(self, features: NDArray[np.float32]) -> Scores:
        return np.asarray(self(torch.tensor(features)), float)


def fit_probe(kind: str, train: Labelled, dev: Labelled, seed: int = 0) -> Probe:
    scaler = StandardScaler().fit(train[0])
    features, held = scaler.transform(train[0]), scaler.transform(dev[0])
    if kind == "logistic":
        model = LogisticRegression(C=0.01, class_weight="balanced", max_iter=500).fit(features, train[1])
        weights, biases, scores = [model.coef_.T], [model.intercept_], model.decision_function(held)
    else:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are fixed
            model = MLPClassifier([HIDDEN], alpha=0.3, max_iter=40, random_state=seed).fit(features, train[1])
        weights, biases = model.coefs_, model.intercepts_
        scores = ((held @ weights[0] + biases[0]).clip(0) @ weights[1] + biases[1])[:, 0]
    scale, shift = fit_line(scores[~dev[1]].astype(float), scores[dev[1]].astype(float))
    weights[0] = weights[0] / scaler.scale_[:, None]
    biases[0] = biases[0] - scaler.mean_ @ weights[0]
    weights[-1], biases[-1] = scale * weights[-1], scale * biases[-1] + shift
    probe = Probe([len(matrix) for matrix in weights])
    for layer, matrix, bias in zip(probe.layers, weights, biases, strict=True):
        layer.load_state_dict({"weight": torch.tensor(matrix.T), "bias": torch.tensor(bias)})
    return probe
