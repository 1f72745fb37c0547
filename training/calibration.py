"""Fits the calibration on dev clips as they are, cut short, and sent through the channels."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus
from tqdm import tqdm

from earwitness import metrics
from earwitness.audio import RATE
from earwitness.channels import SEEN
from training.detector import Detector
from training.evidence import Calibration, pool
from training.store import Item, Store

WHOLE = "clean"
WHOLE_WEIGHT = 3  # against 1 for each other copy of a clip
LEAST_SPEECH = 0.5  # seconds
PRIOR = -2.0  # shrinkage that a doubt keeps where dev says little about it: an eighth of the evidence


def conditions(dev: Store) -> Iterator[Item]:
    """Each clip whole, one or two seconds of it, and through two channels."""
    rng, unlabelled = np.random.default_rng(0), np.zeros(1, np.float32)
    for i, row in enumerate(dev.rows):
        wave = dev.wave(i)
        yield Item(wave, {**row, "condition": WHOLE}, unlabelled)
        start = rng.integers(max(1, len(wave) - 2 * RATE))
        yield Item(wave[start : start + rng.integers(RATE, 2 * RATE)], {**row, "condition": "short"}, unlabelled)
        for name in rng.choice([name for name in SEEN if name != WHOLE], 2, replace=False).tolist():
            yield Item(SEEN[name](wave, rng), {**row, "condition": name}, unlabelled)


def fit_calibration(
    calibration: Calibration, speech: Tensor, measures: Tensor, fake: Tensor, weights: Tensor, caution: float
) -> None:
    """Least Cllr, with both classes weighing the same. `caution` holds the slopes to 1 and the doubts to PRIOR."""
    weights = weights * (speech >= LEAST_SPEECH)
    weights = weights / torch.where(fake, weights[fake].sum(), weights[~fake].sum()).clamp(min=1) / 2
    optimiser = torch.optim.LBFGS(calibration.parameters(), max_iter=300, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        llr = calibration(speech, measures)
        total = weights @ softplus(torch.where(fake, -llr, llr))
        total = total + caution * ((calibration.shrinkage - PRIOR).square().sum() + calibration.slopes.square().sum())
        total.backward()
        return total

    optimiser.step(cost)


def calibrate(detector: Detector, dev: Store, caution: float) -> dict[str, dict[str, float]]:
    """Fits `detector.calibration` on a store of `conditions`, and returns each condition's figures."""
    waves = tqdm(map(dev.wave, range(len(dev))), "calibration", len(dev), mininterval=5)
    speech, measures = (torch.cat(part) for part in zip(*map(pool, detector.read(waves)), strict=True))
    fake, condition = (
        np.array([row["label"] == "fake" for row in dev.rows]),
        np.array([row["condition"] for row in dev.rows]),
    )
    weights = torch.tensor(np.where(condition == WHOLE, WHOLE_WEIGHT, 1.0), dtype=torch.float32)
    fit_calibration(detector.calibration, speech, measures, torch.from_numpy(fake), weights, caution)
    llr = (detector.calibration(speech, measures) * (speech > 0)).detach().double().numpy()
    figures = {}
    for name in dict.fromkeys(condition.tolist()):
        sides = llr[(condition == name) & ~fake], llr[(condition == name) & fake]
        if all(map(len, sides)):
            figures[name] = {
                metric.__name__: metric(*sides) for metric in (metrics.eer, metrics.cllr, metrics.min_cllr)
            }
    return figures
