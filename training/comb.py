"""Listens for the faint, exact tones that a neural vocoder's upsampling leaves at multiples of its frame rate.

They lie far under the voice in any one frame, but keep their phase, so a whole span adds them up.
"""

import math
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from earwitness.audio import RATE
from training.frontend import BINS, FFT, FLOOR, HOP, LEVEL, Spectrum
from training.windows import SPAN

# In Hz: the frame rates of vocoders and codecs at 16, 24, 48 and 22.05 or 44.1 kHz, and those of their inner layers.
RATES = (
    *(25, 31.25, 50, 62.5, 80, 100, 125, 200, 250, 400, 500, 800, 1000, 2000),
    *(75, 93.75, 150, 187.5, 300, 375, 600, 750, 1200, 1500, 3000),
    *(22_050 / hop for hop in (256, 128, 64, 32, 16, 8, 4)),
)
HIGHEST = 7300  # Hz
EDGES = (1000, 3500, 5500)  # Hz; a rate's multiples are averaged within each band
FRAMES = SPAN // HOP
GAP = (FFT - 1) // HOP  # frames that would straddle two windows
AROUND = (3, 5)  # frames and bins over which a cell's level is taken
WHOLE = 2 * (LEVEL * FFT / 4) ** 2  # a bin's power under a tone as loud as the window
FAINTEST = 1e-9  # of WHOLE
FLOORS = 8  # bands
PLAIN = 2.2  # a tooth above this is seldom chance


def _teeth() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Every multiple of every rate, and the matrix that averages them by rate and band."""
    multiples = [np.round(np.arange(rate, HIGHEST, rate), 6) for rate in RATES]
    hertz = np.unique(np.concatenate(multiples))
    band = np.digitize(hertz, EDGES)
    groups = np.unique([np.isin(hertz, own) & (band == i) for own in multiples for i in range(len(EDGES) + 1)], axis=0)
    groups = groups[groups.any(1)]
    return hertz, (groups / groups.sum(1, keepdims=True)).T


def level_around(spectrum: Spectrum) -> Tensor:
    """Each cell's power, averaged with its neighbours'."""
    return nn.functional.avg_pool2d(spectrum.power[:, None], AROUND, 1, [n // 2 for n in AROUND])[:, 0] + FLOOR


def along_spans(cells: Tensor, joined: int) -> Tensor:
    """[windows, frames, BINS] as [spans, frames, BINS], with every frame at its own time."""
    return torch.cat([cells, torch.zeros_like(cells[:, :GAP])], 1).reshape(-1, joined * (cells.shape[1] + GAP), BINS)


class Teeth(nn.Module):
    """[spans, count]: how far each comb stands out, how faint a tone could be heard, and how loud the plain ones are.

    A comb is about 0.8 for noise. Loudness tells a vocoder's tones, some 70 dB under the voice, from hum or a beep.
    """

    waves: Tensor
    bins: Tensor
    cells: Tensor
    groups: Tensor
    floors: Tensor

    def __init__(self) -> None:
        super().__init__()
        hertz, groups = _teeth()
        # From frame to frame a tone's bin turns by a fixed angle. Many tones share one.
        turns, turn = np.unique(np.round(hertz * HOP / RATE % 1, 6) % 1, return_inverse=True)
        angles = 2 * math.pi * np.outer(turns, np.arange(FRAMES))
        self.turns, self.count = len(turns), 2 * groups.shape[1] + FLOORS + 1
        floors = np.eye(FLOORS).repeat(BINS // FLOORS, 0) / (BINS // FLOORS)
        for name, values in {
            "waves": np.r_[np.cos(angles), np.sin(angles)],
            "groups": groups,
            "floors": floors,
        }.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)
        bins = np.round(hertz * FFT / RATE).astype(int)
        for name, indices in {"bins": bins, "cells": turn * BINS + bins}.items():
            self.register_buffer(name, torch.tensor(indices), persistent=False)

    def forward(self, spectrum: Spectrum) -> Tensor:
        level, spans = level_around(spectrum), partial(along_spans, joined=spectrum.joined)
        size, frames = level.sqrt(), spectrum.joined * (level.shape[1] + GAP)
        waves, n = self.waves[:, :frames], self.turns
        real, imag = waves @ spans(spectrum.real / size), waves @ spans(spectrum.imag / size)
        along, across = real[:, :n] + imag[:, n:], imag[:, :n] - real[:, n:]
        power = (along * along + across * across).flatten(1).index_select(1, self.cells)
        chance, gain = spans(spectrum.power / level).sum(1) + 1, spans(1 / size).sum(1)
        heard = chance / (gain * gain * (WHOLE * FAINTEST))  # the loudness of a tone that only equals chance
        share = power / chance.index_select(1, self.bins)
        teeth = (share + 1).log()
        loud = (share * heard.index_select(1, self.bins) + 1).log() * (4 * (teeth - PLAIN)).sigmoid()
        features = [teeth @ self.groups, heard.log() @ self.floors, loud @ self.groups, loud.amax(1, keepdim=True)]
        return torch.cat(features, 1)
