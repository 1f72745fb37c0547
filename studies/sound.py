"""BEAT2AASIST and its ablations on generated environmental sound. Writes each clip's scores."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from earwitness.audio import Wave
from earwitness.calibrate import fit_line
from earwitness.errors import InputError
from earwitness.manifest import Clip
from earwitness.metrics import Scores, eer
from earwitness.trials import clusters_of
from studies.bench import SHIPPED, Bench, are_fake, drawn
from training.corpus import wave_of
from training.journeys import codec
from training.neural_vocoders import vocoder
from training.precision import reduced_precision
from training.rivals import saving
from training.rivals.beat2aasist import FUSIONS, SPLITS, BackEnd, Beat2Aasist, spec_augment
from training.rivals.fitting import Schedule, fit_scorer, scores_of
from training.rivals.patches import SAMPLES, PatchEncoder

SCORES = "scores.csv"
BLACK_BOX_SHARE = 0.01  # of the training clips
CHUNK = 16  # clips
ENSEMBLE = "Weighted ensemble"


@dataclass(frozen=True)
class System:
    split: str = "none"
    fusion: str = "none"
    vocoders: bool = True
    track: int = 1
    black_box: bool = True  # in track 2: whether its few clips are trained on
    ensemble: bool = False

    def __post_init__(self) -> None:
        if self.split not in SPLITS or self.fusion not in FUSIONS:
            raise InputError(f"a split is one of {', '.join(SPLITS)}, and a fusion one of {', '.join(FUSIONS)}")


@dataclass(frozen=True)
class SoundRecipe:
    encoder: str
    frozen: bool
    top: int
    vocoders: list[str]
    seeds: list[int]
    epochs: int
    batch: int
    rate: float
    decay: float
    falling: bool
    fake_weight: float
    masked: float
    systems: dict[str, dict[str, Any]]  # the keys of System
    back_end: dict[str, Any]
    depth: int | None = None
    recoded: bool = False  # whether vocoded copies go through a codec, for a corpus that is stored in codecs
    black_box: Sequence[str] = ()  # generators, for a corpus with no track 2


def black_box_track(train: list[Clip], test: list[Clip], generators: Sequence[str]) -> tuple[list[Clip], ...]:
    """Track 2: the known clips of train, the few from the black box that may be added, and the clips to score."""
    if own := [clip for clip in test if clip["track"] == "2"]:
        return [c for c in train if c["track"] != "2"], [c for c in train if c["track"] == "2"], own
    known, hidden = ([c for c in train if (c["generator"] in generators) == side] for side in (False, True))
    given = drawn(hidden, math.ceil(BLACK_BOX_SHARE * len(known)))
    if len(given) == len(hidden):
        raise InputError("the corpus has no track 2, and too few training clips of the recipe's black_box generators")
    return known, given, [clip for clip in test if not clip.fake] + [clip for clip in hidden if clip not in given]


class SoundStudy:
    def __init__(self, bench: Bench, recipe: SoundRecipe, train: list[Clip], dev: list[Clip], test: list[Clip]) -> None:
        self.bench, self.recipe = bench, recipe
        self.systems = {name: System(**keys) for name, keys in recipe.systems.items()}
        self.train, self.dev, self.test = ([c for c in clips if c["track"] != "2"] for clips in (train, dev, test))
        self.second = partial(black_box_track, train, test, recipe.black_box)
        if any(system.track == 2 for system in self.systems.values()):
            self.second()
        self.encoder = PatchEncoder(recipe.encoder, recipe.top, recipe.depth).eval()
        clips, vocoders = [*train, *dev, *test], [vocoder(name) for name in recipe.vocoders]
        self.row = {clip.path: i for i, clip in enumerate(clips)}
        copied = [clip for clip in self.train if not clip.fake and vocoders]
        self.copies = list(range(len(clips), len(clips) + len(copied)))
        self.fake = np.r_[are_fake(clips), np.ones(len(copied), bool)]

        def waves() -> Iterator[Wave]:
            rng = np.random.default_rng(0)
            yield from (np.resize(wave_of(clip.path), SAMPLES) for clip in clips)
            for i, clip in enumerate(copied):
                copy = vocoders[i % len(vocoders)](wave_of(clip.path)[:SAMPLES], rng)
                yield np.resize(codec(copy, rng) if recipe.recoded else copy, SAMPLES)

        self.waves = bench.waves("sounds", waves, [c.path.resolve() for c in clips], recipe.vocoders, recipe.recoded)

    def rows(self, clips: Sequence[Clip]) -> list[int]:
        return [self.row[clip.path] for clip in clips]

    @cached_property
    def features(self) -> list[Tensor]:
        """Every clip's spectrogram and frozen patches."""

        @torch.no_grad()
        def extract(rows: range) -> NDArray[np.float16]:
            with reduced_precision():
                return np.asarray(self.encoder(self.spectrograms(rows)).half())

        count, key = len(self.waves), (self.recipe.encoder, self.recipe.top, self.recipe.depth, self.waves.key)
        chunks = [range(first, min(first + CHUNK, count)) for first in range(0, count, CHUNK)]
        patches = (
            self.bench.array(partial(extract, rows), key, rows) for rows in tqdm(chunks, "patches", mininterval=5)
        )
        return [torch.cat([*map(self.spectrograms, chunks)]), torch.cat([torch.tensor(p).bfloat16() for p in patches])]

    def spectrograms(self, rows: Sequence[int]) -> Tensor:
        return self.encoder.spectrogram(next(self.waves.batches(rows, len(rows))))

    def inputs(self, rows: Sequence[int]) -> list[Tensor]:
        if self.recipe.frozen:
            return [part[rows].float() for part in self.features]
        return [*self.waves.batches(rows, len(rows))]

    def draw(self, rows: list[int], seed: int, step: int) -> tuple[list[Tensor], Tensor]:
        epoch, place = divmod(step, max(1, len(rows) // self.recipe.batch))
        chosen = np.random.default_rng([seed, epoch]).permutation(rows)[place * self.recipe.batch :][
            : self.recipe.batch
        ]
        inputs = self.inputs(chosen.tolist())
        if self.recipe.frozen:  # the spectrogram has been encoded already, so its patches are masked
            inputs[1] = spec_augment(inputs[1], (2, 3), self.recipe.masked)
        return inputs, torch.from_numpy(self.fake[chosen])

    def llr(self, name: str, seed: int) -> tuple[Scores, Scores]:
        """One system's scores on dev and on its track's test clips, calibrated on dev."""
        recipe, system, train, test = self.recipe, self.systems[name], self.train, self.test
        if system.track == 2:
            known, given, test = self.second()
            train = known + given * system.black_box
        rows = self.rows(train) + self.copies * system.vocoders
        head = {"top": recipe.top, "split": system.split, "fusion": system.fusion, **recipe.back_end}
        whole = {"encoder": recipe.encoder, "depth": recipe.depth, "masked": recipe.masked, **head}
        steps = recipe.epochs * max(1, len(rows) // recipe.batch)
        schedule = Schedule(steps, recipe.rate, recipe.decay, recipe.falling, recipe.fake_weight)
        key = whole, recipe.frozen, recipe.batch, schedule, seed, self.waves.key, rows

        def build() -> nn.Module:
            return BackEnd(self.encoder.width, **head) if recipe.frozen else Beat2Aasist(**whole)

        checkpoint = self.bench.path(key).with_suffix(".pt")
        module = fit_scorer(build, partial(self.draw, rows, seed), schedule, seed, checkpoint, name)
        if seed == recipe.seeds[0]:
            trained = module.state_dict(prefix="back_end." * recipe.frozen)
            saving.save(self.bench.detector_file(name), "beat2aasist", whole, trained, SAMPLES)

        def score(own: list[int]) -> Scores:
            batches = (self.inputs(own[i : i + CHUNK]) for i in range(0, len(own), CHUNK))
            return self.bench.array(lambda: scores_of(module, batches), key, own)

        dev, fake = score(self.rows(self.dev)), are_fake(self.dev)
        scale, shift = fit_line(dev[~fake], dev[fake])
        if scale <= 0:  # turning the scores over would hide that the system is worse than chance
            scale, shift = 1e-3, 0
        return scale * dev + shift, scale * score(self.rows(test)) + shift

    def table(self, name: str, seed: int, track: int, clips: Sequence[Clip], llr: Scores) -> pd.DataFrame:
        columns = {column: [clip[column] == "1" for clip in clips] for column in ("unseen", "matched")}
        _, clusters = clusters_of(clips)
        labels = {"system": name, "seed": seed, "track": track}
        return pd.DataFrame({**labels, **columns, "fake": are_fake(clips), "cluster": clusters, "llr": llr})

    def run(self) -> None:
        tables, fake = [], are_fake(self.dev)
        for seed in self.recipe.seeds:
            members = []
            for name, system in self.systems.items():
                dev, test = self.llr(name, seed)
                tables.append(
                    self.table(name, seed, system.track, self.second()[2] if system.track == 2 else self.test, test)
                )
                members += [(1 / (eer(dev[~fake], dev[fake]) + 0.01), test)] * (system.ensemble and system.track == 1)
            if members:
                weights, scores = zip(*members, strict=True)
                tables.append(self.table(ENSEMBLE, seed, 1, self.test, np.average(scores, 0, weights)))
        paths = [clip.path.resolve() for clip in self.test]
        whole = self.bench.waves("whole", lambda: map(wave_of, paths), paths)
        tables.append(self.table(SHIPPED, 0, 1, self.test, self.bench.shipped(whole)))
        pd.concat(tables).to_csv(self.bench.out / SCORES, index=False, float_format="%.6g")
