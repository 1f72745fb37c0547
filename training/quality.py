"""How poor a window's recording is, measured from its spectrum."""

import math

import torch
from torch import Tensor

from earwitness.audio import RATE
from training.frontend import FFT, FLOOR

DECIBEL = 10 / math.log(10)
EDGE = -50  # dB: the band ends where less than this share of the energy lies above
LOWEST_BIN = 4  # 160 Hz; hum and rumble lie below
FRAMES = 5  # noise is measured over 50 ms


def bandwidth(power: Tensor) -> Tensor:
    """In Hz, for each window."""
    spectrum = power.mean(1) + FLOOR / 100
    above = spectrum @ torch.ones(int(power.shape[2]), int(power.shape[2])).tril()
    return (DECIBEL * (above / above[:, :1]).log() - EDGE).sigmoid().sum(1) * (RATE / FFT)


def clarity(power: Tensor) -> Tensor:
    """How many dB each window's mean energy stands over that of its quietest moments."""
    energy = torch.nn.functional.avg_pool1d(power[..., LOWEST_BIN:].mean(2)[:, None], FRAMES, 1)[:, 0] + FLOOR
    return DECIBEL * (energy.mean(1) / energy.amin(1)).log()
