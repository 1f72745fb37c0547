"""A recipe: one TOML file that says what to train, and how."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from earwitness.errors import InputError

SUBJECTS = ("speech", "sound")


@dataclass(frozen=True)
class MemberRecipe:
    """One network of the detector. Members are trained apart, a core each, and their scores are averaged."""

    backbone: str  # a key of BACKBONES
    options: dict[str, Any]  # the backbone's arguments
    steps: int
    rate: float  # the backbone's peak learning rate
    mix: dict[str, float] = field(default_factory=lambda: {"original": 1})  # each set of clips, and its share of crops
    head: str = "statistics"  # a key of HEADS
    head_first: int = 0  # steps before the backbone starts to learn
    pauses_from: int = 0  # the step from which some crops start or end in a pause
    tones_from: int = 0  # the step from which some crops get hum, whine or a beep
    sped: float = 0.5  # share of the crops that are played faster or slower
    toned: float = 0.1  # share of the crops that get hum, whine or a beep
    crops: Sequence[float] = (1, 1.5, 2)  # their lengths in seconds
    optimiser: str = "adam"  # or muon, for the backbone's matrices
    decay: float = 0.05
    batch: int = 32
    seed: int = 0
    weight: float = 1  # in the average
    then: list[dict[str, Any]] = field(default_factory=list)  # later stages, each as the keys that it changes

    @property
    def stages(self) -> list["MemberRecipe"]:
        """Each stage starts from the weights that the one before ended with."""
        first = replace(self, weight=1, then=[])
        return [
            first,
            *(
                replace(first, **{"head_first": 0, "pauses_from": 0, "tones_from": 0, **changed})
                for changed in self.then
            ),
        ]


def _member(keys: dict[str, Any], mixes: dict[str, dict[str, float]]) -> MemberRecipe:
    for stage in (keys, *keys.get("then", [])):
        if "mix" in stage:
            stage["mix"] = mixes[stage["mix"]]
        MemberRecipe(**keys | stage)  # a misspelt key fails now, not hours into the run
    return MemberRecipe(**keys)


@dataclass(frozen=True)
class Recipe:
    members: dict[str, MemberRecipe]
    text: str
    about: str = ""  # Markdown for the model card
    subject: str = "speech"  # or sound: all that is audible is then scored
    start: str = ""  # a trained detector's folder, whose members of the same names give the first weights
    caution: float = 3e-4  # how firmly calibration keeps to its prior; a small dev set needs more

    def __post_init__(self) -> None:
        if any(member.head == "plain" for member in list(self.members.values())[:1]):
            raise ValueError("the first member finds the speech, so it cannot have the plain head")
        if self.subject not in SUBJECTS:
            raise ValueError(f"the subject must be {' or '.join(SUBJECTS)}")

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            text = path.read_text("utf-8")
            table = tomllib.loads(text)
            mixes = table.pop("mixes", {})
            members = {name: _member(keys, mixes) for name, keys in table.pop("members").items()}
            return cls(members, text=text, **table)
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"{path}: not a recipe ({error})") from error
