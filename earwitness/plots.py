"""An evaluation as one self-contained HTML page, with DET, reliability and coverage plots."""

import html
import io
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit, ndtri

from earwitness import metrics
from earwitness.metrics import Scores
from earwitness.tables import Table
from earwitness.trials import Trials

DET_TICKS = np.array([0.1, 1, 5, 20, 50, 80])  # percent
STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem;color:#1b2430}
svg{width:22rem;max-width:100%;height:auto}table{border-collapse:collapse;margin:1.5rem 0;display:block;overflow:auto}
td,th{padding:.2rem .7rem;border-bottom:1px solid #d8dde3;text-align:left;font-variant-numeric:tabular-nums}"""


def _det(axes: Axes, real: Scores, fake: Scores) -> None:
    axes.plot(*(ndtri(shares.clip(5e-4, 1 - 5e-4)) for shares in metrics.error_curve(real, fake)))
    ticks, labels = ndtri(DET_TICKS / 100), [f"{tick:g}" for tick in DET_TICKS]
    axes.plot(ticks, ticks, ":", color="grey")
    axes.set(
        xticks=ticks, yticks=ticks, xticklabels=labels, yticklabels=labels, xlim=ticks[[0, -1]], ylim=ticks[[0, -1]]
    )
    axes.set(title="DET", xlabel="Real clips called fake (%)", ylabel="Fakes missed (%)")


def _reliability(axes: Axes, real: Scores, fake: Scores) -> None:
    """Both classes weigh the same, since the probability is stated at even odds."""
    stated = expit(np.r_[real, fake])
    weights = np.r_[np.full(len(real), 1 / len(real)), np.full(len(fake), 1 / len(fake))]
    bins = np.digitize(stated, [0.05, 0.2, 0.4, 0.6, 0.8, 0.95])
    total, claimed, found = (np.bincount(bins, weights * x) for x in (1, stated, np.arange(len(stated)) >= len(real)))
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(claimed[total > 0] / total[total > 0], found[total > 0] / total[total > 0], "o-")
    axes.set(title="Reliability", xlabel="Stated probability of AI", ylabel="Share that were fake")


def _coverage(axes: Axes, real: Scores, fake: Scores) -> None:
    shares = np.linspace(0.05, 1, 40)
    axes.plot(100 * shares, 100 * np.array(metrics.error_at_coverage(real, fake, list(shares))))
    axes.set(title="Error against coverage", xlabel="Most confident clips answered (%)", ylabel="Error (%)")
    axes.set_ylim(bottom=0)


def _svg(draw: Callable[[Axes, Scores, Scores], None], real: Scores, fake: Scores) -> str:
    figure, text = Figure((4, 4), layout="constrained"), io.StringIO()
    axes = figure.subplots()
    axes.grid(alpha=0.3)
    draw(axes, real, fake)
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def _table(table: Table) -> str:
    rows = ("".join(f"<{'td' if i else 'th'}>{html.escape(text)}" for text in row) for i, row in enumerate(table))
    return f"<table><tr>{'<tr>'.join(rows)}</table>"


def evaluation_page(caption: str, tables: Sequence[Table], trials: Trials) -> str:
    sides = trials.llr[~trials.fake], trials.llr[trials.fake]
    plots = [_svg(draw, *sides) for draw in (_det, _reliability, _coverage) if all(map(len, sides))]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Earwitness evaluation</title>'
        f"<style>{STYLE}</style><h1>Earwitness evaluation</h1><p>{html.escape(caption)}</p>"
        f"{''.join(plots)}{''.join(map(_table, tables))}</html>"
    )
