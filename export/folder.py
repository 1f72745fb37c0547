"""Writes a model folder, and reads the PyTorch detector back from one."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

import earwitness
from earwitness.errors import InputError
from earwitness.manifest import read_manifest
from earwitness.model import CARD, DEFAULT, GRAPH, SETTINGS, Model, settings_text
from earwitness.trials import Trials, check_clips
from export.card import card
from export.foreign import load_foreign
from export.graph import export_graph
from training import weights
from training.detector import Detector
from training.recipe import Recipe
from training.rivals import saving
from training.run import SUMMARY

TEMPLATE = Path(__file__).with_name("settings.json")
SOURCE = "source.txt"  # in the folder of a foreign model: where its module comes from


def settings_for(subject: str) -> dict[str, Any]:
    """The template, with the sentences that a sound needs in place of those for a voice."""
    settings: dict[str, Any] = json.loads(TEMPLATE.read_bytes())
    if subject != settings["subject"]:
        for name, own in json.loads(TEMPLATE.with_stem(subject).read_bytes()).items():
            settings[name] = settings[name] | own if isinstance(own, dict) else own
    return settings


def _moved(source: str, origin: Path, to: Path) -> str:
    """`source`, whose file is relative to `origin`, with its file relative to `to`."""
    if source.endswith(saving.SUFFIX):
        return os.path.relpath(origin / source, to)
    place, _, name = source.rpartition(":")
    return f"{os.path.relpath(origin / place, to)}:{name}" if place.endswith(".py") else source


def load_reference(model: Model) -> Detector:
    if (model.folder / SOURCE).exists():
        return load_foreign(_moved((model.folder / SOURCE).read_text("utf-8").strip(), model.folder, Path()))
    if not (model.folder / weights.WEIGHTS).exists():
        raise InputError(f"{model.folder}: has no {weights.WEIGHTS}; give a folder that `python -m export` wrote")
    return weights.load(model.folder)


def export(source: str, folder: Path, test: Path | None = None, subject: str = DEFAULT) -> None:
    """`source` is a trained detector's folder, whose recipe names its subject, or a foreign module.

    `test` gives the card and the page their figures.
    """
    trained = Path(source) if Path(source).is_dir() else None
    clips = read_manifest(test) if test else []
    if len({clip.fake for clip in clips}) == 1:
        raise InputError(f"{test}: needs both real and fake clips")
    settings = settings_for(Recipe.read(trained / weights.RECIPE).subject if trained else subject)
    graph = export_graph(weights.load(trained) if trained else load_foreign(source), settings["constants"])
    settings = {"name": folder.resolve().name, "sha256": hashlib.sha256(graph).hexdigest(), **settings}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / GRAPH).write_bytes(graph)
    (folder / SETTINGS).write_text(settings_text(settings), "utf-8")
    if not trained:
        (folder / SOURCE).write_text(_moved(source, Path(), folder) + "\n", "utf-8")
    elif not folder.samefile(trained):
        (folder / SOURCE).unlink(missing_ok=True)
        for name in (weights.RECIPE, weights.WEIGHTS, SUMMARY):
            shutil.copyfile(trained / name, folder / name)

    trials = Trials.of(clips, check_clips(earwitness.Detector(folder, threads=1), clips)) if clips else None
    if trials:
        (folder / SETTINGS).write_text(settings_text({**settings, "counts": trials.counts()}), "utf-8")
    (folder / CARD).write_text(card(settings, trained, trials), "utf-8")
