"""Whether the harms of an accent and of a telephone codec add up. Writes each piece's scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from earwitness import channels
from earwitness.audio import RATE, Wave
from earwitness.errors import InputError
from earwitness.manifest import Clip
from earwitness.metrics import Scores
from studies.bench import SHIPPED, Bench, Waves
from studies.figures import eers_by_seed
from training.corpus import wave_of
from training.rivals import saving
from training.rivals.fitting import Schedule, fit_scorer, scores_of
from training.vocoders import VOCODERS

SCORES = "scores.csv"
PIECE = 2 * RATE  # samples in a trial
CELLS = {"A": "clean", "B": "phone", "C": "clean", "D": "phone"}  # A and B hold matched accents, C and D shifted ones
ARMS = {"plain": ["train"], "accent-aware": ["train", "shifted"], "control": ["train", "matched"]}  # by role
COPIES = ("real", *VOCODERS)


@dataclass(frozen=True)
class AccentRecipe:
    corpora: list[str]
    matched: list[str]  # accents
    speakers: dict[str, int]  # from each corpus: train, added, matched_cell, shifted_cell
    seeds: list[int]
    batch: int
    crop: int  # samples
    instrument: float  # the highest EER in cell A with which a detector is reported
    gain: float  # the least fall in cell C's EER that counts
    verification: dict[str, float]
    detectors: dict[str, dict[str, Any]]  # design, options, steps, rate


def roles(clips: Sequence[Clip], recipe: AccentRecipe, seed: int) -> dict[str, str]:
    """Deals each corpus's speakers to training, the two additions and the four cells. None gets two roles."""
    count, rng, dealt = recipe.speakers, np.random.default_rng(seed), dict[str, str]()
    hands = {
        True: ["train"] * count["train"] + ["matched"] * count["added"] + ["A", "B"] * count["matched_cell"],
        False: ["shifted"] * count["added"] + ["C", "D"] * count["shifted_cell"],
    }
    for corpus in recipe.corpora:
        accents = {speaker_of(clip): clip["accent"] for clip in clips if clip["corpus"] == corpus}
        for matched, hand in hands.items():
            own = sorted(speaker for speaker, accent in accents.items() if (accent in recipe.matched) == matched)
            if len(own) < len(hand):
                kind = "matched" if matched else "shifted"
                raise InputError(f"{corpus}: has {len(own)} speakers of {kind} accents; the recipe needs {len(hand)}")
            dealt |= dict(zip(rng.permutation(own).tolist(), hand, strict=False))
    return dealt


def speaker_of(clip: Clip) -> str:
    return f"{clip['corpus']}/{clip['speaker']}"


class AccentStudy:
    def __init__(self, bench: Bench, recipe: AccentRecipe, clips: Sequence[Clip]) -> None:
        self.bench, self.recipe = bench, recipe
        self.clips = [c for c in clips if not c.fake and c["corpus"] in recipe.corpora and c["speaker"] and c["accent"]]
        self.roles = {seed: roles(self.clips, recipe, seed) for seed in recipe.seeds}
        key = [clip.path.resolve() for clip in self.clips], COPIES
        counts = bench.array(lambda: np.array([len(wave_of(clip.path)) // PIECE for clip in self.clips]), key)
        self.speaker = np.repeat([speaker_of(clip) for clip in self.clips], counts * len(COPIES))
        self.fake = np.concatenate([np.repeat(np.array(COPIES) != "real", count) for count in counts])
        clean, rng = bench.waves("copies", self._pieces, key), np.random.default_rng(0)
        sent = (channels.phone(clean[i], rng) for i in range(len(clean)))
        self.waves = {"clean": clean, "phone": bench.waves("phone", lambda: sent, clean.key)}

    def _pieces(self) -> Iterator[Wave]:
        """A vocoder wipes out the traces of the codec that a clip is stored in, so every copy gets a new one."""
        rng = np.random.default_rng(0)
        for wave in (wave_of(clip.path) for clip in self.clips):
            for name in COPIES:
                copy = channels.opus(wave if name == "real" else VOCODERS[name](wave, rng), 64_000, application="audio")
                yield from np.resize(copy, (len(wave) // PIECE, PIECE))

    def rows(self, seed: int, *wanted: str) -> NDArray[np.intp]:
        return np.flatnonzero([self.roles[seed].get(speaker) in wanted for speaker in self.speaker])

    def draw(self, rows: NDArray[np.intp], seed: int, step: int) -> tuple[list[Tensor], Tensor]:
        rng, crop = np.random.default_rng([seed, step]), self.recipe.crop
        chosen = np.concatenate([rng.choice(rows[self.fake[rows] == f], self.recipe.batch // 2) for f in (False, True)])
        crops = [self.waves["clean"][i][rng.integers(PIECE - crop + 1) :][:crop] for i in chosen]
        return [torch.from_numpy(np.stack(crops))], torch.from_numpy(self.fake[chosen])

    def rival(self, name: str, arm: str, seed: int) -> dict[str, Scores]:
        """Each cell's scores."""
        keys, rows = self.recipe.detectors[name], self.rows(seed, *ARMS[arm])
        design, options = keys["design"], keys.get("options", {})
        key = keys, self.waves["clean"].key, rows.tolist(), seed, self.recipe.batch, self.recipe.crop
        build, draw = partial(saving.DESIGNS[design], **options), partial(self.draw, rows, seed)
        schedule = Schedule(keys["steps"], keys["rate"])
        module = fit_scorer(build, draw, schedule, seed, self.bench.path(key).with_suffix(".pt"), f"{name}, {arm}")
        if seed == self.recipe.seeds[0]:
            saving.save(self.bench.detector_file(f"{name} {arm}"), design, options, module.state_dict(), PIECE)

        def score(waves: Waves, own: list[int]) -> Scores:
            return self.bench.array(
                lambda: scores_of(module, ([part] for part in waves.batches(own))), key, waves.key, own
            )

        return {cell: score(self.waves[way], self.rows(seed, cell).tolist()) for cell, way in CELLS.items()}

    def table(self, name: str, arm: str) -> pd.DataFrame:
        parts = []
        for seed in self.recipe.seeds:
            scores = {} if name == SHIPPED else self.rival(name, arm, seed)
            for cell, way in CELLS.items():
                rows = self.rows(seed, cell)
                llr = scores[cell] if scores else self.bench.shipped(self.waves[way])[rows]
                own = {"seed": seed, "cell": cell, "cluster": self.speaker[rows], "fake": self.fake[rows], "llr": llr}
                parts.append(pd.DataFrame({"detector": name, "arm": arm, **own}))
        return pd.concat(parts)

    def run(self) -> None:
        tables = []
        for name in self.recipe.detectors:
            tables.append(self.table(name, "plain"))
            if passes(tables[-1], self.recipe):
                tables += [self.table(name, arm) for arm in ARMS if arm != "plain"]
        pd.concat([*tables, self.table(SHIPPED, "plain")]).to_csv(
            self.bench.out / SCORES, index=False, float_format="%.4f"
        )


def passes(plain: pd.DataFrame, recipe: AccentRecipe) -> bool:
    """The instrument check: a detector that fails on matched, clean speech can say nothing about the other cells."""
    return bool(np.mean(eers_by_seed(plain[plain.cell == "A"])) <= recipe.instrument)
