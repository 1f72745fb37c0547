"""The trained part of a detector: spans of equal windows in, a score and frames of speech for each out."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from training.backbones import BACKBONES
from training.frontend import FrontEnd, Spectrum
from training.heads import HEADS
from training.quality import bandwidth, clarity
from training.recipe import MemberRecipe


class Reading(NamedTuple):
    speech: Tensor  # [windows, frames], from 0 to 1
    measures: Tensor  # [windows, 4]: score, bandwidth, clarity, novelty


class Member(nn.Module):
    """A backbone with a speech head and a pooling head."""

    def __init__(self, recipe: MemberRecipe) -> None:
        super().__init__()
        self.backbone = BACKBONES[recipe.backbone](**recipe.options)
        self.speech = nn.Linear(self.backbone.width, 1)
        self.head = HEADS[recipe.head](self.backbone.width)

    def forward(self, spectrum: Spectrum) -> tuple[Tensor, Tensor | None, Tensor]:
        """The score and novelty of each window, and the logit of speech in each of its frames."""
        frames = self.backbone(spectrum).float()
        with torch.autocast("cpu", enabled=False):
            speech = self.speech(frames)[..., 0]
            score, novelty = self.head(frames, speech.detach().sigmoid())
        return score, novelty, speech


class Network(nn.Module):
    """Members on one front end. Their scores are averaged, and the first says which frames are speech."""

    def __init__(self, recipes: Sequence[MemberRecipe]) -> None:
        super().__init__()
        self.front_end = FrontEnd()
        self.members = nn.ModuleList(map(Member, recipes))
        self.weights = [recipe.weight for recipe in recipes]

    def _mean(self, values: Sequence[Tensor | None]) -> Tensor:
        given, weights = zip(
            *(pair for pair in zip(values, self.weights, strict=True) if pair[0] is not None), strict=True
        )
        return torch.stack(given, 1) @ torch.tensor([weight / sum(weights) for weight in weights])

    def forward(self, spans: Tensor) -> Reading:
        spectrum = self.front_end(spans)
        scores, novelties, speeches = zip(*(member(spectrum) for member in self.members), strict=True)
        score, novelty = self._mean(scores), self._mean(novelties)
        speech = (2.5 * speeches[0].sigmoid() - 0.75).clamp(0, 1)  # so that faint doubts do not add up over an hour
        return Reading(speech, torch.stack([score, bandwidth(spectrum.power), clarity(spectrum.power), novelty], 1))
