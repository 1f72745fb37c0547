"""The length groups, and clips that fill them without any corpus."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from earwitness.audio import RATE, Wave, load, resample
from earwitness.channels import SEEN
from earwitness.manifest import Clip
from earwitness.model import HOME

# Each group's test of a length in seconds, then the range of lengths and the number of the generated clips.
GROUPS: dict[str, tuple[Callable[[float], bool], tuple[float, float], int]] = {
    "under 2 s": (lambda s: s < 2, (0.6, 1.99), 20),
    "2-3 s": (lambda s: 2 <= s < 3, (2, 2.99), 20),
    "3-4 s": (lambda s: 3 <= s < 4, (3, 3.99), 20),
    "exactly 4 s": (lambda s: s == 4, (4, 4), 20),
    "4-30 s": (lambda s: 4 < s <= 30, (4.01, 20), 20),
    "over 30 s": (lambda s: s > 30, (30.1, 45), 5),
}


def group_of(seconds: float) -> str:
    return next(name for name, (holds, _, _) in GROUPS.items() if holds(seconds))


def speech(fake: bool, seconds: float, rng: np.random.Generator) -> Wave:
    """One of the page's examples, from a random place, at a random speed, through a random channel."""
    voice = load(HOME / "web" / "examples" / ("generated-voice.opus" if fake else "real-audiobook.opus"))
    voice = resample(voice, int(rng.integers(145, 176)) * 100)
    wave = np.resize(np.roll(voice, rng.integers(len(voice))), round(seconds * RATE))
    wave = SEEN[rng.choice(["clean", "clean", "phone", "replay"])](wave, rng)
    return wave * np.float32(rng.uniform(0.05, 0.9) / np.abs(wave).max())


def generate(folder: Path, most: int | None = None) -> list[Clip]:
    """Labelled 16 kHz WAV files for every group, or `most` for each."""
    rng, clips = np.random.default_rng(0), list[Clip]()
    for _, lengths, count in GROUPS.values():
        for i in range(count if most is None else min(count, most)):
            clips.append(Clip(folder / f"{len(clips):03}.wav", fake=bool(i % 2)))
            soundfile.write(clips[-1].path, speech(clips[-1].fake, rng.uniform(*lengths), rng), RATE)
    return clips
