"""Decoded clips on disk, so that a run decodes and augments each one once."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from earwitness.audio import Wave
from training.teacher import speech_labels

FULL_SCALE = 32_000  # each clip's peak, as a 16-bit sample


@dataclass(frozen=True)
class Item:
    wave: Wave
    columns: dict[str, str]  # the manifest's, and `label`: real, fake or none (not speech)
    speech: Wave | None = None  # labels, where they carry over from a cleaner copy


class Store:
    """A folder of samples (memory-mapped), speech labels and one row of columns a clip."""

    def __init__(self, folder: Path) -> None:
        index = json.loads((folder / "index.json").read_text())
        self.rows: list[dict[str, str]] = index["rows"]
        self._ends = np.cumsum([[0, 0], *index["sizes"]], axis=0)
        self._samples = np.memmap(folder / "samples", np.int16, "r").view(np.ndarray)
        self._speech = np.fromfile(folder / "speech", np.float32)

    def __len__(self) -> int:
        return len(self.rows)

    def wave(self, i: int) -> Wave:
        return self._samples[self._ends[i, 0] : self._ends[i + 1, 0]] * np.float32(1 / 32768)

    def speech(self, i: int) -> Wave:
        return self._speech[self._ends[i, 1] : self._ends[i + 1, 1]]

    @classmethod
    def cached(cls, folder: Path, make: Callable[[], Iterable[Item]]) -> "Store":
        """The store in `folder`, written from `make()` unless it is complete. The index is written last."""
        if not (folder / "index.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            rows, sizes, items = [], [], iter(make())
            with (folder / "samples").open("wb") as samples, (folder / "speech").open("wb") as speech:
                while batch := list(islice(items, 1024)):
                    taught = iter(speech_labels([item.wave for item in batch if item.speech is None]))
                    for item in batch:
                        labels = next(taught) if item.speech is None else item.speech
                        scale = FULL_SCALE / (np.abs(item.wave).max() + 1e-9)
                        samples.write(np.round(item.wave * scale).astype(np.int16).tobytes())
                        speech.write(labels.astype(np.float32).tobytes())
                        rows.append(item.columns)
                        sizes.append([len(item.wave), len(labels)])
            (folder / "index.part").write_text(json.dumps({"rows": rows, "sizes": sizes}))
            (folder / "index.part").replace(folder / "index.json")
        return cls(folder)
