"""AASIST (Jung et al., 2022): residual blocks on a time-frequency map, then graph attention along both of its axes."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from training.rivals.filterbanks import Sinc
from training.rivals.graphs import GraphAttention, GraphPool, Inference

WIDTHS = (32, 32, 64, 64, 64, 64)
NODES = (64, 32)  # a node's width in each graph alone, and in the two together


class _Block(nn.Module):
    def __init__(self, before: int, after: int, shrink: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            nn.Conv2d(before, after, (2, 3), padding=(1, 1)),
            nn.BatchNorm2d(after),
            nn.SELU(),
            nn.Conv2d(after, after, (2, 3), padding=(0, 1)),
        )
        self.shortcut = nn.Identity() if before == after else nn.Conv2d(before, after, (1, 3), padding=(0, 1))
        self.pool = nn.MaxPool2d((1, shrink)) if shrink > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        pooled: Tensor = self.pool(self.path(maps) + self.shortcut(maps))
        return pooled


class AasistBranch(nn.Module):
    """[clips, planes, rows, times] to [clips, width]."""

    def __init__(
        self,
        planes: int,
        rows: int,
        shrink: int,
        widths: Sequence[int] = WIDTHS,
        nodes: Sequence[int] = NODES,
        pool: int = 3,
    ) -> None:
        """Rows are first pooled by 3 and time by `pool`. Each block then pools time by `shrink`."""
        super().__init__()
        self.width = 5 * nodes[1]
        blocks = (_Block(*pair, shrink) for pair in pairwise([planes, *widths]))
        self.blocks = nn.Sequential(nn.MaxPool2d((3, pool)), nn.BatchNorm2d(planes), nn.SELU(), *blocks)
        self.positions = nn.Parameter(torch.randn(rows // 3, widths[-1]))
        self.spectral, self.temporal = (
            nn.Sequential(GraphAttention(widths[-1], nodes[0], 2), GraphPool(nodes[0], kept)) for kept in (0.5, 0.7)
        )
        self.passes = nn.ModuleList(Inference(nodes[0], nodes[1], 100, 0.5) for _ in range(2))

    def forward(self, maps: Tensor) -> Tensor:
        sizes = self.blocks(maps).abs().permute(0, 2, 3, 1)
        graphs = self.temporal(sizes.amax(1)), self.spectral(sizes.amax(2) + self.positions)
        temporal, spectral, stack = map(torch.maximum, *(inference(*graphs) for inference in self.passes))
        readout = [part for nodes in (temporal, spectral) for part in (nodes.abs().amax(1), nodes.mean(1))]
        return torch.cat([*readout, stack[:, 0]], 1)


class Aasist(nn.Module):
    """On the raw waveform. The defaults are the authors'."""

    def __init__(self, widths: Sequence[int] = WIDTHS, nodes: Sequence[int] = NODES, pool: int = 3) -> None:
        super().__init__()
        self.sinc, self.branch = Sinc(70, 129), AasistBranch(1, 70, 3, widths, nodes, pool)
        self.score = nn.Sequential(nn.Dropout(0.5), nn.Linear(self.branch.width, 1))

    def forward(self, waves: Tensor) -> Tensor:
        scores: Tensor = self.score(self.branch(self.sinc(waves).abs()[:, None]))
        return scores[:, 0]
