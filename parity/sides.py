"""Scores the same files in PyTorch, onnxruntime and the browser, and finds where they part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import torch
from playwright.sync_api import Page

import earwitness
from earwitness.audio import RATE, load_channels
from earwitness.model import Model
from export.graph import constants_of
from parity.browser import check_in_page, decode_in_page
from training.detector import Detector
from training.evidence import VERDICTS, answer

SIDES = ("pytorch", "onnxruntime", "browser")
STRICT, LOOSE = 0.002, 0.05  # in log-likelihood ratio: for 16 kHz WAV, and for what has been decoded or resampled
SAME_SAMPLES = 1e-3  # of the waveform's root mean square

Scored = dict[str, Any]  # a result, as JSON


@dataclass
class Comparison:
    path: Path
    sides: dict[str, Scored]
    tolerance: float
    stage: str | None = None  # the first that diverges: decode, resample or graph

    @property
    def unreadable(self) -> bool:
        return all("error" in side for side in self.sides.values())

    def same_verdict(self, sides: Sequence[str] = SIDES) -> bool:
        return len({self.sides[side].get("verdict") for side in sides}) == 1

    def gap(self, part: str, sides: Sequence[str] = SIDES) -> float:
        """The largest difference between two sides in the `clip`'s score or in any of its `segments`."""
        numbers = [_numbers(self.sides[side], part) for side in sides]
        if len(set(map(len, numbers))) > 1:
            return math.inf
        gaps = [np.abs(np.subtract(a, b)).max(initial=0) for a, b in combinations(numbers, 2)]
        return float(np.nan_to_num(np.max(gaps), nan=math.inf, posinf=math.inf))

    def agrees(self, sides: Sequence[str] = SIDES) -> bool:
        return self.same_verdict(sides) and max(self.gap("clip", sides), self.gap("segments", sides)) <= self.tolerance


def _numbers(scored: Scored, part: str) -> list[float]:
    if part == "clip":  # the evidence too, since the cap on `llr` would hide a difference
        return [scored.get("llr") or 0, scored.get("evidence") or 0]
    return [segment["llr"] for segment in scored.get("segments", [])]


def _in_pytorch(reference: Detector, model: Model, results: Sequence[Scored]) -> list[Scored]:
    readable = [result for result in results if "error" not in result]
    rows = iter(reference.read(load_channels(r["path"])[(r["channel"] or 1) - 1].copy() for r in readable))
    constants = constants_of(model.settings["constants"])

    @torch.no_grad()
    def score() -> Scored:
        given = answer(next(rows), reference.calibration, constants)
        scores = {"llr": given.llr.item(), "evidence": given.evidence.item()} if given.verdict else {}
        return {
            "verdict": VERDICTS[given.verdict],
            **scores,
            "segments": [{"llr": x} for x in given.segments[:, 2].tolist()],
        }

    return [result if "error" in result else score() for result in results]


def _first_stage(comparison: Comparison, page: Page) -> str:
    if any("error" in side for side in comparison.sides.values()):
        return "decode"
    if not comparison.agrees(("onnxruntime", "browser")):
        for stage, native in (("decode", True), ("resample", False)):
            ours, theirs = load_channels(comparison.path, native=native), decode_in_page(page, comparison.path, native)
            if ours.shape != theirs.shape or np.linalg.norm(ours - theirs) > SAME_SAMPLES * np.linalg.norm(ours):
                return stage
    return "graph"


def compare(
    paths: Sequence[Path], model: Model, reference: Detector, page: Page, tolerance: float | None = None
) -> list[Comparison]:
    """`page` is open on the model's site."""
    detector = earwitness.Detector(model.folder)
    python = [detector.check(path).to_dict() for path in paths]
    comparisons = []
    for path, *sides in zip(
        paths, _in_pytorch(reference, model, python), python, check_in_page(page, paths), strict=True
    ):
        untouched = sides[1].get("codec", "").startswith("pcm") and sides[1]["sample_rate"] == RATE
        allowed = (STRICT if untouched else LOOSE) if tolerance is None else tolerance
        comparisons.append(Comparison(path, dict(zip(SIDES, sides, strict=True)), allowed))
        if not comparisons[-1].agrees():
            comparisons[-1].stage = _first_stage(comparisons[-1], page)
    return comparisons
