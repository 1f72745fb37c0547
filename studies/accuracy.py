"""How often the detector is right: by kind of clip, length and channel, beside the baselines."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from earwitness import Result, tables
from earwitness.audio import RATE, Wave, resample
from earwitness.batch import in_order
from earwitness.channels import CHANNELS, HELD_BACK, add_noise
from earwitness.manifest import Clip
from earwitness.metrics import wilson
from earwitness.tables import Table
from earwitness.terminal import band_of
from earwitness.trials import Trials
from studies import composites
from studies.bench import Bench, Waves, are_fake
from training import baselines
from training.augment import with_tones
from training.corpus import wave_of
from training.rivals.probes import Labelled, fit_probe

T = TypeVar("T")


def _as_16_bit(wave: Wave) -> Wave:
    return np.asarray(np.round(wave.clip(-1, 1) * 32767) / 32767)


def _hiss_around(wave: Wave) -> Wave:
    hiss = np.random.default_rng(0).standard_normal(len(wave) + 2 * RATE, np.float32)
    return add_noise(np.pad(wave, RATE), hiss, 70)


# Each change, and the rate of its samples.
CHANGES: dict[str, tuple[Callable[[Wave], Wave], int]] = {
    "Gain -30 dB": (lambda wave: wave * 10 ** (-30 / 20), RATE),
    "Gain -30 dB, saved in 16 bits": (lambda wave: _as_16_bit(wave * 10 ** (-30 / 20)), RATE),
    "Gain +6 dB, clipped and saved in 16 bits": (lambda wave: _as_16_bit(2 * wave), RATE),
    "1 s of silence at each end": (lambda wave: np.pad(wave, RATE), RATE),
    "1 s of faint hiss at each end": (lambda wave: _hiss_around(wave), RATE),
    "Hum, whine or a beep added": (lambda wave: with_tones(wave, np.random.default_rng(zlib.crc32(wave.data))), RATE),
    "44.1 kHz stereo": (lambda wave: np.stack([resample(wave, RATE, 44_100)] * 2), 44_100),
}


def _share(hits: Sequence[bool] | NDArray[np.bool_]) -> str:
    if not len(hits):
        return "–"
    low, high = wilson(int(sum(hits)), len(hits))
    return f"{100 * np.mean(hits):.1f} ({100 * low:.1f}–{100 * high:.1f})"


@dataclass
class Accuracy:
    bench: Bench
    train: list[Clip]  # this and dev are for the baselines alone
    dev: list[Clip]
    clips: list[Clip]

    def __post_init__(self) -> None:
        self.detector = self.bench.detector
        self.waves = list(in_order(lambda i: wave_of(self.clips[i].path), len(self.clips)))

    def check(self, items: Sequence[T], sound: Callable[[T], Wave], rate: int = RATE) -> list[Result]:
        return list(in_order(lambda i: self.detector.check(sound(items[i]), rate), len(items)))

    @cached_property
    def trials(self) -> Trials:
        return Trials.of(self.clips, self.check(self.waves, np.asarray))

    def features(self, name: str, clips: list[Clip]) -> Labelled:
        def extract() -> NDArray[np.float32]:
            return baselines.describe(
                baselines.BASELINES[name](), (wave_of(clip.path) for clip in tqdm(clips, name, mininterval=5))
            )

        return self.bench.array(extract, name, [clip.path.resolve() for clip in clips]), are_fake(clips)

    def through(self, channel: str) -> Waves:
        """The clips after a channel, seeded as `earwitness evaluate --channel` seeds it."""
        sent = (CHANNELS[channel](wave, np.random.default_rng(i)) for i, wave in enumerate(self.waves))
        return self.bench.waves(channel, lambda: sent, "whole", [clip.path.resolve() for clip in self.clips])

    def overview(self) -> Table:
        detectors = {"Earwitness": self.trials}
        for name in baselines.BASELINES:
            probe = fit_probe("logistic", self.features(name, self.train), self.features(name, self.dev))
            llr = probe.score(self.features(name, self.clips)[0])
            verdicts = [band_of(score, self.detector.settings) for score in llr.clip(-50, 50)]
            detectors[name] = Trials(self.clips, llr, np.array(verdicts))
        groups = {}
        for name, trials in detectors.items():
            groups[f"{name}: all"] = trials
            for column, title in (("unseen", "unseen generators"), ("matched", "matched")):
                if (trials.column(column) == "1").any():
                    groups[f"{name}: {title}"] = trials.group(column, "1")
        ours, fake = self.trials, self.trials.fake
        groups["Earwitness: real phone and laptop"] = ours.where(
            np.isin(ours.column("device"), ["phone", "laptop"]) & ~fake
        )
        for family in sorted(set(ours.column("family")[fake]) - {""}):
            groups[f"Earwitness: {family} fakes"] = ours.group("family", family)
        return tables.by_group("Detector and clips", {name: t.figures() for name, t in groups.items() if t.clips})

    def real_corpora(self) -> Table:
        real = self.trials.where(~self.trials.fake)
        groups = {name: group.figures(["speaker"]) for name, group in real.groups("corpus").items()}
        return tables.by_group("Corpus", groups, ("real", "real_ai", "real_human"))

    def lengths(self) -> Table:
        rng, pairs = np.random.default_rng(0), list(zip(self.clips, self.waves, strict=True))
        groups = {
            "1-2 s": [(clip, wave[: rng.integers(RATE, 2 * RATE)]) for clip, wave in pairs],
            "4 s": [(clip, wave[: 4 * RATE]) for clip, wave in pairs if len(wave) >= 4 * RATE],
            "over 8 s": [(clip, wave) for clip, wave in pairs if len(wave) > 8 * RATE],
            "60 s, joined from one speaker": list(composites.one_speaker(self.clips, self.waves)),
        }
        figures = {}
        for name, members in groups.items():
            if members:
                results = self.check(members, itemgetter(1))
                figures[name] = Trials.of([clip for clip, _ in members], results).figures()
        return tables.by_group("Length", figures)

    def channels(self) -> Table:
        figures = {"clean": self.trials.figures()}
        for name in list(CHANNELS)[1:]:
            results = self.check(range(len(self.clips)), self.through(name).__getitem__)
            figures[name + " (held back)" * (name in HELD_BACK)] = Trials.of(self.clips, results).figures()
        return tables.by_group("Channel", figures, tables.BRIEF[2:])

    def harmless_changes(self) -> Table:
        table = [["Change", "Verdicts changed %", "Between human and ai", "Real called ai %"]]
        for name, (change, rate) in CHANGES.items():
            after = Trials.of(self.clips, self.check(self.waves, change, rate)).verdict
            reversed_ = sum({a, b} == {"human", "ai"} for a, b in zip(self.trials.verdict, after, strict=True))
            table.append(
                [name, _share(after != self.trials.verdict), str(reversed_), _share(after[~self.trials.fake] == "ai")]
            )
        return table

    def splices(self) -> Table:
        made = list(composites.spliced(self.clips, self.waves, np.random.default_rng(0)))
        results = self.check(made, itemgetter(1))
        table = [["Insert", "Recordings", "Any segment flagged %", "Flagged at the right place %", "Called human %"]]
        for fake in (True, False):
            own = [(start, result) for (clip, _, start), result in zip(made, results, strict=True) if clip.fake == fake]
            flagged = [[s for s in r.segments if band_of(s.llr, self.detector.settings) == "ai"] for _, r in own]
            placed = [
                composites.overlap_over_union(f, start) >= 0.5 for f, (start, _) in zip(flagged, own, strict=True)
            ]
            shares = [bool(f) for f in flagged], placed, [result.verdict == "human" for _, result in own]
            table.append(["fake" if fake else "real", str(len(own)), *map(_share, shares)])
        return table

    def sections(self) -> Iterator[tuple[str, Table]]:
        for part in (
            self.overview,
            self.real_corpora,
            self.lengths,
            self.channels,
            self.harmless_changes,
            self.splices,
        ):
            yield part.__name__.replace("_", " ").capitalize(), part()
