"""Speech of both classes that no voice-note codec has touched, so that a clean file is no stranger to the model."""

import csv
import random
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import soundfile
from tqdm import tqdm

from earwitness.audio import RATE, Wave
from training import voices
from training.corpus import decoded

PROMPTS = Path("/usr/share/asterisk/sounds")  # Debian's asterisk-core-sounds-*-g722
PROMPT_BYTES = range(20_000, 64_000)  # 2.5 to 8 s
COLUMNS = ("path", "label", "source", "corpus", "generator", "speaker", "matched", "licence")

Addition = tuple[Wave, dict[str, str]]


def _prompts(rng: random.Random, clips: int) -> Iterator[Addition]:
    for speaker in sorted(PROMPTS.glob("??_??_?_*")):
        licence = "CC-BY-3.0" if speaker.name.startswith(("it", "ru")) else "CC-BY-SA-3.0"
        files = [file for file in sorted(speaker.glob("*.g722")) if file.stat().st_size in PROMPT_BYTES]
        for file in rng.sample(files, min(clips, len(files))):
            with av.open(str(file), format="g722") as container:
                wave = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
            columns = {"label": "real", "source": "asterisk", "corpus": "asterisk-core-sounds", "speaker": speaker.name}
            yield wave / np.float32(32768), columns | {"licence": licence}


def _asvspoof(root: Path) -> Iterator[Addition]:
    return ((item.wave, item.columns) for item in decoded([root]))


def _all(asvspoof: Path | None, kokoro_voices: Path | None) -> Iterator[Addition]:
    rng = random.Random(0)
    yield from _prompts(rng, 40)
    if asvspoof:
        yield from _asvspoof(asvspoof)
    made = {"piper": voices.piper(25, rng), "kokoro": voices.kokoro(kokoro_voices, 2, rng) if kokoro_voices else ()}
    for name, clips in made.items():
        for speaker, wave in clips:
            yield wave, {"label": "fake", "source": name, "corpus": name, "generator": name, "speaker": speaker}


def write_additions(folder: Path, asvspoof: Path | None, kokoro_voices: Path | None) -> Path:
    """Write FLAC files into `folder`, and return their manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for number, (wave, columns) in enumerate(tqdm(_all(asvspoof, kokoro_voices), "additions", mininterval=5)):
        rows.append({"path": f"{number:05}.flac", **columns})
        soundfile.write(folder / rows[-1]["path"], wave.clip(-1, 1), RATE)
    with (folder / "additions.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows)
    return folder / "additions.csv"
