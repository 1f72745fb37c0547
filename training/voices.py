"""Fresh fakes from Piper and Kokoro, saved without loss."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from piper.phonemize_espeak import EspeakPhonemizer

from earwitness.audio import Wave, resample

PIPER = ("en_US/ljspeech/medium", "en_US/john/medium", "en_GB/cori/high")
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
KOKORO_RATE = 24_000  # Hz

OPENINGS = ("Listen,", "Hi, it's me.", "Well,", "Sorry,", "Good news!", "By the way,", "Okay, so", "Honestly,", "", "")
WHO = ("my brother", "the landlord", "your teacher", "a young nurse", "the new driver", "Judith", "our neighbour")
DID = ("forgot", "just found", "never paid for", "should bring", "photographed", "is looking for", "chose", "washed")
WHAT = ("the yellow jacket", "three boxes", "a cheap watch", "those keys", "the usual order", "five thousand euros")
WHEN = ("this morning.", "at the station.", "again, right?", "before lunch!", "on Thursday.", "by the old bridge.")


def sentence(rng: random.Random) -> str:
    return " ".join(rng.choice(words) for words in (OPENINGS, WHO, DID, WHAT, WHEN)).strip()


def piper(clips: int, rng: random.Random) -> Iterator[tuple[str, Wave]]:
    for place in PIPER:
        name = place.replace("/", "-")
        graph, config = (
            hf_hub_download("rhasspy/piper-voices", f"en/{place}/{name}.onnx{end}") for end in ("", ".json")
        )
        voice = PiperVoice.load(graph, config)
        for _ in range(clips):
            style = SynthesisConfig(length_scale=rng.uniform(0.85, 1.2), noise_scale=rng.uniform(0.4, 0.8))
            wave = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence(rng), style)])
            yield name, resample(wave, voice.config.sample_rate)


def kokoro(voices: Path, clips: int, rng: random.Random) -> Iterator[tuple[str, Wave]]:
    """`voices` is the folder of that name in the npm package kokoro-js."""
    session = onnxruntime.InferenceSession(hf_hub_download(KOKORO, "onnx/model.onnx"))
    vocabulary = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_text())["model"]["vocab"]
    phonemizer = EspeakPhonemizer()
    for file in sorted(voices.glob("*.bin")):
        styles = np.fromfile(file, np.float32).reshape(-1, 1, 256)  # one for each length of text
        for _ in range(clips):
            phonemes = " ".join("".join(part) for part in phonemizer.phonemize("en-us", sentence(rng)))
            ids = [vocabulary[phoneme] for phoneme in phonemes if phoneme in vocabulary]
            feed = {
                "input_ids": [[0, *ids, 0]],
                "style": styles[len(ids)],
                "speed": np.array([rng.uniform(0.9, 1.2)], np.float32),
            }
            yield file.stem, resample(session.run(None, feed)[0].ravel(), KOKORO_RATE)
