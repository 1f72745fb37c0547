"""Figures from a study's result file: rows with `fake`, `llr` and `cluster`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from earwitness import metrics
from earwitness.metrics import Scores

DRAWS = 1000


def read_scores(path: Path) -> pd.DataFrame:
    """Names stay text, whatever they look like."""
    return pd.read_csv(path, dtype={"cluster": str, "attack": str}, keep_default_na=False)


def sides(rows: pd.DataFrame) -> tuple[Scores, Scores]:
    llr, fake = rows["llr"].to_numpy(), rows["fake"].to_numpy()
    return llr[~fake], llr[fake]


def eer_of(rows: pd.DataFrame) -> float:
    return metrics.eer(*sides(rows))


def eers_by_seed(rows: pd.DataFrame) -> list[float]:
    return [eer_of(own) for _, own in rows.groupby("seed")]


def contrasts(rows: pd.DataFrame, by: Sequence[str], combine: Callable[[Scores], Scores], draws: int = DRAWS) -> Scores:
    """[values, 3]: what `combine` makes of the groups' EERs, and its 95% interval over whole clusters.

    The EERs come with one axis for each column of `by`, in sorted order. Groups that share clusters are paired.
    """
    axes = [np.unique(rows[column], return_inverse=True) for column in by]
    shape = [len(values) for values, _ in axes]
    group = np.ravel_multi_index([index for _, index in axes], shape)
    llr, side = rows["llr"].to_numpy(), 2 * group + rows["fake"].to_numpy()

    def measure(chosen: NDArray[np.intp]) -> list[float]:
        ends = np.bincount(side[chosen], minlength=2 * np.prod(shape)).cumsum()
        parts = np.split(llr[chosen[side[chosen].argsort()]], ends[:-1])
        eers = [
            metrics.eer(*pair) if all(map(len, pair)) else np.nan for pair in zip(parts[::2], parts[1::2], strict=True)
        ]
        return list(np.ravel(combine(np.reshape(eers, shape))))

    return np.column_stack([measure(np.arange(len(rows))), metrics.bootstrap(measure, rows["cluster"].tolist(), draws)])


def with_interval(figure: Sequence[float] | Scores, sign: str = "") -> str:
    """In points."""
    value, low, high = (f"{100 * x:{sign}.1f}" for x in figure)
    return f"{value} ({low} to {high})"


def with_range(values: Sequence[float]) -> str:
    """The mean over seeds in percent, and their range if there are several."""
    mean = f"{100 * np.mean(values):.1f}"
    return f"{mean} [{100 * min(values):.1f}–{100 * max(values):.1f}]" if len(values) > 1 else mean
