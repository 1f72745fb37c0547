"""Generated sound that is not speech, so that the speech head learns to refuse it."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from earwitness.audio import RATE, Wave
from training.augment import coloured_noise

SAMPLES = 3 * RATE


def _note(rng: Generator, samples: int) -> np.ndarray:
    time = np.arange(samples) / RATE
    pitch = np.exp(rng.uniform(np.log(45), np.log(5000))) * np.ones(samples)
    if rng.random() < 0.25:
        pitch *= np.geomspace(1, np.exp(rng.uniform(-3, 3)), samples)
    if rng.random() < 0.2:
        pitch *= 1 + rng.uniform(0, 0.2) * np.sin(2 * np.pi * rng.uniform(0.5, 7) * time)
    phase, slope = 2 * np.pi * np.cumsum(pitch) / RATE, rng.uniform(0.3, 2.5)
    harmonics = range(1, rng.choice([2, 2, 5, 12, 40]), rng.integers(1, 3))
    note = sum(np.sin(k * phase) * (k * pitch < RATE / 2) / k**slope for k in harmonics)
    return np.asarray(note * np.exp(-time * rng.choice([0, 0, rng.uniform(0, 8)])))


def non_speech(rng: Generator) -> Wave:
    """A tone, sweep, chord, tune, hum, train of clicks or noise, steady or pulsing."""
    time, pick = np.arange(SAMPLES) / RATE, rng.random()
    if pick < 0.6:
        notes = rng.choice([1, 1, 4, 8, 16])
        voices = range(rng.choice([1, 1, 2, 3]))
        sound = sum(np.concatenate([_note(rng, SAMPLES // notes) for _ in range(notes)]) for _ in voices)
    elif pick < 0.65:
        sound = (np.arange(SAMPLES) % rng.integers(400, 8000) == 0).astype(float)
    else:
        sound = coloured_noise(SAMPLES, rng) if pick < 0.9 else rng.standard_normal(SAMPLES)
    if rng.random() < 0.35:
        shape = signal.square if rng.random() < 0.5 else np.sin
        sound = sound * (1 + shape(2 * np.pi * rng.uniform(0.5, 8) * time))
    return np.asarray(sound + 1e-6 * rng.standard_normal(SAMPLES), np.float32)
