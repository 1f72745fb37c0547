"""The sound study's tables and plot, from its result file."""

from pathlib import Path

import numpy as np
import pandas as pd

from earwitness import metrics
from earwitness.tables import Table
from studies.bench import SHIPPED
from studies.figures import contrasts, eers_by_seed, read_scores, sides, with_interval, with_range
from studies.report import Sections, panels, save_plot
from studies.sound import SCORES


def _track(rows: pd.DataFrame, subsets: bool) -> Table:
    """The first system is the one that the others are compared with."""
    first = rows[rows.system == rows.system.iloc[0]]
    titles = ["Seen generators", "Unseen generators", "Matched"] * subsets
    table = [["System", "EER %", *titles, "Cllr", "EER less the first row's"]]
    for name, own in rows.groupby("system", sort=False):
        parts = [own, *([own[~own.unseen], own[own.unseen | ~own.fake], own[own.matched]] if subsets else [])]
        cells = [with_range(eers_by_seed(part)) if part.fake.nunique() == 2 else "–" for part in parts]
        cllr = np.mean([metrics.cllr(*sides(one)) for _, one in own.groupby("seed")])
        pair, count = pd.concat([first.assign(seed=-1 - first.seed), own]), first.seed.nunique()
        (change,) = contrasts(pair, ["seed"], lambda eers, n=count: eers[n:].mean() - eers[:n].mean())  # type: ignore[misc]
        table.append([str(name), *cells, f"{cllr:.2f}", with_interval(change, "+") if len(table) > 1 else "–"])
    return table


def _plot(rows: pd.DataFrame, path: Path) -> None:
    figure, (axes,) = panels(1, 1 + 0.3 * rows.system.nunique())
    for name, own in rows.groupby("system", sort=False):
        eers = 100 * np.array(eers_by_seed(own))
        axes.barh(name, eers.mean(), color="grey" if name == SHIPPED else f"C{own.track.iloc[0] - 1}", alpha=0.5)
        axes.plot(eers, [name] * len(eers), "k.")
    axes.invert_yaxis()
    axes.set(xlabel="EER (%): each seed, and their mean")
    save_plot(figure, path)


def report(folder: Path) -> Sections:
    rows = read_scores(folder / SCORES).sort_values("track", kind="stable")
    _plot(rows, folder / "systems.png")
    for track, own in rows.groupby("track"):
        yield "Track 1" if track == 1 else "Track 2: the black box", _track(own, track == 1)
