"""What the studies share: a recipe, the clips, a cache that lets a killed run resume, and the shipped detector."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from earwitness import Detector
from earwitness.audio import Wave
from earwitness.batch import in_order
from earwitness.errors import InputError
from earwitness.manifest import Clip
from earwitness.metrics import Scores
from training.corpus import fingerprint
from training.store import Item, Store

RECIPES = Path(__file__).with_name("recipes")
SHIPPED = "Earwitness"

T = TypeVar("T")


def read_recipe(kind: Callable[..., T], path: Path) -> T:
    try:
        return kind(**tomllib.loads(path.read_text("utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: not a recipe of this study ({error})") from error


def are_fake(clips: Sequence[Clip]) -> NDArray[np.bool_]:
    return np.array([clip.fake for clip in clips], bool)


def drawn(items: Sequence[T], count: int) -> list[T]:
    """At most `count` of them, the same each time."""
    return [items[i] for i in np.sort(np.random.default_rng(0).permutation(len(items))[:count]).tolist()]


@dataclass(frozen=True)
class Waves:
    """Clips on disk, and the key that changes when they do."""

    store: Store
    key: str

    def __len__(self) -> int:
        return len(self.store)

    def __getitem__(self, i: int) -> Wave:
        return self.store.wave(i)

    def batches(self, rows: Sequence[int], size: int = 16) -> Iterator[Tensor]:
        """For waves of one length."""
        for first in range(0, len(rows), size):
            yield torch.from_numpy(np.stack([self[i] for i in rows[first : first + size]]))


@dataclass(frozen=True)
class Bench:
    detector: Detector
    cache: Path
    out: Path  # result files, tables, plots and detectors

    def path(self, *key: object) -> Path:
        """`key` is all that shapes the file."""
        self.cache.mkdir(parents=True, exist_ok=True)
        return self.cache / fingerprint([], repr(key))

    def array(self, make: Callable[[], NDArray[Any]], *key: object) -> NDArray[Any]:
        path = self.path(*key).with_suffix(".npy")
        if not path.exists():
            np.save(part := path.with_suffix(".part.npy"), make())
            part.replace(path)
        return np.asarray(np.load(path, mmap_mode="r"))

    def waves(self, name: str, make: Callable[[], Iterable[Wave]], *key: object) -> Waves:
        def items() -> Iterable[Item]:
            return (Item(wave, {}, np.zeros(1, np.float32)) for wave in tqdm(make(), name, mininterval=5))

        folder = self.path(name, *key)
        return Waves(Store.cached(folder, items), folder.name)

    def shipped(self, waves: Waves) -> Scores:
        def score() -> Scores:
            return np.array(
                [result.llr or 0.0 for result in in_order(lambda i: self.detector.check(waves[i]), len(waves))]
            )

        return self.array(score, self.detector.settings, waves.key)

    def detector_file(self, name: str) -> Path:
        safe = "".join(c if c.isalnum() else " " for c in name.lower())
        return self.out / "detectors" / f"{'-'.join(safe.split())}.safetensors"
