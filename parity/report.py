"""Comparisons by length group: as JSON, as a table and as JUnit."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from earwitness import metrics, tables
from earwitness.terminal import plain
from parity.clips import GROUPS, group_of
from parity.sides import SIDES, Comparison

Report = dict[str, Any]


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _failure(comparison: Comparison) -> str:
    said = (
        f"{name} {side.get('error') or side['verdict']} {side.get('llr') or 0:+.4f}"
        for name, side in comparison.sides.items()
    )
    segments = f"segments differ by {comparison.gap('segments'):.4f}"
    return plain(f"{comparison.path}: first diverges at {comparison.stage}: {', '.join(said)}; {segments}")


def _group(members: Sequence[Comparison], labels: Mapping[Path, bool], allow_empty: bool) -> Report:
    failures = [_failure(member) for member in members if member.stage]
    if not members:
        return {"clips": 0, "failures": [] if allow_empty else ["no clip has this length, so nothing was checked"]}
    gaps = [member.gap("clip") for member in members]
    eers = {}
    for side in SIDES:
        classes = [
            [m.sides[side].get("llr") or 0 for m in members if labels.get(m.path) is fake] for fake in (False, True)
        ]
        eers[side] = metrics.eer(np.array(classes[0]), np.array(classes[1])) if all(classes) else None
    return {
        "clips": len(members),
        "mean_difference": _finite(float(np.mean(gaps))),
        "largest_difference": _finite(max(gaps)),
        "largest_segment_difference": _finite(max(member.gap("segments") for member in members)),
        "verdict_agreement": sum(member.same_verdict() for member in members) / len(members),
        "eer": eers,
        "failures": failures,
    }


def summarise(comparisons: Sequence[Comparison], labels: Mapping[Path, bool], allow_empty: bool = False) -> Report:
    """A file that no side can read is listed and left out."""
    members: dict[str, list[Comparison]] = {name: [] for name in GROUPS}
    for comparison in comparisons:
        if not comparison.unreadable:
            members[group_of(max(side.get("duration", 0) for side in comparison.sides.values()))].append(comparison)
    allow_empty = allow_empty and any(members.values())
    groups = {name: _group(clips, labels, allow_empty) for name, clips in members.items()}
    return {
        "passed": not any(group["failures"] for group in groups.values()),
        "groups": groups,
        "unreadable": [str(comparison.path) for comparison in comparisons if comparison.unreadable],
    }


def as_text(report: Report) -> str:
    def shown(value: float | None, form: str) -> str:
        return "–" if value is None else format(value, form)

    table = [["Length", "Clips", "Mean difference", "Largest", "Largest in a segment", "Same verdict"]]
    table[0] += [f"EER {side}" for side in SIDES]
    for name, group in report["groups"].items():
        gaps = (shown(group.get(f"{key}_difference"), ".6f") for key in ("mean", "largest", "largest_segment"))
        shares = (group.get("verdict_agreement"), *map(group.get("eer", {}).get, SIDES))
        table.append([name, str(group["clips"]), *gaps, *(shown(share, ".1%") for share in shares)])
    notes = [f"{name}: {failure}" for name, group in report["groups"].items() for failure in group["failures"]]
    notes += [f"{plain(path)}: no side can read it" for path in report["unreadable"]]
    return "\n".join([tables.as_text(table), "", *notes, "Parity holds." if report["passed"] else "Parity fails."])


def as_junit(report: Report) -> str:
    failed = sum(bool(group["failures"]) for group in report["groups"].values())
    suite = ElementTree.Element("testsuite", name="parity", tests=str(len(GROUPS)), failures=str(failed))
    for name, group in report["groups"].items():
        case = ElementTree.SubElement(suite, "testcase", classname="parity", name=name)
        if group["failures"]:
            ElementTree.SubElement(case, "failure", message=group["failures"][0]).text = "\n".join(group["failures"])
        elif not group["clips"]:
            ElementTree.SubElement(case, "skipped")
    return ElementTree.tostring(suite, encoding="unicode")
