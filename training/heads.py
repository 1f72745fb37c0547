"""Pooling heads: frames of features, and how far each is speech, to one score a window."""

import torch
from torch import Tensor, nn


class Statistics(nn.Module):
    """A linear score of the features' mean and deviation over the speech."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(2 * width, affine=False, momentum=0.02)
        self.score = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * width, 1))

    def weigh(self, frames: Tensor, speech: Tensor) -> Tensor:
        return speech + 1e-3

    def forward(self, frames: Tensor, speech: Tensor) -> tuple[Tensor, Tensor]:
        """The score, and the novelty: about 1 for a window like those of training, more for a stranger."""
        weights = self.weigh(frames, speech)[:, None]
        weights = weights / weights.sum(2, keepdim=True)
        mean = weights @ frames
        centred = frames - mean
        deviation = (weights @ (centred * centred) + 1e-4).sqrt()
        standard = self.norm(torch.cat([mean, deviation], 2)[:, 0])
        return self.score(standard)[:, 0], (standard * standard).clamp(max=25).mean(1)


class Attentive(Statistics):
    """The same, with a learnt weight for each frame of speech."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.attention = nn.Sequential(nn.Linear(width, 32), nn.Tanh(), nn.Linear(32, 1), nn.Sigmoid())

    def weigh(self, frames: Tensor, speech: Tensor) -> Tensor:
        attention: Tensor = self.attention(frames)
        return super().weigh(frames, speech * attention[..., 0])


class Plain(nn.Module):
    """A linear score of a backbone's one frame. It cannot tell novelty."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)

    def forward(self, frames: Tensor, speech: Tensor) -> tuple[Tensor, None]:
        return self.score(frames[:, 0])[:, 0], None


HEADS: dict[str, type[nn.Module]] = {"statistics": Statistics, "attentive": Attentive, "plain": Plain}
