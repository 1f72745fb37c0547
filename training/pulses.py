"""How a voice's pulses and harmonics hang together, band by band.

One glottis drives all of a real voice, so its bands pulse together and its harmonics turn in step. Both show in
products of bins that lie a pitch apart, which a small convolutional network is slow to learn for itself.
"""

import numpy as np
import torch
from scipy.signal.windows import tukey
from torch import Tensor, nn

from training.frontend import BINS, FLOOR, Spectrum

WIDTH, STRIDE = 24, 16  # bins in a band, and from one band to the next
BANDS = (BINS - WIDTH) // STRIDE + 1
LAGS = 11  # bins: pitches up to 440 Hz
AROUND = 9  # bins over which a cell's level is taken
LEVELS = 4  # levels in a band
PLANES = 3 * LEVELS + 5 * LAGS


class Lags(nn.Module):
    """Each band's sum of x[bin] times the conjugate of x[bin - lag], for lags from 1: [windows, LAGS, frames, BANDS].

    It is the spectrum of the band's squared envelope, which takes two convolutions.
    """

    envelope: Tensor
    spectrum: Tensor

    def __init__(self) -> None:
        super().__init__()
        moments = np.arange(WIDTH + LAGS)[:, None] / (WIDTH + LAGS)  # enough that no lag wraps round
        taper = tukey(WIDTH + 2)[1:-1]
        to = taper / np.linalg.norm(taper) * np.exp(2j * np.pi * moments * np.arange(WIDTH))
        back = np.tile(np.exp(-2j * np.pi * moments * np.arange(1, LAGS + 1)).T / len(moments), 2)
        envelope = np.r_[np.stack([to.real, -to.imag], 1), np.stack([to.imag, to.real], 1)][:, :, None]
        for name, values in {"envelope": envelope, "spectrum": np.r_[back.real, back.imag][..., None, None]}.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def forward(self, *parts: Tensor) -> tuple[Tensor, Tensor]:
        """From the real part and, if there is one, the imaginary part, to both parts."""
        x = nn.functional.conv2d(torch.stack(parts, 1), self.envelope[:, : len(parts)], stride=(1, STRIDE))
        sums = nn.functional.conv2d(x * x, self.spectrum)
        return sums[:, :LAGS], sums[:, LAGS:]


def _size(real: Tensor, imag: Tensor) -> Tensor:
    return (real * real + imag * imag + 1e-6).sqrt()


def _levels(power: Tensor) -> Tensor:
    """[windows, LEVELS, frames, BANDS]"""
    step = STRIDE // LEVELS
    level = nn.functional.avg_pool2d(power[:, None], (1, 2 * step), (1, step))[:, 0, :, : BANDS * LEVELS]
    return (level + FLOOR).log().reshape(level.shape[0], -1, BANDS, LEVELS).permute(0, 3, 1, 2) / 4


class Coherence(nn.Module):
    """A spectrum's pairs of frames as [windows, PLANES, pairs, BANDS]."""

    def __init__(self) -> None:
        super().__init__()
        self.lags = Lags()

    def forward(self, spectrum: Spectrum) -> Tensor:
        now, before = (
            Spectrum(spectrum.real[:, rows], spectrum.imag[:, rows], spectrum.power[:, rows])
            for rows in (slice(1, None, 2), slice(0, -1, 2))
        )
        around = nn.functional.avg_pool2d((now.power + before.power)[:, None], (1, AROUND), 1, (0, AROUND // 2))[:, 0]
        even = 2 / (around + 2 * FLOOR)
        root = even.sqrt()

        # How strongly a band pulses at each rate, and when, against the other bands.
        real, imag = self.lags(now.real * root, now.imag * root)
        rest = real.sum(3, keepdim=True) - real, imag.sum(3, keepdim=True) - imag
        along, across = real * rest[0] + imag * rest[1], imag * rest[0] - real * rest[1]
        softer = _size(along, across).sqrt()

        # From frame to frame, each harmonic of one pitch turns by the same angle more than the one below.
        size = (now.power * before.power).sqrt() * even
        gain = (size + 0.01).rsqrt()
        possible, _ = self.lags(size * gain)
        gain = gain * even
        turn = now.real * before.real + now.imag * before.imag, now.imag * before.real - now.real * before.imag
        in_step = _size(*self.lags(turn[0] * gain, turn[1] * gain)) / (possible + 0.01)

        level = _levels(now.power)
        levels = [level, level - level.mean(2, keepdim=True), 3 * (level - _levels(before.power))]
        pulses = [2 * _size(real, imag), 2 * along / softer, 2 * across / softer]
        return torch.cat([*levels, *pulses, 6 * (possible - 0.6), (1.003 - in_step).clamp(min=0.003).log() + 1], 1)
