"""Detection metrics. A score is a natural-log likelihood ratio, and positive means fake.

Each function takes the scores of the real clips, then those of the fakes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import logit

Scores = NDArray[np.float64]

FALSE_ALARM_COST = 1.9  # of calling a real clip fake, against 1 for missing a fake (ASVspoof 5)
# The tandem cost of ASVspoof 2019 and 2021 (Kinnunen et al., 2018 and 2020): priors, and the cost of any false accept.
TARGET, NONTARGET, SPOOF, ACCEPT_COST = 0.95 * 0.99, 0.95 * 0.01, 0.05, 10


def _counts(real: Scores, fake: Scores) -> tuple[Scores, Scores, Scores]:
    """Each distinct score, rising, with how many real clips and fakes have it."""
    values, index = np.unique(np.concatenate([real, fake]), return_inverse=True)
    reals, fakes = (np.bincount(part, minlength=len(values)).astype(float) for part in np.split(index, [len(real)]))
    return values, reals, fakes


def error_curve(real: Scores, fake: Scores) -> tuple[Scores, Scores]:
    """The shares of false alarms and of misses at every threshold. No threshold splits equal scores."""
    _, reals, fakes = _counts(real, fake)
    return 1 - np.r_[0, reals.cumsum()] / len(real), np.r_[0, fakes.cumsum()] / len(fake)


def eer(real: Scores, fake: Scores) -> float:
    alarms, misses = error_curve(real, fake)
    nearest = np.abs(alarms - misses).argmin()
    return float(alarms[nearest] + misses[nearest]) / 2


def auc(real: Scores, fake: Scores) -> float:
    alarms, misses = error_curve(real, fake)
    return float(np.dot(1 - (alarms[1:] + alarms[:-1]) / 2, np.diff(misses)))


def cllr(real: Scores, fake: Scores) -> float:
    return float(np.logaddexp(0, real).mean() + np.logaddexp(0, -fake).mean()) / (2 * math.log(2))


def min_cllr(real: Scores, fake: Scores) -> float:
    """Cllr after the best calibration that keeps the order of the scores."""
    values, reals, fakes = _counts(real, fake)
    share = isotonic_regression(fakes / (reals + fakes), weights=reals + fakes).x
    best = logit(share.clip(0, 1)) - math.log(len(fake) / len(real))
    return cllr(best[values.searchsorted(real)], best[values.searchsorted(fake)])


def min_dcf(real: Scores, fake: Scores) -> float:
    alarms, misses = error_curve(real, fake)
    return float((FALSE_ALARM_COST * alarms + misses).min())


def act_dcf(real: Scores, fake: Scores) -> float:
    threshold = math.log(FALSE_ALARM_COST)
    return float(FALSE_ALARM_COST * (real > threshold).mean() + (fake <= threshold).mean())


@dataclass(frozen=True)
class Verification:
    """A speaker-verification system's errors at its equal-error threshold."""

    miss: float
    false_accept: float
    spoof_accept: float

    @classmethod
    def from_scores(cls, target: Scores, nontarget: Scores, spoof: Scores) -> "Verification":
        """Higher scores mean the claimed speaker."""
        accepts, misses = error_curve(nontarget, target)
        threshold = _counts(nontarget, target)[0][max(int(np.abs(accepts - misses).argmin()) - 1, 0)]
        shares = (target < threshold, nontarget >= threshold, spoof >= threshold)
        return cls(*(float(share.mean()) for share in shares))


def min_tdcf(real: Scores, fake: Scores, asv: Verification, year: int = 2021) -> float:
    """The least normalised tandem cost, in the form of ASVspoof 2019 or 2021. NaN where it is undefined."""
    floor = TARGET * asv.miss + NONTARGET * ACCEPT_COST * asv.false_accept
    alarm_cost, miss_cost = TARGET - floor, SPOOF * ACCEPT_COST * asv.spoof_accept
    alarms, misses = error_curve(real, fake)
    floor *= year != 2019
    default = floor + min(alarm_cost, miss_cost)
    return float(floor + (alarm_cost * alarms + miss_cost * misses).min()) / default if default > 0 else math.nan


def error_at_coverage(real: Scores, fake: Scores, coverages: Sequence[float]) -> list[float]:
    """The share of wrong signs among the most confident clips, with both classes weighing the same.

    A score of 0 is half wrong, and equally confident clips are taken in equal parts.
    """
    weights = np.r_[np.full(len(real), 0.5 / len(real)), np.full(len(fake), 0.5 / len(fake))]
    against = np.r_[real, -fake]
    index = np.unique(-np.abs(against), return_inverse=True)[1]
    covered, wrong = (np.r_[0, np.bincount(index, w).cumsum()] for w in (weights, weights * (np.sign(against) + 1) / 2))
    return [float(np.interp(coverage, covered, wrong)) / coverage for coverage in coverages]


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share of independent trials."""
    z = 1.96
    middle, half = count + z * z / 2, z * math.sqrt(count * (total - count) / total + z * z / 4)
    return max(0, (middle - half) / (total + z * z)), min(1, (middle + half) / (total + z * z))


def bootstrap(
    statistic: Callable[[NDArray[np.intp]], Sequence[float]], clusters: Sequence[str], draws: int, seed: int = 0
) -> Scores:
    """95% intervals, [values, 2], of what `statistic` makes of row numbers, drawing whole clusters of rows."""
    index = np.unique(clusters, return_inverse=True)[1]
    rows, count, rng = np.arange(len(index)), index.max() + 1, np.random.default_rng(seed)
    times = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(draws))
    values = np.array([statistic(rows.repeat(drawn[index])) for drawn in times])
    usable = (column[np.isfinite(column)] for column in values.T)
    return np.array([np.quantile(column, [0.025, 0.975]) if len(column) else [np.nan] * 2 for column in usable])
