"""Listens for the faint, exact tones that a neural vocoder's upsampling leaves at multiples of its frame rate.

They lie far under the voice in any one frame, but keep their phase, so a whole window adds them up.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from earwitness.audio import RATE
from training.frontend import BINS, FFT, FLOOR, HOP, Spectrum
from training.windows import WINDOW

# In Hz: the frame rates of vocoders and codecs at 16, 24, 48 and 22.05 or 44.1 kHz, and those of their inner layers.
RATES = (
    *(25, 31.25, 50, 62.5, 80, 100, 125, 200, 250, 400, 500, 800, 1000, 2000),
    *(75, 93.75, 150, 187.5, 300, 375, 600, 750, 1200, 1500, 3000),
    *(22_050 / hop for hop in (256, 128, 64, 32, 16, 8, 4)),
)
HIGHEST = 7300  # Hz
EDGES = (1000, 3500, 5500)  # Hz; a rate's multiples are averaged within each band
FRAMES = (WINDOW - FFT) // HOP + 1
AROUND = (3, 5)  # frames and bins over which a cell's level is taken


def _teeth() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Every multiple of every rate, and the matrix that averages them by rate and band."""
    multiples = [np.round(np.arange(rate, HIGHEST, rate), 6) for rate in RATES]
    hertz = np.unique(np.concatenate(multiples))
    band = np.digitize(hertz, EDGES)
    groups = np.unique([np.isin(hertz, own) & (band == i) for own in multiples for i in range(len(EDGES) + 1)], axis=0)
    groups = groups[groups.any(1)]
    return hertz, (groups / groups.sum(1, keepdims=True)).T


class Teeth(nn.Module):
    """How far each comb stands out: about 0.8 for noise, [windows, combs]."""

    waves: Tensor
    cells: Tensor
    groups: Tensor

    def __init__(self) -> None:
        super().__init__()
        hertz, groups = _teeth()
        # From frame to frame a tone's bin turns by a fixed angle. Many tones share one.
        turns, turn = np.unique(np.round(hertz * HOP / RATE % 1, 6) % 1, return_inverse=True)
        angles = 2 * math.pi * np.outer(turns, np.arange(FRAMES))
        self.turns, self.count = len(turns), groups.shape[1]
        for name, values in {"waves": np.r_[np.cos(angles), np.sin(angles)], "groups": groups}.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)
        bins = np.round(hertz * FFT / RATE).astype(int)
        self.register_buffer("cells", torch.tensor(turn * BINS + bins), persistent=False)

    def forward(self, spectrum: Spectrum) -> Tensor:
        level = nn.functional.avg_pool2d(spectrum.power[:, None], AROUND, 1, [n // 2 for n in AROUND])[:, 0] + FLOOR
        waves, size = self.waves[:, : level.shape[1]], level.sqrt()
        real, imag, n = waves @ (spectrum.real / size), waves @ (spectrum.imag / size), self.turns
        along, across = real[:, :n] + imag[:, n:], imag[:, :n] - real[:, n:]
        share = (along * along + across * across) / ((spectrum.power / level).sum(1, keepdim=True) + 1)
        return (share.flatten(1).index_select(1, self.cells) + 1).log() @ self.groups
