"""Labelled clips with the detector's answers, and the figures that they give."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earwitness import metrics
from earwitness.audio import RATE, load
from earwitness.batch import in_order
from earwitness.channels import CHANNELS
from earwitness.detector import Detector
from earwitness.errors import AudioError, InputError
from earwitness.manifest import Clip
from earwitness.result import Result
from earwitness.terminal import plain

VERDICTS = ("human", "uncertain", "ai", "no_speech")
METRICS = (metrics.eer, metrics.auc, metrics.cllr, metrics.min_cllr, metrics.min_dcf, metrics.act_dcf)
COVERAGES = [step / 10 for step in range(1, 11)]
DRAWS = 500
CLUSTERS = ("source", "speaker")  # columns, the coarsest first
FEWEST_CLUSTERS = 5  # with fewer, the next finer kind of cluster is resampled
LONGEST_THROUGH_CHANNEL = 600  # seconds; a channel holds the whole clip in memory


def check_clips(detector: Detector, clips: Sequence[Clip], channel: str = "clean") -> list[Result]:
    """Each clip's result after `channel`. Clips that cannot be read are named on standard error."""
    if channel not in CHANNELS:
        raise InputError(f"no channel is named “{channel}”; choose from {', '.join(CHANNELS)}")

    def work(i: int) -> Result:
        if channel == "clean":
            return detector.check(clips[i].path)
        try:
            wave = load(clips[i].path, LONGEST_THROUGH_CHANNEL)
        except AudioError as error:
            too_long = f"longer than the {LONGEST_THROUGH_CHANNEL} s that a channel takes"
            return Result(
                None, error=too_long if error.cause == "too_long" else detector.settings["errors"][error.cause]
            )
        too_short = len(wave) < RATE // 10 or not wave.any()
        return detector.check(wave if too_short else CHANNELS[channel](wave, np.random.default_rng(i)))

    results = list(in_order(work, len(clips)))
    for clip, result in zip(clips, results, strict=True):
        if result.error:
            print(f"{plain(str(clip.path))}: {result.error}", file=sys.stderr)
    return results


def clusters_of(clips: Sequence[Clip], columns: Sequence[str] = CLUSTERS) -> tuple[str, list[str]]:
    """The first of `columns` with enough values, and each clip's cluster. A clip with no value is its own."""
    for column in columns:
        names = [f"value {clip[column]}" if clip[column] else f"clip {i}" for i, clip in enumerate(clips)]
        if any(clip[column] for clip in clips) and len(set(names)) >= FEWEST_CLUSTERS:
            return column, names
    return "clip", [f"clip {i}" for i in range(len(clips))]


@dataclass(frozen=True)
class Trials:
    """A clip with no score, readable or not, has `llr` 0."""

    clips: Sequence[Clip]
    llr: metrics.Scores
    verdict: NDArray[np.str_]  # one of VERDICTS, or `error`

    @classmethod
    def of(cls, clips: Sequence[Clip], results: Sequence[Result]) -> "Trials":
        return cls(clips, np.array([r.llr or 0.0 for r in results]), np.array([r.verdict or "error" for r in results]))

    @property
    def fake(self) -> NDArray[np.bool_]:
        return np.array([clip.fake for clip in self.clips], bool)

    def column(self, name: str) -> NDArray[np.str_]:
        return np.array([clip[name] for clip in self.clips])

    def where(self, chosen: NDArray[np.bool_]) -> "Trials":
        return Trials([self.clips[i] for i in np.flatnonzero(chosen).tolist()], self.llr[chosen], self.verdict[chosen])

    def group(self, column: str, value: str) -> "Trials":
        """The clips with that value. Fakes alone, such as one generator's, are set against all the real clips."""
        chosen = self.column(column) == value
        return self.where(chosen | ~self.fake if self.fake[chosen].all() else chosen)

    def groups(self, column: str) -> dict[str, "Trials"]:
        return {value: self.group(column, value) for value in sorted(set(self.column(column).tolist()))}

    def figures(self, cluster: Sequence[str] = CLUSTERS, asv: metrics.Verification | None = None) -> dict[str, Any]:
        """Every figure, with its 95% interval under `intervals`. One that needs a missing class is None."""
        fake, classes = self.fake, {"real": ~self.fake, "fake": self.fake}
        given = {f"{label}_{v}": (members, self.verdict == v) for label, members in classes.items() for v in VERDICTS}
        names = [metric.__name__ for metric in METRICS] + ["min_tdcf", "min_tdcf_2019"] * bool(asv)

        def measure(rows: NDArray[np.intp]) -> list[float]:
            sides = self.llr[rows][~fake[rows]], self.llr[rows][fake[rows]]
            values = [math.nan] * len(names)
            if all(map(len, sides)):
                values = [metric(*sides) for metric in METRICS]
                values += [metrics.min_tdcf(*sides, asv, year) for year in (2021, 2019)] if asv else []
            shares = (got[rows][members[rows]] for members, got in given.values())
            return values + [share.mean() if len(share) else math.nan for share in shares]

        column, clusters = clusters_of(self.clips, cluster)
        values = dict(zip([*names, *given], measure(np.arange(len(fake))), strict=True))
        intervals = dict(zip(values, metrics.bootstrap(measure, clusters, DRAWS).tolist(), strict=True))
        for name, (members, got) in given.items():
            if members.any():  # resampling finds no spread in a count of zero, so never go below Wilson's
                low, high = metrics.wilson(int(got[members].sum()), int(members.sum()))
                intervals[name] = [min(low, intervals[name][0]), max(high, intervals[name][1])]
        return {
            "clips": len(fake),
            **{label: int(members.sum()) for label, members in classes.items()},
            "unreadable": int((self.verdict == "error").sum()),
            **{name: float(value) if math.isfinite(value) else None for name, value in values.items()},
            "cluster": column,
            "intervals": {name: pair for name, pair in intervals.items() if math.isfinite(values[name] + sum(pair))},
        }

    def coverage(self) -> list[dict[str, float]]:
        if self.fake.all() or not self.fake.any():
            return []
        errors = metrics.error_at_coverage(self.llr[~self.fake], self.llr[self.fake], COVERAGES)
        return [{"coverage": share, "error": error} for share, error in zip(COVERAGES, errors, strict=True)]

    def counts(self) -> dict[str, dict[str, int]]:
        """Of 1,000 clips of each class, how many get each verdict: what the page leads with."""
        classes = {"real": self.verdict[~self.fake], "fake": self.verdict[self.fake]}
        return {v: {label: round(1000 * (got == v).mean()) for label, got in classes.items()} for v in VERDICTS}
