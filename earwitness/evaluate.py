"""The `evaluate` command."""

import gzip
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earwitness import saving, tables
from earwitness.detector import Detector
from earwitness.errors import InputError
from earwitness.manifest import read_manifest
from earwitness.metrics import Verification
from earwitness.trials import Trials, check_clips

KINDS = ("target", "nontarget", "spoof")


def read_verification(path: Path) -> Verification:
    """ASVspoof's score files, plain or gzipped: each line ends in a kind of trial and its score."""
    scores = defaultdict(list)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if cells := line.lower().split():
                try:
                    if cells[-2] not in KINDS or not math.isfinite(score := float(cells[-1])):
                        raise ValueError(line)
                except (ValueError, IndexError) as error:
                    raise InputError(
                        f"{path}, line {number}: expected target, nontarget or spoof, then a score"
                    ) from error
                scores[cells[-2]].append(score)
    if missing := [kind for kind in KINDS if kind not in scores]:
        raise InputError(f"{path}: no {missing[0]} trials")
    return Verification.from_scores(*(np.array(scores[kind]) for kind in KINDS))


def _tables(report: dict[str, Any]) -> list[tables.Table]:
    errors = [[f"{row['coverage']:.0%}", f"{row['error']:.1%}"] for row in report["coverage"]]
    coverage = [[["Most confident clips", "Error"], *errors]] if errors else []
    return [tables.by_figure(report), *coverage, *(tables.by_group(*item) for item in report["by"].items())]


def evaluate(
    manifest: Path,
    model: str,
    channel: str,
    by: Sequence[str],
    cluster: str | None,
    asv_scores: Path | None,
    as_json: bool,
    html: Path | None,
) -> int:
    clips = read_manifest(manifest)
    by, clusters = [column.lower() for column in by], [cluster.lower()] if cluster else ["source", "speaker"]
    known = sorted({column for clip in clips for column in clip.columns})
    if unknown := [column for column in by + clusters * bool(cluster) if column not in known]:
        raise InputError(f"{manifest}: no column “{unknown[0]}”; its further columns are: {', '.join(known) or 'none'}")
    if html:
        saving.check_target(html, [manifest, asv_scores or manifest, *(clip.path for clip in clips)])
    asv = read_verification(asv_scores) if asv_scores else None
    detector = Detector(model, threads=1)
    trials = Trials.of(clips, check_clips(detector, clips, channel))
    if (trials.verdict == "error").all():
        raise InputError(f"{manifest}: none of its clips can be read; paths are relative to the manifest")

    def groups(column: str) -> dict[str, Any]:
        return {value: group.figures(clusters, asv) for value, group in trials.groups(column).items()}

    report = {"model": detector.settings["name"], "channel": channel, **trials.figures(clusters, asv)}
    report |= {"coverage": trials.coverage(), "by": {column: groups(column) for column in by}}
    caption = (
        f"Model {report['model']}, channel {channel}: {len(clips)} clips, {report['unreadable']} unreadable. "
        f"A clip with no score counts as 0. Intervals resample by {report['cluster']}."
    )
    print(json.dumps(report) if as_json else "\n\n".join([caption, *map(tables.as_text, _tables(report))]))
    if html:
        from earwitness.plots import evaluation_page

        saving.write_whole(html, evaluation_page(caption, _tables(report), trials))
    return int(report["unreadable"] > 0)
