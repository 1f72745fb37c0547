"""Training batches: equal-length crops, balanced by class and source, and the same for the same seed."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.fft import next_fast_len
from torch import Tensor

from earwitness.audio import RATE
from training.augment import Augmenter, with_pause, with_tones
from training.recipe import MemberRecipe
from training.store import Store
from training.teacher import STEP

SPEED = 0.12  # crops are played faster or slower by up to this share
PAUSED = 0.2  # share of the crops that start or end in a pause
MATCHED = 2  # weight of a source that gives both classes
LABEL_STEP = 320  # samples per speech label


class Batch(NamedTuple):
    audio: Tensor  # [crops, samples]
    speech: Tensor  # [crops, samples / LABEL_STEP]
    fake: Tensor  # [crops]: 1, 0, or -1 where the crop is of neither class


def balanced(rows: Sequence[dict[str, str]]) -> NDArray[np.float64]:
    """Each row's chance: classes weigh the same, and within one a source weighs the root of its size.

    Sources that give both classes count more, since nothing but the voice tells their classes apart.
    """
    sizes = Counter((row["label"], row.get("source")) for row in rows)
    chances = np.array(
        [sizes[row["label"], row.get("source")] ** -0.5 * (MATCHED if row.get("matched") == "1" else 1) for row in rows]
    )
    labels = np.array([row["label"] for row in rows])
    for label in set(labels):
        chances[labels == label] /= chances[labels == label].sum()
    return np.asarray(chances / chances.sum())


class Batches:
    def __init__(self, stores: Sequence[tuple[Store, float]], augment: Augmenter, recipe: MemberRecipe) -> None:
        """`stores` are each store and its share of the crops."""
        self.augment, self.recipe = augment, recipe
        self.clips = [(store, i) for store, _ in stores for i in range(len(store))]
        self.cumulative = np.cumsum(np.concatenate([share * balanced(store.rows) for store, share in stores]))

    def crop(
        self, samples: int, rng: Generator, pauses: bool, tones: bool
    ) -> tuple[NDArray[np.float32], NDArray[np.float64], int]:
        """A crop of a clip that is long enough: clips are never padded."""
        speed = np.exp(rng.uniform(-SPEED, SPEED)) if rng.random() < self.recipe.sped else 1
        taken = next_fast_len(int(samples * speed))
        for _ in range(1000):
            store, i = self.clips[np.searchsorted(self.cumulative, rng.random() * self.cumulative[-1])]
            if len(wave := store.wave(i)) >= taken:
                break
        else:
            raise ValueError(f"the corpus has too few clips of {taken} samples or more")
        start = rng.integers(len(wave) - taken + 1)
        moments = start + np.arange(LABEL_STEP / 2, samples, LABEL_STEP) * taken / samples
        labels = store.speech(i)
        # The teacher's label for a step comes at that step's end, about one step late.
        speech = np.interp(moments / STEP + 0.5, np.arange(len(labels)), labels)
        fake = {"fake": 1, "real": 0}.get(store.rows[i]["label"], -1)
        wave = wave[start : start + taken]
        if pauses and rng.random() < PAUSED:
            wave, speech = with_pause(wave, speech, rng)
        if tones and rng.random() < self.recipe.toned:
            wave = with_tones(wave, rng)
        return self.augment(wave, samples, rng), speech, fake

    def draw(self, size: int, seed: int, step: int, pauses: bool = True, tones: bool = True) -> Batch:
        rng = np.random.default_rng([seed, step])
        samples = int(rng.choice(self.recipe.crops) * RATE)
        crops = [self.crop(samples, rng, pauses, tones) for _ in range(size)]
        return Batch(*(torch.from_numpy(np.array(part, np.float32)) for part in zip(*crops, strict=True)))
