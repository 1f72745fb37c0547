"""Two convolutional detectors on spectrograms."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from training.rivals import filterbanks


class MelCnn(nn.Module):
    """Four blocks of convolution, batch norm and pooling on 80 log-mel bands."""

    def __init__(self, widths: Sequence[int] = (16, 32, 64, 64)) -> None:
        super().__init__()
        self.mel = filterbanks.mel(80)
        blocks: list[nn.Module] = [nn.BatchNorm2d(1)]
        for before, after in pairwise([1, *widths]):
            blocks += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.MaxPool2d(2), nn.ReLU()]
        self.blocks = nn.Sequential(*blocks)
        self.score = nn.Sequential(nn.Dropout(0.2), nn.Linear(widths[-1] * (80 >> len(widths)), 1))

    def forward(self, waves: Tensor) -> Tensor:
        maps = self.blocks(self.mel(filterbanks.standardised(waves))[:, None])
        scores: Tensor = self.score(maps.mean(3).flatten(1))
        return scores[:, 0]


class _MaxFeatureMap(nn.Module):
    """A layer with twice the outputs, of which the larger of each pair is kept."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        both: Tensor = self.layer(x)
        half = int(both.shape[1]) // 2
        return torch.maximum(both[:, :half], both[:, half:])


class Lcnn(nn.Module):
    """The light CNN of Lavrentyeva et al. (2019) on 60 LFCC. Time is averaged where theirs is fixed and flattened."""

    # Each convolution's width and kernel, and whether pooling and batch norm follow it.
    LAYERS = (
        *((32, 5, True, False), (32, 1, False, True), (48, 3, True, True)),
        *((48, 1, False, True), (64, 3, True, False), (64, 1, False, True)),
        *((32, 3, False, True), (32, 1, False, True), (32, 3, True, False)),
    )

    def __init__(self) -> None:
        super().__init__()
        self.lfcc = nn.Sequential(filterbanks.Cepstra(filterbanks.linear(20)), nn.BatchNorm1d(60, affine=False))
        layers, before = list[nn.Module](), 1
        for width, kernel, pooled, normed in self.LAYERS:
            layers.append(_MaxFeatureMap(nn.Conv2d(before, 2 * width, kernel, padding=kernel // 2)))
            layers += [nn.MaxPool2d(2)] * pooled + [nn.BatchNorm2d(width, affine=False)] * normed
            before = width
        self.layers = nn.Sequential(*layers, nn.Dropout(0.75))
        self.score = nn.Sequential(_MaxFeatureMap(nn.Linear(3 * before, 160)), nn.BatchNorm1d(80), nn.Linear(80, 1))

    def forward(self, waves: Tensor) -> Tensor:
        scores: Tensor = self.score(self.layers(self.lfcc(waves)[:, None]).mean(3).flatten(1))
        return scores[:, 0]
