"""Cheap changes made to every crop as it is drawn. None of them knows the crop's label."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from earwitness.audio import RATE, Wave
from earwitness.channels import add_noise, rms


def equaliser(hertz: Wave, rng: Generator, decibels: float) -> Wave:
    """The gain at each frequency of a random microphone: a smooth curve, sometimes with cuts and a notch."""
    knots = np.linspace(0, np.sqrt(RATE / 2), 10) ** 2
    gain = 10 ** (np.interp(hertz, knots, rng.normal(0, decibels, 10)).astype(np.float32) / 20)
    if rng.random() < 0.4:
        gain *= hertz**2 / np.sqrt(hertz**4 + np.float32(rng.uniform(40, 300)) ** 4)
    if rng.random() < 0.15:
        gain *= np.clip((np.float32(rng.uniform(3500, 7400)) - hertz) / 300, 0, 1)
    if rng.random() < 0.15:
        gain *= 1 - 0.97 * np.exp(-(((hertz - rng.uniform(500, 7000)) / rng.uniform(100, 700)) ** 2))
    return gain.astype(np.float32)


def coloured_noise(samples: int, rng: Generator) -> Wave:
    size = fft.next_fast_len(samples, real=True)
    hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    white = rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64)
    noise: Wave = fft.irfft(white * (hertz + 50) ** np.float32(-rng.uniform(0, 1)) * equaliser(hertz, rng, 3), size)
    return noise[:samples]


def with_pause(wave: Wave, speech: NDArray[np.float64], rng: Generator) -> tuple[Wave, NDArray[np.float64]]:
    """Quiet in place of one end. Corpora are trimmed and voice notes are not, and quiet must carry no evidence."""
    share, at_start = rng.uniform(0.03, 0.6), rng.random() < 0.5

    def quiet(size: int) -> NDArray[np.bool_]:
        return (np.arange(size) < share * size)[:: 1 if at_start else -1]

    noise = coloured_noise(len(wave), rng)
    noise *= rms(wave) / rms(noise) * 10 ** (-rng.uniform(25, 80) / 20)
    return np.where(quiet(len(wave)), noise, wave), speech * ~quiet(len(speech))


def with_tones(wave: Wave, rng: Generator) -> Wave:
    """Steady tones that real recordings have too: mains hum, a USB microphone's whine, or an electronic beep."""
    kind = rng.choice(["hum", "whine", "beep"])
    if kind == "hum":
        pitch, decibels = rng.choice([50, 60, 100, 120]) * (1 + rng.normal(0, 4e-4)), rng.uniform(15, 45)
    elif kind == "whine":
        pitch, decibels = 1000, rng.uniform(20, 55)
    else:
        pitch, decibels = rng.choice([400, 440, 500, 600, 750, 800, 1000, 1200, 1500, 2000, 3000]), rng.uniform(-5, 40)
    orders = np.arange(1, int((RATE / 2 - 1) / pitch) + 1)
    sizes = orders ** -rng.uniform(0, 4 if kind == "beep" else 2) * rng.random(len(orders))
    period = fft.irfft(np.r_[0, sizes * np.exp(2j * np.pi * rng.random(len(orders)))], 4096)
    tones = period[(np.arange(len(wave)) * (4096 * pitch / RATE)).astype(int) % 4096]
    return add_noise(wave, tones.astype(np.float32), decibels)


class Augmenter:
    def __init__(self, rooms: Sequence[Wave], noises: Sequence[Wave]) -> None:
        self.rooms, self.noises = rooms, noises

    def room(self, rng: Generator) -> Wave:
        """A measured room, shortened and brought closer to the microphone by random amounts."""
        response = self.rooms[int(rng.integers(len(self.rooms)))]
        response = response[np.abs(response).argmax() :][: RATE // 2]
        tail: Wave = response * np.exp(-np.arange(len(response), dtype=np.float32) / np.float32(rng.uniform(300, 3000)))
        tail[:16] = 0
        tail *= 10 ** (-rng.uniform(0, 20) / 20) / (np.linalg.norm(tail) + 1e-9)
        tail[0] = 1
        return tail

    def noise(self, samples: int, rng: Generator) -> Wave:
        if not self.noises or rng.random() < 0.5:
            return coloured_noise(samples, rng)
        noise = self.noises[int(rng.integers(len(self.noises)))]
        return np.resize(np.roll(noise, rng.integers(len(noise))), samples)

    def __call__(self, crop: Wave, samples: int, rng: Generator) -> Wave:
        """`crop` played in `samples` samples, which changes its speed and pitch, in a random place."""
        spectrum = fft.rfft(crop)
        hertz = fft.rfftfreq(len(crop), 1 / RATE).astype(np.float32)
        if rng.random() < 0.7:
            spectrum *= equaliser(hertz, rng, 4)
        if self.rooms and rng.random() < 0.1:
            spectrum *= fft.rfft(self.room(rng), len(crop))
        wave: Wave = fft.irfft(spectrum, samples)
        wave *= rng.choice([-1, 1]) / rms(wave)  # the front end sets the level, so only clipping needs teaching
        if rng.random() < 0.08:
            drive = np.float32(rng.uniform(1.5, 5))
            wave = np.clip(wave, -drive, drive) if rng.random() < 0.5 else drive * np.tanh(wave / drive)
        if rng.random() < 0.3:
            wave = add_noise(wave, self.noise(samples, rng), rng.uniform(10, 50))
        return wave
