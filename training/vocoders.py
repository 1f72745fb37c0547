"""Real speech made again by a vocoder: fakes that differ from their originals in the synthesis alone."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyworld
import torch
from numpy.random import Generator
from torch import Tensor
from transformers.audio_utils import mel_filter_bank

from earwitness.audio import RATE, Wave


def world(wave: Wave, rng: Generator) -> Wave:
    """WORLD (Morise et al., 2016): pitch, envelope and noisiness, played by pulses and noise."""
    x = wave.astype(np.float64)
    period = float(rng.choice([5, 10]))  # ms
    pitch, times = pyworld.dio(x, RATE, frame_period=period)
    pitch = pyworld.stonemask(x, pitch, times, RATE)
    envelope, noisiness = pyworld.cheaptrick(x, pitch, times, RATE), pyworld.d4c(x, pitch, times, RATE)
    made: Wave = pyworld.synthesize(pitch, envelope, noisiness, RATE, period)[: len(wave)].astype(np.float32)
    return made


@cache
def _mel(size: int, bands: int) -> tuple[Tensor, Tensor]:
    bank = torch.tensor(mel_filter_bank(size // 2 + 1, bands, 0, RATE / 2, RATE, "slaney", "slaney").T).float()
    return bank, torch.linalg.pinv(bank)


def griffin_lim(wave: Wave, rng: Generator) -> Wave:
    """A mel spectrogram, given a new phase by the fast Griffin-Lim algorithm (Perraudin et al., 2013)."""
    size = int(rng.choice([512, 640, 768]))
    window = torch.hann_window(size)

    def analyse(x: Tensor) -> Tensor:
        return torch.stft(x, size, window=window, return_complex=True)

    def play(spectrum: Tensor) -> Tensor:
        return torch.istft(spectrum, size, window=window, length=len(wave))

    bank, inverse = _mel(size, int(rng.choice([80, 100])))
    magnitude = (inverse @ (bank @ analyse(torch.from_numpy(wave)).abs())).clamp(min=1e-7)
    last = guess = torch.polar(magnitude, torch.from_numpy(rng.random(magnitude.shape, np.float32)) * 2 * torch.pi)
    for _ in range(rng.integers(8, 24)):
        now = analyse(play(magnitude * guess.sgn()))
        guess, last = now + 0.9 * (now - last), now
    return play(magnitude * guess.sgn()).numpy()


VOCODERS: dict[str, Callable[[Wave, Generator], Wave]] = {"world": world, "griffin-lim": griffin_lim}
