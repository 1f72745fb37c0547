"""The channel study's tables and plots, from its result files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from earwitness import metrics
from earwitness.tables import Table
from studies.bench import SHIPPED
from studies.channels import AUGMENTED, PADDING, SCORES
from studies.figures import contrasts, eer_of, eers_by_seed, read_scores, sides, with_interval, with_range
from studies.report import Sections, panels, save_plot

LENGTHS = {"under 2 s": (0, 2), "2-3 s": (2, 3), "3-4 s": (3, 4), "4 s": (4, np.inf)}
COVERAGES = np.linspace(0.1, 1, 19)


def _grid(rows: pd.DataFrame, column: str, cell: Callable[[pd.DataFrame], str]) -> Table:
    """One line for each value of `column`, and one cell for each condition."""
    lines = (
        [str(name), *(cell(part) for _, part in own.groupby("condition", sort=False))]
        for name, own in rows.groupby(column, sort=False)
    )
    return [[column.title(), *rows.condition.unique()], *lines]


def _costs(rows: pd.DataFrame) -> str:
    costs = [[cost(*sides(own)) for cost in (metrics.cllr, metrics.min_cllr)] for _, own in rows.groupby("seed")]
    return "{:.2f} / {:.2f}".format(*np.mean(costs, 0))


def _comparison(rows: pd.DataFrame) -> Table:
    """The rival is chosen on the test clips themselves, which favours it."""
    table = [["Condition", "Rival", "Rival's EER %", "Ours %", "Ours less the rival's", "Ours less half the rival's"]]
    for condition, own in rows.groupby("condition", sort=False):
        ours, others = own[own.detector == SHIPPED].assign(seed=-1), own[own.detector != SHIPPED]
        name, rival = min(others.groupby("detector"), key=lambda pair: np.mean(eers_by_seed(pair[1])))

        def combine(eers: metrics.Scores) -> metrics.Scores:
            theirs = eers[1:].mean()
            return np.array([theirs, eers[0], eers[0] - theirs, eers[0] - theirs / 2])

        figures = contrasts(pd.concat([ours, rival]), ["seed"], combine)
        table.append([condition, name, *map(with_interval, figures, ["", "", "+", "+"])])
    return table


def _attacks(rows: pd.DataFrame) -> Table:
    """Each attack's fakes against all the real clips, hardest first."""
    fakes, real = rows[rows.fake], rows[~rows.fake]
    order = {name: eer_of(pd.concat([own, real])) for name, own in fakes.groupby("attack")}
    against = (pd.concat([fakes[fakes.attack == name], real]).assign(attack=name) for name in order)
    ranked = pd.concat(sorted(against, key=lambda own: -order[own.attack.iloc[0]]))
    return _grid(ranked, "attack", lambda own: f"{100 * np.mean(eers_by_seed(own)):.1f}")


def _padding(rows: pd.DataFrame) -> Table:
    table = [["Features", "Length", "Clips", "Mean shift in llr", "Signs flipped %"]]
    for features, own in rows.groupby("features", sort=False):
        for length, (least, limit) in LENGTHS.items():
            if len(part := own[own.seconds.between(least, limit, "left")]):
                shift, flipped = (part.padded - part.alone).abs().mean(), (part.padded * part.alone < 0).mean()
                table.append([str(features), length, str(len(part)), f"{shift:.2f}", f"{100 * flipped:.1f}"])
    return table


def _plot_layers(rows: pd.DataFrame, path: Path) -> None:
    eers = 100 * rows.groupby(["condition", "features", "probe", "seed"], sort=False).apply(eer_of).rename("eer")
    table = eers.reset_index().query("probe != 'logistic'")
    table[["backbone", "layer"]] = table.features.str.extract(r"(.*) layer (\d+)$")
    figure, row = panels(table.condition.nunique())
    for axes, (condition, own) in zip(row, table.groupby("condition", sort=False), strict=True):
        for backbone, part in own.groupby("backbone"):
            spread = part.groupby(part.layer.astype(int)).eer.agg(["mean", "min", "max"])
            axes.plot(spread["mean"], "o-", label=backbone)
            axes.fill_between(spread.index, spread["min"], spread["max"], alpha=0.2)
            axes.set_xticks(spread.index)
        for name, style in (("MFCC", ":"), (SHIPPED, "-")):
            axes.axhline(own[own.features == name].eer.mean(), color="black", linestyle=style, label=name)
        axes.set(title=condition, xlabel="Layer")
    row[0].set(ylabel="EER with the MLP (%)", ylim=(0, None))
    save_plot(figure, path)


def _plot_coverage(rows: pd.DataFrame, path: Path) -> None:
    figure, row = panels(rows.condition.nunique())
    for axes, (condition, own) in zip(row, rows.groupby("condition", sort=False), strict=True):
        for name, part in own.groupby("detector", sort=False):
            errors = [metrics.error_at_coverage(*sides(one), list(COVERAGES)) for _, one in part.groupby("seed")]
            axes.plot(100 * COVERAGES, 100 * np.mean(errors, 0), label=name, color="black" if name == SHIPPED else None)
        axes.set(title=condition, xlabel="Most confident clips answered (%)")
    row[0].set(ylabel="Error (%)", ylim=(0, None))
    save_plot(figure, path, 3)


def report(folder: Path) -> Sections:
    rows = read_scores(folder / SCORES)
    rows["detector"] = rows.features.where(rows.features == SHIPPED, rows.features + ", " + rows.probe)
    again, ours = rows.features.str.endswith(AUGMENTED), rows.features == SHIPPED
    chosen = [name.replace(AUGMENTED, "") for name in rows[again].detector.unique()]
    _plot_layers(rows, folder / "layers.png")
    _plot_coverage(rows[rows.detector.isin(chosen) | again | ours], folder / "coverage.png")
    yield "EER %, and its range over seeds", _grid(rows, "detector", lambda own: with_range(eers_by_seed(own)))
    yield "Against each condition's best frozen detector", _comparison(rows[~again])
    yield "Against the best of those fitted on our data", _comparison(rows[again | ours])
    yield "Cllr / minCllr", _grid(rows, "detector", _costs)
    yield "Padded batches against clips alone", _padding(pd.read_csv(folder / PADDING))
    for name in (*chosen, SHIPPED):
        yield f"EER % by attack: {name}", _attacks(rows[rows.detector == name])
