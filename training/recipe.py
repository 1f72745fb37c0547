"""A recipe: one TOML file that says what to train, and how."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earwitness.errors import InputError


@dataclass(frozen=True)
class MemberRecipe:
    """One network of the detector. Members are trained apart, a core each, and their scores are averaged."""

    backbone: str  # a key of BACKBONES
    options: dict[str, Any]  # the backbone's arguments
    steps: int
    rate: float  # the backbone's peak learning rate
    head: str = "statistics"  # a key of HEADS
    head_first: int = 0  # steps before the backbone starts to learn
    pauses_from: int = 0  # the step from which some crops start or end in a pause
    optimiser: str = "adam"  # or muon, for the backbone's matrices
    decay: float = 0.05
    batch: int = 32
    seed: int = 0
    weight: float = 1  # in the average


@dataclass(frozen=True)
class Recipe:
    members: dict[str, MemberRecipe]
    mix: dict[str, float]  # each set of clips, and its share of the crops
    text: str
    about: str = ""  # Markdown for the model card

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            text = path.read_text("utf-8")
            table = tomllib.loads(text)
            members = {name: MemberRecipe(**member) for name, member in table.pop("members").items()}
            return cls(members, text=text, **table)
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"{path}: not a recipe ({error})") from error
