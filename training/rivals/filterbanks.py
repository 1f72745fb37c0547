"""Log filterbank energies and cepstra, as convolutions and products, so that they export."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.fft import dct
from torch import Tensor, nn
from transformers.audio_utils import mel_filter_bank

from earwitness.audio import RATE
from training.frontend import FFT, HOP

SIZE = 512  # points of the transform; a frame of 25 ms is padded to it
BINS = SIZE // 2 + 1


def standardised(waves: Tensor) -> Tensor:
    centred = waves - waves.mean(1, keepdim=True)
    return centred / ((centred * centred).mean(1, keepdim=True) + 1e-12).sqrt()


class LogBank(nn.Module):
    """[clips, samples] to [clips, bands, frames]."""

    kernels: Tensor
    bank: Tensor

    def __init__(self, bank: NDArray[np.float64], shaping: NDArray[np.float64] | None = None, floor: float = 1e-4):
        """`bank` is [BINS, bands]. `shaping` is the matrix applied to each frame first; by default, Hann's window."""
        super().__init__()
        spectrum = np.fft.rfft(np.diag(np.hanning(FFT)) if shaping is None else shaping, SIZE, axis=0)
        kernels = torch.tensor(np.concatenate([spectrum.real, spectrum.imag])[:, None], dtype=torch.float32)
        self.register_buffer("kernels", kernels, persistent=False)
        self.register_buffer("bank", torch.tensor(bank.T, dtype=torch.float32), persistent=False)
        self.floor = floor

    def forward(self, waves: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            squares = nn.functional.conv1d(waves[:, None], self.kernels, stride=HOP).square()
            return (self.bank @ (squares[:, :BINS] + squares[:, BINS:])).clamp(min=self.floor).log()


def mel(bands: int) -> LogBank:
    return LogBank(mel_filter_bank(BINS, bands, 0, RATE / 2, RATE))


def _triangles(places: NDArray[np.float64], lowest: float, bands: int) -> NDArray[np.float64]:
    """Evenly spaced from `lowest` to the last bin, on the scale that gives each bin's place."""
    peaks = np.linspace(lowest, places[-1], bands + 2)
    return np.stack([np.interp(places, peaks, one) for one in np.eye(bands + 2)[1:-1]], 1)


def linear(bands: int) -> LogBank:
    return LogBank(_triangles(np.arange(BINS, dtype=np.float64), 0, bands))


def kaldi(bands: int) -> LogBank:
    """Kaldi's `fbank` with its defaults: mean removed, pre-emphasis of 0.97, Povey's window."""
    emphasis = np.eye(FFT) - 0.97 * np.eye(FFT, k=-1)
    emphasis[0, 0] -= 0.97
    shaping = np.diag(np.hanning(FFT) ** 0.85) @ emphasis @ (np.eye(FFT) - 1 / FFT)
    bank = _triangles(np.log1p(np.fft.rfftfreq(SIZE, 1 / RATE) / 700), np.log1p(20 / 700), bands)
    return LogBank(bank, shaping, float(np.finfo(np.float32).eps))


class Cepstra(nn.Module):
    """Cepstral coefficients, then their first and second differences: [clips, 3 * count, frames]."""

    cosines: Tensor

    def __init__(self, bank: LogBank, count: int = 20) -> None:
        super().__init__()
        self.bank = bank
        cosines = dct(np.eye(len(bank.bank)), axis=0, norm="ortho")[:count]
        self.register_buffer("cosines", torch.tensor(cosines, dtype=torch.float32), persistent=False)

    def forward(self, waves: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            parts = [self.cosines @ self.bank(standardised(waves))]
        for _ in range(2):
            padded = torch.cat([parts[-1][..., :1], parts[-1], parts[-1][..., -1:]], 2)
            parts.append((padded[..., 2:] - padded[..., :-2]) / 2)
        return torch.cat(parts, 1)


class Sinc(nn.Module):
    """Fixed band-pass filters, evenly spaced in mel (Ravanelli and Bengio, 2018): [clips, bands, samples]."""

    kernels: Tensor

    def __init__(self, bands: int, taps: int) -> None:
        super().__init__()
        edges = 1400 / RATE * np.expm1(np.linspace(0, np.log1p(RATE / 1400), bands + 1))[:, None]  # 1 is Nyquist
        kernels = np.diff(edges * np.sinc(edges * (np.arange(taps) - taps // 2)), axis=0) * np.hamming(taps)
        self.register_buffer("kernels", torch.tensor(kernels[:, None], dtype=torch.float32), persistent=False)

    def forward(self, waves: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return nn.functional.conv1d(standardised(waves)[:, None], self.kernels)
