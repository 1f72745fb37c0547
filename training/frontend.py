"""Waveform to spectrum: the part of the network that has no trained weights."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

FFT = 400  # samples, as Whisper's
HOP = 160  # samples
BINS = 184  # up to 7.3 kHz: what lies above tells of the resampler, not of the voice
HALF = FFT // 2
BLOCK = math.gcd(HALF, HOP)  # samples that are copied as one
LEVEL = 0.05  # every window's root mean square
FLOOR = 2e-6  # power per bin, 53 dB under white noise at LEVEL


class Spectrum(NamedTuple):
    """Windows at a common level. Each tensor is [windows, frames, BINS]."""

    real: Tensor
    imag: Tensor
    power: Tensor
    joined: int = 1  # how many windows in a row follow one another in the recording


def _fourier_kernels() -> Tensor:
    """Hann-weighted cosines and sines, from the middle of the frame outwards: [2, HALF, BINS]."""
    time = torch.arange(HALF, dtype=torch.float64)
    angle = 2 * math.pi / FFT * torch.outer(time, torch.arange(BINS))
    weight = torch.hann_window(FFT, dtype=torch.float64)[HALF:]
    weight[0] /= 2  # the middle sample is in both halves
    return (torch.stack([angle.cos(), -angle.sin()]) * weight[:, None]).float()


def _halves(audio: Tensor, first: int) -> Tensor:
    """[windows, frames, HALF]: each frame's samples from `first` on."""
    frames = (audio.shape[1] - FFT + HOP) // HOP
    blocks = audio[:, first : first + (frames - 1) * HOP + HALF].reshape(audio.shape[0], -1, BLOCK)
    chosen = torch.arange(frames)[:, None] * (HOP // BLOCK) + torch.arange(HALF // BLOCK)
    return blocks.index_select(1, chosen.flatten()).reshape(audio.shape[0], -1, HALF)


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
        # Folding halves the work. So would even and odd samples, but their sums cancel, and blur quiet bins.
        after, before = _halves(audio, HALF), _halves(audio, 1).flip(2)
        with torch.autocast("cpu", enabled=False):
            real, imag = (after + before) @ self.kernels[0], (after - before) @ self.kernels[1]
        return Spectrum(real, imag, real * real + imag * imag, joined)
