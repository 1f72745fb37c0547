"""The accent study's tables and plot, from its result file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from earwitness import metrics
from earwitness.metrics import Scores
from earwitness.tables import Table
from studies.accents import ARMS, CELLS, SCORES, AccentRecipe, passes
from studies.figures import contrasts, eer_of, eers_by_seed, read_scores, sides, with_interval, with_range
from studies.report import Sections, panels, save_plot

NAMES = {"A": "matched, clean", "B": "matched, G.711", "C": "shifted, clean", "D": "shifted, G.711"}


def effects(eers: Scores) -> Scores:
    """From [cells, seeds]: the accent's effect, the codec's and their interaction, for each seed and then averaged."""
    a, b, c, d = eers
    each = np.stack([(c + d - a - b) / 2, (b + d - a - c) / 2, (d - b) - (c - a)], 1)
    return np.concatenate([each, each.mean(0, keepdims=True)])


def _cells(plain: pd.DataFrame, passed: list[str]) -> Table:
    table = [["Detector", *(f"{cell}: {name}" for cell, name in NAMES.items()), "Instrument check"]]
    for name, own in plain.groupby("detector", sort=False):
        cells = [with_range(eers_by_seed(part)) for _, part in own.groupby("cell")]
        table.append([str(name), *cells, "passed"] if name in passed else [str(name), cells[0], *"–––", "failed"])
    return table


def _effects(plain: pd.DataFrame) -> Table:
    table = [["Detector", "Seed", "Accent", "Codec", "Interaction"]]
    for name, own in plain.groupby("detector", sort=False):
        figures = contrasts(own, ["cell", "seed"], effects).reshape(-1, 3, 3)
        for seed, three in zip([*sorted(own.seed.unique()), "mean"], figures, strict=True):
            table.append([str(name), str(seed), *(with_interval(figure, "+") for figure in three)])
    return table


def _orders(plain: pd.DataFrame, verifier: metrics.Verification) -> Table:
    """Each metric's mean over seeds, and the metrics that rank the detectors otherwise than EER does."""
    tandem = partial(metrics.min_tdcf, asv=verifier)
    costs: dict[str, Callable[..., float]] = {"EER": metrics.eer, "AUC": metrics.auc, "min t-DCF": tandem}
    table = [["Cell", "Detector", *costs, "Ranked otherwise than by EER"]]
    for cell, own in plain.groupby("cell"):
        each = own.groupby(["detector", "seed"], sort=False).apply(
            lambda rows: pd.Series({name: cost(*sides(rows)) for name, cost in costs.items()})
        )
        means = each.groupby("detector", sort=False).mean()
        ranks = (means * [1, -1, 1]).rank()
        for name, values in means.iterrows():
            others = [metric for metric in costs if ranks[metric][name] != ranks["EER"][name]]
            table.append([str(cell), str(name), *(f"{value:.3f}" for value in values), ", ".join(others) or "–"])
    return table


def _intervention(rows: pd.DataFrame, threshold: float) -> Table:
    table = [
        ["Detector", "Training", "EER % in cell C, by seed", "Gain over plain", f"{100 * threshold:g} points or more"]
    ]
    for name, own in rows[rows.cell == "C"].groupby("detector", sort=False):
        if own.arm.nunique() == 1:
            continue
        ordered = own.assign(arm=own.arm.map(list(ARMS).index))
        gains = contrasts(ordered, ["arm", "seed"], lambda eers: (eers[0] - eers).mean(1))
        for arm, gain in zip(ARMS, gains, strict=True):
            seeds = ", ".join(f"{100 * eer:.1f}" for eer in eers_by_seed(own[own.arm == arm]))
            verdict = (
                ["–", "–"] if arm == "plain" else [with_interval(gain, "+"), "yes" if gain[0] >= threshold else "no"]
            )
            table.append([str(name), arm, seeds, *verdict])
    return table


def _plot(plain: pd.DataFrame, path: Path) -> None:
    """Parallel lines mean that the two harms add up."""
    figure, row = panels(plain.detector.nunique())
    for axes, (name, own) in zip(row, plain.groupby("detector", sort=False), strict=True):
        eers = 100 * own.groupby(["cell", "seed"]).apply(eer_of).to_numpy().reshape(2, len(CELLS) // 2, -1)
        for accent, pair in zip(("matched accent", "shifted accent"), eers, strict=True):
            axes.plot(["clean", "G.711"], pair.mean(1), "o-", label=accent)
            axes.fill_between(["clean", "G.711"], pair.min(1), pair.max(1), alpha=0.2)
        axes.set(title=name, xlim=(-0.2, 1.2))
    row[0].set(ylabel="EER (%), with its range over seeds", ylim=(0, None))
    save_plot(figure, path)


def report(folder: Path, recipe: AccentRecipe) -> Sections:
    rows = read_scores(folder / SCORES)
    plain = rows[rows.arm == "plain"]
    passed = [str(name) for name, own in plain.groupby("detector") if passes(own, recipe)]
    yield "EER % by cell, and its range over seeds", _cells(plain, passed)
    if passed:
        plain = plain[plain.detector.isin(passed)]
        _plot(plain, folder / "cells.png")
        yield "Effects on EER, in points", _effects(plain)
        yield "By metric", _orders(plain, metrics.Verification(**recipe.verification))
        yield "Accent-aware training", _intervention(rows, recipe.gain)
