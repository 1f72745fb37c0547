"""BEAT2AASIST: an encoder's top layers are fused, split in two, and each half goes through its own AASIST."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from training.rivals.aasist import NODES, WIDTHS, AasistBranch
from training.rivals.patches import PatchEncoder

SPLITS = {"none": None, "frequency": 3, "channel": 4}  # the axis of [clips, layers, times, bands, width] to halve
FUSIONS = ("none", "concatenation", "cnn", "se")


class _CnnGate(nn.Module):
    """Weighs the layers by what three convolutions see in the spectrogram."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        blocks: list[nn.Module] = []
        for before, after in pairwise((1, 8, 16, 32)):
            convolution = nn.Conv2d(before, after, 3, 2 if before == 1 else 1, 1)
            blocks += [convolution, nn.BatchNorm2d(after), nn.MaxPool2d(2), nn.ReLU()]
        self.weights = nn.Sequential(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, layers))

    def forward(self, spectrogram: Tensor, patches: Tensor) -> Tensor:
        logits: Tensor = self.weights(spectrogram[:, None])
        return logits.softmax(1)


class _SeGate(nn.Module):
    """Weighs the layers by their own means, through squeeze and excitation (Hu et al., 2018)."""

    def __init__(self, layers: int, width: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(width, 1)
        self.excite = nn.Sequential(nn.Linear(layers, 2 * layers), nn.ReLU(), nn.Linear(2 * layers, layers))

    def forward(self, spectrogram: Tensor, patches: Tensor) -> Tensor:
        logits: Tensor = self.excite(self.squeeze(patches.flatten(2, 3).mean(2))[..., 0])
        return logits.softmax(1)


class BackEnd(nn.Module):
    """All that follows the encoder. With neither split nor fusion it is the challenge's BEATs-AASIST baseline."""

    def __init__(
        self,
        width: int,
        top: int,
        split: str,
        fusion: str,
        projected: int = 128,
        widths: Sequence[int] = WIDTHS,
        nodes: Sequence[int] = NODES,
    ) -> None:
        """A branch projects each patch to `projected` numbers, which are the rows of its AASIST's map."""
        super().__init__()
        self.axis, self.kept = SPLITS[split], 1 if fusion == "none" else top
        self.gate = _CnnGate(top) if fusion == "cnn" else _SeGate(top, width) if fusion == "se" else None
        count, planes = 2 if self.axis else 1, top if fusion == "concatenation" else 1
        self.projections = nn.ModuleList(
            nn.Linear(width // (1 + (split == "channel")), projected) for _ in range(count)
        )
        self.branches = nn.ModuleList(AasistBranch(planes, projected, 1, widths, nodes) for _ in range(count))
        self.score = nn.Sequential(nn.Dropout(0.5), nn.Linear(count * 5 * nodes[1], 1))

    def embeddings(self, spectrogram: Tensor, patches: Tensor) -> list[Tensor]:
        """One for each branch: the lower bands or channels first."""
        patches = patches[:, -self.kept :]
        if self.gate:
            patches = (self.gate(spectrogram, patches)[:, None] @ patches.flatten(2)).view_as(patches[:, :1])
        parts = patches.chunk(2, self.axis) if self.axis else [patches]
        maps = (project(part.flatten(2, 3)) for project, part in zip(self.projections, parts, strict=True))
        return [branch(own.transpose(2, 3)) for branch, own in zip(self.branches, maps, strict=True)]

    def forward(self, spectrogram: Tensor, patches: Tensor) -> Tensor:
        scores: Tensor = self.score(torch.cat(self.embeddings(spectrogram, patches), 1))
        return scores[:, 0]


def spec_augment(x: Tensor, axes: Sequence[int], share: float) -> Tensor:
    """Sets one random stretch along each axis, of up to `share` of it, to zero (Park et al., 2019)."""
    kept = torch.ones([1] * x.ndim, dtype=torch.bool)
    for axis in axes:
        size, shape = x.shape[axis], [len(x), *(x.shape[i] if i == axis else 1 for i in range(1, x.ndim))]
        length = (torch.rand(len(x), 1) * share * size).round()
        offset = torch.arange(size) - (torch.rand(len(x), 1) * (size - length + 1)).floor()
        kept = kept & ((offset < 0) | (offset >= length)).reshape(shape)
    return x * kept


class Beat2Aasist(nn.Module):
    def __init__(self, encoder: str, top: int, depth: int | None = None, masked: float = 0, **back_end: Any) -> None:
        """In training, up to `masked` of the frames and of the bands are blanked."""
        super().__init__()
        self.encoder, self.masked = PatchEncoder(encoder, top, depth), masked
        self.back_end = BackEnd(self.encoder.width, top, **back_end)

    def forward(self, waves: Tensor) -> Tensor:
        spectrogram = self.encoder.spectrogram(waves)
        if self.training:
            spectrogram = spec_augment(spectrogram, (1, 2), self.masked)
        scores: Tensor = self.back_end(spectrogram, self.encoder(spectrogram))
        return scores
