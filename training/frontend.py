"""Waveform to spectrum: the part of the network that has no trained weights."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

FFT = 400  # samples, as Whisper's
HOP = 160  # samples
BINS = 184  # up to 7.3 kHz: what lies above tells of the resampler, not of the voice
LOW = FFT // 4 + 1  # bins; those above follow from the same sums over even and odd samples
LEVEL = 0.05  # every window's root mean square
FLOOR = 2e-6  # power per bin, 53 dB under white noise at LEVEL


class Spectrum(NamedTuple):
    """Windows at a common level. Each tensor is [windows, frames, BINS]."""

    real: Tensor
    imag: Tensor
    power: Tensor
    joined: int = 1  # how many windows in a row follow one another in the recording


def _fourier_kernels() -> Tensor:
    """Hann-weighted cosines, then sines, with zero phase in the middle of the frame: [2 * LOW, 1, FFT]."""
    time = torch.arange(FFT, dtype=torch.float64) - FFT // 2
    angle = 2 * math.pi / FFT * torch.outer(torch.arange(LOW, dtype=torch.float64), time)
    return (torch.cat([angle.cos(), -angle.sin()]) * torch.hann_window(FFT, dtype=torch.float64))[:, None].float()


class FrontEnd(nn.Module):
    """Sets each window's level and takes its spectrum. No frame reaches past the window, so nothing is padded."""

    kernels: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("kernels", _fourier_kernels(), persistent=False)

    def forward(self, windows: Tensor) -> Spectrum:
        """From [windows, samples], or [spans, windows in each, samples]."""
        joined, windows = windows.shape[1] if windows.ndim == 3 else 1, windows.flatten(0, -2)
        audio = windows - windows.mean(1, keepdim=True)
        audio = audio * (LEVEL / ((audio * audio).mean(1, keepdim=True) + 1e-14).sqrt())
        with torch.autocast("cpu", enabled=False):
            even = nn.functional.conv1d(audio[:, None, :-1:2], self.kernels[..., ::2], stride=HOP // 2)
            odd = nn.functional.conv1d(audio[:, None, 1::2], self.kernels[..., 1::2], stride=HOP // 2)
        low, high, mirrored = even + odd, even - odd, FFT // 2 - torch.arange(LOW, BINS)
        real = torch.cat([low[:, :LOW], high.index_select(1, mirrored)], 1).transpose(1, 2).contiguous()
        imag = torch.cat([low[:, LOW:], -high.index_select(1, LOW + mirrored)], 1).transpose(1, 2).contiguous()
        return Spectrum(real, imag, real * real + imag * imag, joined)
