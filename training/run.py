"""One run from recipe to calibrated detector. Started again, it picks up where it stopped."""

import json
import multiprocessing
from collections import Counter
from pathlib import Path

import torch

from earwitness import tables
from earwitness.model import HOME
from training import weights
from training.calibration import calibrate, conditions
from training.corpus import Corpus, decoded, fingerprint
from training.detector import Detector
from training.fit import fit
from training.network import Member, Network
from training.recipe import Recipe
from training.store import Store

SUMMARY = "training.json"


def checkpoint_of(name: str, stages: int, recipe: Recipe, corpus: Corpus) -> Path:
    """Named after all that shapes the member's first `stages`, so that a changed recipe never resumes another's run."""
    inputs = [*corpus.rooms, *([HOME / recipe.start / weights.WEIGHTS] if recipe.start else [])]
    return corpus.folder / f"{name}.{fingerprint(inputs, repr(recipe.members[name].stages[:stages]))}.pt"


def _inherited(name: str, recipe: Recipe) -> Member | None:
    if not recipe.start:
        return None
    folder = HOME / recipe.start
    names = Recipe.read(folder / weights.RECIPE).members
    members: dict[str, Member] = dict(zip(names, weights.load(folder).network.members, strict=True))  # type: ignore[arg-type]
    return members.get(name)


def fit_member(name: str, recipe: Recipe, corpus: Corpus) -> dict[str, torch.Tensor]:
    torch.set_num_threads(1)
    row, member = list(recipe.members).index(name), _inherited(name, recipe)
    for count, stage in enumerate(recipe.members[name].stages, 1):
        member = fit(stage, corpus.batches(stage), checkpoint_of(name, count, recipe, corpus), member, row)
    assert member
    return member.state_dict()


def train(recipe: Recipe, corpus: Corpus, dev: Path, folder: Path) -> None:
    mixes = [stage.mix for member in recipe.members.values() for stage in member.stages]
    for part in set[str]().union(*mixes):  # made once here, not by each member
        corpus.store(part)
    corpus.augmenter()
    with multiprocessing.get_context("spawn").Pool(len(recipe.members)) as pool:
        states = pool.starmap(fit_member, [(name, recipe, corpus) for name in recipe.members])
    network = Network(list(recipe.members.values()))
    for member, state in zip(network.members, states, strict=True):
        member.load_state_dict(state)
    detector = Detector(network).eval()
    weights.round_as_stored(detector)

    cache = corpus.cache / fingerprint([dev])
    clips = Store.cached(cache / "original", lambda: decoded([dev], "dev"))
    figures = calibrate(detector, Store.cached(cache / "conditions", lambda: conditions(clips)), recipe.caution)
    print(tables.as_text(tables.by_group("Dev", figures, ("eer", "cllr", "min_cllr"))))
    weights.save(detector, recipe, folder)
    counted = Counter(
        (row.get("corpus", ""), row.get("licence", ""), row["label"]) for row in corpus.store("original").rows
    )
    data = [
        {"corpus": name, "licence": licence, "label": label, "clips": n}
        for (name, licence, label), n in sorted(counted.items())
    ]
    (folder / SUMMARY).write_text(json.dumps({"dev": figures, "data": data}) + "\n", "utf-8")
