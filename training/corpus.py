"""The sets of clips that training draws from, each made once from the manifests and then kept on disk."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from earwitness.audio import Wave, load
from earwitness.channels import Channel
from earwitness.errors import AudioError, InputError
from earwitness.manifest import files_in, read_manifest
from training.augment import Augmenter
from training.batches import Batches, balanced
from training.detours import detour
from training.journeys import codec, journey
from training.layouts import read_split
from training.neural_vocoders import vocoder
from training.recipe import MemberRecipe
from training.sounds import non_speech
from training.store import Item, Store
from training.vocoders import VOCODERS

NEURAL_CODEC = "mimi=kyutai/mimi"


def _light_detour(wave: Wave, rng: np.random.Generator) -> Wave:
    return (codec if rng.random() < 0.7 else detour)(wave, rng)


def wave_of(path: Path) -> Wave:
    try:
        return load(path)
    except AudioError as error:
        raise InputError(f"{path}: cannot be read ({error.cause.replace('_', ' ')})") from error


def decoded(manifests: Iterable[Path], split: str = "train", all_scored: bool = False) -> Iterator[Item]:
    labels = np.ones(1, np.float32) if all_scored else None
    for manifest in manifests:
        for clip in read_split(manifest, split):
            yield Item(wave_of(clip.path), {**clip.columns, "label": "fake" if clip.fake else "real"}, labels)


def fingerprint(paths: Iterable[Path], text: str = "") -> str:
    """Changes when a manifest or a folder's listing does, so that nothing stale is read from the cache."""
    digest = hashlib.sha256(text.encode())
    for path in paths:
        digest.update(path.read_bytes() if path.is_file() else " ".join(file.name for file in files_in(path)).encode())
    return digest.hexdigest()[:12]


@dataclass
class Corpus:
    train: Sequence[Path]  # manifests
    rooms: Sequence[Path]  # folders of impulse responses
    noises: Sequence[Path]  # folders of noise, or manifests, of which the real clips are used
    cache: Path
    all_scored: bool = False  # whether every moment is to be scored, or only speech

    def store(self, name: str) -> Store:
        """One of the sets that a recipe's `mix` names."""
        makers: dict[str, Callable[[np.random.Generator], Iterable[Item]]] = {
            "original": lambda _: decoded(self.train, "train", self.all_scored),
            "travelled": partial(self._sent, journey),
            "detoured": partial(self._sent, detour),
            "detoured-again": partial(self._sent, detour),
            "resynthesised": partial(self._copied, list(VOCODERS), 4, codec),
            "recoded": partial(self._copied, [NEURAL_CODEC], 3, _light_detour),
            "sounds": self._sounds,
        }
        make, rng = makers[name], np.random.default_rng(list(name.encode()))
        return Store.cached(self.folder / name, lambda: tqdm(make(rng), name, mininterval=5))

    def batches(self, stage: MemberRecipe) -> Batches:
        stores = [(self.store(part), share) for part, share in stage.mix.items()]
        return Batches(stores, self.augmenter(), stage)

    def augmenter(self) -> Augmenter:
        rooms = [wave_of(file) for folder in self.rooms for file in files_in(folder)]
        if not self.noises:
            return Augmenter(rooms, [])
        sounds = self.store("sounds")
        noises = [sounds.wave(i) for i, row in enumerate(sounds.rows) if row["source"] == "recorded"]
        return Augmenter(rooms, [noise for i, noise in enumerate(noises) if sounds.speech(i).mean() < 0.1])

    @cached_property
    def folder(self) -> Path:
        return self.cache / fingerprint([*self.train, *self.noises], "all scored" * self.all_scored)

    def _sent(self, route: Channel, rng: np.random.Generator) -> Iterator[Item]:
        original = self.store("original")
        for i, row in enumerate(original.rows):
            yield Item(route(original.wave(i), rng), row, original.speech(i))

    def _copied(self, names: Sequence[str], one_in: int, route: Channel, rng: np.random.Generator) -> Iterator[Item]:
        """Pairs of a real clip and its copy by a vocoder. A vocoder wipes out a codec's traces, so both then travel."""
        original, vocoders = self.store("original"), {name: vocoder(name) for name in names}
        chances = balanced(original.rows) * [row["label"] == "real" for row in original.rows]
        count = max(1, int(np.count_nonzero(chances)) // one_in)
        for i in rng.choice(len(original), count, False, chances / chances.sum()):
            name = str(rng.choice(names))
            real, row = original.wave(i), original.rows[i]
            yield Item(route(real, rng), row, original.speech(i))
            fake = route(vocoders[name](real, rng), rng)
            yield Item(fake, {**row, "label": "fake", "generator": name}, original.speech(i))

    def _recorded_noises(self) -> Iterator[Wave]:
        for path in self.noises:
            files = files_in(path) if path.is_dir() else [clip.path for clip in read_manifest(path) if not clip.fake]
            yield from map(wave_of, files)

    def _sounds(self, rng: np.random.Generator) -> Iterator[Item]:
        for noise in self._recorded_noises():
            yield Item(noise, {"label": "none", "source": "recorded"})
        for _ in range(min(1000, len(self.store("original")))):
            sound = codec(non_speech(rng), rng) if rng.random() < 0.2 else non_speech(rng)
            yield Item(sound, {"label": "none", "source": "generated"}, np.zeros(1, np.float32))
