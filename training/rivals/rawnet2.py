"""RawNet2 (Tak et al., 2021): fixed sinc filters, residual blocks that rescale their feature maps, and a GRU."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from training.rivals.filterbanks import Sinc


def _activation(width: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm1d(width), nn.LeakyReLU(0.3))


class _Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        convolutions = nn.Conv1d(before, after, 3, padding=1), nn.Conv1d(after, after, 3, padding=1)
        self.path = nn.Sequential(_activation(before), convolutions[0], _activation(after), convolutions[1])
        self.shortcut = nn.Identity() if before == after else nn.Conv1d(before, after, 1)
        self.scale = nn.Sequential(nn.Conv1d(after, after, 1), nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        pooled = nn.functional.max_pool1d(self.path(x) + self.shortcut(x), 3)
        scale: Tensor = self.scale(pooled.mean(2, keepdim=True))
        return pooled * scale + scale


class RawNet2(nn.Module):
    """The defaults are those of the ASVspoof 2021 baseline."""

    def __init__(
        self, widths: Sequence[int] = (20, 20, 128, 128, 128, 128), taps: int = 1025, size: int = 1024, depth: int = 3
    ) -> None:
        """`size` and `depth` are the GRU's."""
        super().__init__()
        self.sinc = Sinc(widths[0], taps)
        blocks = [_Block(*pair) for pair in pairwise([widths[0], *widths])]
        self.blocks = nn.Sequential(
            nn.MaxPool1d(3), nn.BatchNorm1d(widths[0]), nn.SELU(), *blocks, nn.BatchNorm1d(widths[-1]), nn.SELU()
        )
        self.gru = nn.GRU(widths[-1], size, depth, batch_first=True)
        self.score = nn.Sequential(nn.Linear(size, size), nn.Linear(size, 1))

    def forward(self, waves: Tensor) -> Tensor:
        states, _ = self.gru(self.blocks(self.sinc(waves).abs()).transpose(1, 2))
        scores: Tensor = self.score(states[:, -1])
        return scores[:, 0]
