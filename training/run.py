"""One run from recipe to calibrated detector. Started again, it picks up where it stopped."""

import json
import multiprocessing
from collections import Counter
from dataclasses import replace
from pathlib import Path

import torch

from earwitness import tables
from training import weights
from training.batches import Batches
from training.calibration import calibrate, conditions
from training.corpus import Corpus, decoded, fingerprint
from training.detector import Detector
from training.fit import fit
from training.network import Network
from training.recipe import Recipe
from training.store import Store

SUMMARY = "training.json"


def checkpoint_of(name: str, recipe: Recipe, corpus: Corpus) -> Path:
    """Named after all that shapes the member, so that a changed recipe never resumes another's run."""
    key = fingerprint([], repr((replace(recipe.members[name], weight=1), recipe.mix)))
    return corpus.folder / f"{name}.{key}.pt"


def fit_member(name: str, recipe: Recipe, corpus: Corpus) -> dict[str, torch.Tensor]:
    torch.set_num_threads(1)
    batches = Batches([(corpus.store(part), share) for part, share in recipe.mix.items()], corpus.augmenter())
    row = list(recipe.members).index(name)
    return fit(recipe.members[name], batches, checkpoint_of(name, recipe, corpus), row).state_dict()


def train(recipe: Recipe, corpus: Corpus, dev: Path, folder: Path) -> None:
    for part in (*recipe.mix, "sounds"):
        corpus.store(part)
    with multiprocessing.get_context("spawn").Pool(len(recipe.members)) as pool:
        states = pool.starmap(fit_member, [(name, recipe, corpus) for name in recipe.members])
    network = Network(list(recipe.members.values()))
    for member, state in zip(network.members, states, strict=True):
        member.load_state_dict(state)
    detector = Detector(network).eval()
    weights.round_as_stored(detector)

    cache = corpus.cache / fingerprint([dev])
    clips = Store.cached(cache / "original", lambda: decoded([dev]))
    figures = calibrate(detector, Store.cached(cache / "conditions", lambda: conditions(clips)))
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
