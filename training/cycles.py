"""Listens for a vocoder's frame rate in the sound itself, which swells and is mirrored in step with the frames.

Noise hides the comb's tones, but it carries these cycles. They show in the product of a sample and one just after it.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from earwitness.audio import RATE
from training.comb import along_spans, level_around
from training.frontend import BINS, FFT, HOP, Spectrum
from training.windows import SPAN, size_of

# Each rate in Hz at which the span is folded, and those of its multiples at which vocoders' layers run.
RATES = {
    25: (1, 2, 3, 4, 5, 8, 10, 16, 20, 32, 40, 48, 80),
    31.25: (1, 2, 3, 6, 12),
    80: (1, 2),
    44_100 / 2048: (1, 2, 4, 8, 16, 32, 64, 128, 256),
}
EDGES = (400, 1500, 4000)  # Hz; a rate's multiples are added up within each band
LAGS = 24  # samples
BESIDE = (0.13, 0.29)  # how far from each multiple chance is measured, as shares of the rate
HOPS = -(-FFT // HOP)  # that a frame reaches into


def _coarse(values: NDArray[np.float64]) -> Tensor:
    """Rounded so that the graph stores it in 8 bits."""
    return torch.tensor(np.round(values * 127) / 127, dtype=torch.float32)


class Evened(nn.Module):
    """[spans, samples]: the sound again, with its level evened out over time and frequency."""

    kernels: Tensor

    def __init__(self) -> None:
        super().__init__()
        angles = 2 * np.pi / FFT * np.outer(np.arange(BINS), np.arange(HOPS * HOP) - FFT // 2)
        window = np.pad(np.hanning(FFT + 1)[:-1], (0, HOPS * HOP - FFT))
        window /= np.tile(np.square(window).reshape(HOPS, HOP).sum(0), HOPS)  # so that overlaps leave no cycle
        kernels = np.r_[np.cos(angles), -np.sin(angles)] * window / np.sqrt(FFT)
        self.register_buffer("kernels", torch.tensor(kernels, dtype=torch.float32), persistent=False)

    def forward(self, spectrum: Spectrum) -> Tensor:
        size = level_around(spectrum).sqrt()
        cells = torch.cat([along_spans(part / size, spectrum.joined) for part in (spectrum.real, spectrum.imag)], 2)
        hops = (cells @ self.kernels).split(HOP, 2)
        frames = cells.shape[1]
        later = [nn.functional.pad(hop, (0, 0, i, 0))[:, :frames] for i, hop in enumerate(hops)]
        return torch.stack(later).sum(0).flatten(1)


class Fold(nn.Module):
    """[spans, count]: the logarithm of how far the multiples of one rate stand out. It is about 0 for noise."""

    weights: Tensor
    fourier: Tensor
    groups: Tensor

    def __init__(self, rate: float, layers: tuple[int, ...]) -> None:
        super().__init__()
        self.period, self.samples = RATE / rate, round(RATE / rate)
        multiples = np.arange(1, self.samples // 2 + 1)
        angles = 2 * np.pi / self.samples * np.outer(multiples, np.arange(self.samples))
        band = np.digitize(multiples * rate, EDGES)
        groups = np.unique([(multiples % n == 0) & (band == i) for n in layers for i in range(len(EDGES) + 1)], axis=0)
        groups = groups[groups.any(1)]
        self.count, periods = len(groups), np.arange(SPAN // self.samples)
        weights = np.r_[[np.ones(len(periods))], np.sqrt(2) * np.cos(2 * np.pi * np.outer(BESIDE, periods))]
        for name, values in {"weights": weights, "groups": np.tile(groups, 2).T}.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)
        self.register_buffer("fourier", _coarse(np.r_[np.cos(angles), np.sin(angles)]), persistent=False)

    def forward(self, products: Tensor) -> Tensor:
        """From [spans, samples, LAGS]. A period that is no whole number of samples starts at the nearest one."""
        periods = (size_of(products, 1) - 1).div(self.period).long()
        starts = (torch.arange(periods) * self.period + 0.5).long()  # type: ignore[call-overload]
        places = (starts[:, None] + torch.arange(self.samples)).flatten()
        stacked = products.index_select(1, places).reshape(-1, periods, self.samples * LAGS)  # type: ignore[call-overload]
        folded = (self.weights[:, :periods] @ stacked).reshape(-1, 1 + len(BESIDE), self.samples, LAGS)
        parts = self.fourier @ folded
        power: Tensor = (parts * parts).sum(3) @ self.groups + 1
        return (power[:, 0] / power[:, 1:].mean(1)).log()


class Folds(nn.Module):
    """[spans, count]: every rate's fold."""

    def __init__(self) -> None:
        super().__init__()
        folds = [Fold(*pair) for pair in RATES.items()]
        self.evened, self.folds, self.count = Evened(), nn.ModuleList(folds), sum(fold.count for fold in folds)

    def forward(self, spectrum: Spectrum) -> Tensor:
        wave = self.evened(spectrum)
        products = torch.stack([wave[:, lag : lag - LAGS] for lag in range(LAGS)], 1) * wave[:, None, :-LAGS]
        products = products.transpose(1, 2).contiguous()
        return torch.cat([fold(products) for fold in self.folds], 1)
