"""Which frozen layer survives the phone line: VoiceGuard's experiment. Writes each clip's scores."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from earwitness import metrics
from earwitness.audio import RATE
from earwitness.channels import CHANNELS
from earwitness.errors import InputError
from earwitness.manifest import Clip
from earwitness.trials import clusters_of
from studies.bench import SHIPPED, Bench, Waves, are_fake, drawn
from training.corpus import Corpus, wave_of
from training.precision import reduced_precision
from training.recipe import Recipe
from training.rivals import saving
from training.rivals.frozen import HEARD, MFCC, Frozen
from training.rivals.probes import KINDS, Labelled, Probe, fit_probe
from training.weights import RECIPE

SCORES, PADDING = "scores.csv", "padding.csv"
AUGMENTED = ", on our data"
BATCH = 16  # clips
CHUNK = 256  # clips whose features are cached together

Features = NDArray[np.float32]  # [clips, layers, width]


@dataclass(frozen=True)
class ChannelRecipe:
    backbones: list[str]
    layers: list[int]
    conditions: list[str]
    seeds: list[int]
    train_clips: int
    dev_clips: int
    test_real: int
    test_fake: int
    padded_clips: int
    augmented_crops: int


@dataclass(frozen=True)
class Rival:
    backbone: str
    layer: int
    kind: str  # of probe

    @property
    def features(self) -> str:
        return MFCC if self.backbone == MFCC else f"{Path(self.backbone).name} layer {self.layer}"


def evaluation_sample(clips: Sequence[Clip], real: int, fake: int) -> list[Clip]:
    """Each attack gets an equal share of `fake`."""
    attacks = defaultdict(list)
    for clip in clips:
        if clip.fake:
            attacks[clip["generator"]].append(clip)
    shares = (drawn(own, max(1, fake // len(attacks))) for own in attacks.values())
    return drawn([clip for clip in clips if not clip.fake], real) + [clip for share in shares for clip in share]


def _mean_features(frozen: Frozen, waves: Sequence[Tensor]) -> Features:
    """Waves shorter than the longest are padded with zeros, and the padding is left out of the mean."""
    lengths = torch.tensor([len(wave) for wave in waves])
    with torch.no_grad(), reduced_precision():
        return np.asarray(frozen(pad_sequence(list(waves), batch_first=True), lengths / lengths.max()))


class ChannelStudy:
    def __init__(
        self, bench: Bench, recipe: ChannelRecipe, train: list[Clip], dev: list[Clip], test: list[Clip], ours: Corpus
    ) -> None:
        """`ours` is the shipped detector's training data."""
        if unknown := set(recipe.conditions) - set(CHANNELS):
            raise InputError(f"no channel is named “{unknown.pop()}”; choose from {', '.join(CHANNELS)}")
        self.bench, self.recipe, self.ours = bench, recipe, ours
        self.train, self.dev = drawn(train, recipe.train_clips), drawn(dev, recipe.dev_clips)
        self.test = evaluation_sample(test, recipe.test_real, recipe.test_fake)
        self.layers = {MFCC: [0], **dict.fromkeys(recipe.backbones, recipe.layers)}
        self.frozen: Callable[[str], Frozen] = cache(lambda name: Frozen(name, self.layers[name]))

    def waves(self, clips: list[Clip], condition: str = "clean") -> Waves:
        rng = np.random.default_rng(0)
        changed = (CHANNELS[condition](wave_of(clip.path)[:HEARD], rng) for clip in clips)
        return self.bench.waves(condition, lambda: changed, [clip.path.resolve() for clip in clips])

    def features(self, rival: Rival, waves: Waves, batch: int = 1) -> Features:
        """[clips, width]. With a `batch` above one, clips are padded to the longest among them."""

        def extract(first: int) -> Features:
            own = [torch.from_numpy(waves[i]) for i in range(first, min(first + CHUNK, len(waves)))]
            starts = tqdm(range(0, len(own), batch), f"{rival.backbone}, from clip {first}", leave=False, mininterval=5)
            frozen = self.frozen(rival.backbone)
            with reduced_precision():  # around the loop, so that the weights are narrowed once
                return np.concatenate([_mean_features(frozen, own[i : i + batch]) for i in starts])

        layers = self.layers[rival.backbone]
        key = rival.backbone, layers, waves.key, batch
        chunks = (self.bench.array(partial(extract, first), key, first) for first in range(0, len(waves), CHUNK))
        return np.concatenate([chunk[:, layers.index(rival.layer)] for chunk in chunks])

    def labelled(self, rival: Rival, clips: list[Clip]) -> Labelled:
        return self.features(rival, self.waves(clips)), are_fake(clips)

    def augmented(self, rival: Rival) -> Labelled:
        """Features of crops drawn as the shipped detector's first member had them in its last stage."""
        member, *_ = Recipe.read(self.bench.detector.model.folder / RECIPE).members.values()
        stage = member.stages[-1]

        def extract() -> Features:
            batches = self.ours.batches(stage)
            frozen, rows = Frozen(rival.backbone, [rival.layer]), []
            for step in tqdm(range(-(-self.recipe.augmented_crops // BATCH)), "our data", mininterval=5):
                batch = batches.draw(BATCH, 0, step)
                rows.append(np.c_[batch.fake, _mean_features(frozen, list(batch.audio))[:, 0]])
            return np.concatenate(rows)

        key = (
            rival.backbone,
            rival.layer,
            self.ours.folder.name,
            self.ours.rooms,
            stage.mix,
            self.recipe.augmented_crops,
        )
        rows = self.bench.array(extract, key)
        rows = rows[rows[:, 0] >= 0]
        return rows[:, 1:], rows[:, 0] == 1

    def probes(self, rival: Rival, train: Labelled, suffix: str = "") -> list[Probe]:
        """One for each seed. Logistic regression has no use for more than one."""
        seeds = self.recipe.seeds[: 1 if rival.kind == "logistic" else None]
        dev = self.labelled(rival, self.dev)
        probes = [fit_probe(rival.kind, train, dev, seed) for seed in seeds]
        options = {"backbone": rival.backbone, "layer": rival.layer, "sizes": probes[0].sizes}
        file = self.bench.detector_file(f"{rival.features} {rival.kind}{suffix}")
        saving.save(file, "frozen", options, probes[0].state_dict(prefix="probe."))
        return probes

    def dev_eer(self, rival: Rival, probes: list[Probe]) -> float:
        features, fake = self.labelled(rival, self.dev)
        return float(np.mean([metrics.eer(p.score(features[~fake]), p.score(features[fake])) for p in probes]))

    def scores(self, rival: Rival, probes: list[Probe], suffix: str = "") -> Iterator[pd.DataFrame]:
        for condition, (seed, probe) in product(self.recipe.conditions, zip(self.recipe.seeds, probes, strict=False)):
            llr = probe.score(self.features(rival, self.waves(self.test, condition)))
            yield self.table(llr, features=rival.features + suffix, probe=rival.kind, seed=seed, condition=condition)

    def table(self, llr: metrics.Scores, **labels: object) -> pd.DataFrame:
        _, clusters = clusters_of(self.test)
        attacks = [clip["generator"] or "unnamed" for clip in self.test]
        return pd.DataFrame({**labels, "fake": are_fake(self.test), "attack": attacks, "cluster": clusters, "llr": llr})

    def padding(self, rival: Rival, probe: Probe) -> pd.DataFrame:
        """Test clips cut to lengths from 1 s up, scored alone and in padded batches."""
        whole, rng = self.waves(self.test), np.random.default_rng(0)
        chosen = rng.permutation(len(whole))[: self.recipe.padded_clips].tolist()
        cut = (whole[i][: rng.integers(RATE, HEARD + RATE)] for i in chosen)
        waves = self.bench.waves("cut", lambda: cut, whole.key, len(chosen))
        alone, padded = (probe.score(self.features(rival, waves, batch)) for batch in (1, BATCH))
        seconds = [len(waves[i]) / RATE for i in range(len(waves))]
        return pd.DataFrame({"features": rival.features, "seconds": seconds, "alone": alone, "padded": padded})

    def run(self) -> None:
        for name in self.recipe.backbones:
            self.frozen(name)  # a wrong name fails now, not after the others' hours
        rivals = [Rival(name, *rest) for name, layers in self.layers.items() for rest in product(layers, KINDS)]
        fitted = {rival: self.probes(rival, self.labelled(rival, self.train)) for rival in rivals}
        tables = [table for rival in rivals for table in self.scores(rival, fitted[rival])]
        ranked = sorted(rivals, key=lambda rival: self.dev_eer(rival, fitted[rival]))
        best = [next(rival for rival in ranked if rival.backbone == name) for name in self.recipe.backbones]
        for rival in best:
            tables += self.scores(rival, self.probes(rival, self.augmented(rival), AUGMENTED), AUGMENTED)
        for condition in self.recipe.conditions:
            llr = self.bench.shipped(self.waves(self.test, condition))
            tables.append(self.table(llr, features=SHIPPED, probe="own", seed=0, condition=condition))
        pd.concat(tables).to_csv(self.bench.out / SCORES, index_label="clip", float_format="%.4f")
        pd.concat(self.padding(rival, fitted[rival][0]) for rival in best).to_csv(self.bench.out / PADDING, index=False)
