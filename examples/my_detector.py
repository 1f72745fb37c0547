"""A detector from outside Earwitness, to show the contract. Its weights are random, so its answers mean nothing.

python -m export examples/my_detector.py:build my-model
python -m parity --model my-model
earwitness serve --model my-model
"""

import torch
from torch import Tensor, nn


class MyDetector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Conv1d(1, 16, kernel_size=256, stride=128)
        self.score = nn.Linear(16, 1)

    def forward(self, windows: Tensor) -> Tensor:
        """[windows, samples] at 16 kHz in; for each window a log-likelihood ratio out, positive for AI."""
        energy = self.filters(windows[:, None]).square().mean(2)
        scores: Tensor = self.score((energy + 1e-6).log())
        return scores[:, 0]


def build() -> nn.Module:
    torch.manual_seed(0)  # load your checkpoint here
    return MyDetector()
