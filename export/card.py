"""The model card: what a model was fitted on, what was measured, and where it fails."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from earwitness import tables
from earwitness.trials import Trials
from training.recipe import Recipe
from training.run import SUMMARY
from training.weights import RECIPE

TEMPLATE = Path(__file__).with_name("card.md")
SMALLEST_GROUP = 10  # real clips; smaller groups are pooled


def _false_alarms(trials: Trials, column: str) -> str:
    real = trials.where(~trials.fake)
    values = real.column(column)
    sizes = Counter(values.tolist())
    names = np.array([(value if sizes[value] >= SMALLEST_GROUP else "others") or "not stated" for value in values])
    if len(set(names)) < 2:
        return ""
    groups = {name: real.where(names == name).figures(["speaker"]) for name in sorted(set(names.tolist()))}
    return tables.as_text(tables.by_group(column.title(), groups, ("real", "real_ai", "real_human")))


def _figures(trials: Trials | None) -> str:
    if trials is None:
        return "None were measured at export. `earwitness evaluate` measures them."
    figures = trials.figures()
    parts = [
        f"On held-out clips, with 95% intervals that resample by {figures['cluster']}. No score counts as 0.",
        tables.as_text(tables.by_group("Clips", {"all": figures})),
    ]
    if groups := [table for column in ("language", "accent") if (table := _false_alarms(trials, column))]:
        parts += ["Real speech by language and accent, with intervals that resample by speaker:", *groups]
    return "\n\n".join(parts)


def _data(trained: Path) -> str:
    clips: dict[str, Counter[str]] = defaultdict(Counter)
    licences = defaultdict(set)
    for row in json.loads((trained / SUMMARY).read_bytes())["data"]:
        clips[row["corpus"]][row["label"]] += row["clips"]
        licences[row["corpus"]].add(row["licence"] or "unstated")
    rows = [
        [name or "unnamed", str(count["real"]), str(count["fake"]), ", ".join(sorted(licences[name]))]
        for name, count in clips.items()
    ]
    return tables.as_text([["Corpus or demo page", "Real", "Fake", "Licences noted"], *rows])


def card(settings: dict[str, Any], trained: Path | None, trials: Trials | None) -> str:
    """`trained` is the folder of one of our own detectors; a foreign module has none."""
    about, data = "Exported from a PyTorch module by its user.", "Not known to the exporter."
    if trained:
        about, data = Recipe.read(trained / RECIPE).about.strip(), _data(trained)
    fields = {"about": about, "data": data, "figures": _figures(trials), **settings["words"]}
    return Template(TEMPLATE.read_text("utf-8")).substitute(settings, **fields)
