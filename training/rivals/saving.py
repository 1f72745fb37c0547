"""A study's detector as one file, which `python -m export` takes: how to build it, and its trained weights."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from earwitness.errors import InputError
from training.rivals.aasist import Aasist
from training.rivals.beat2aasist import Beat2Aasist
from training.rivals.cnns import Lcnn, MelCnn
from training.rivals.frozen import FrozenDetector
from training.rivals.rawnet2 import RawNet2
from training.windows import size_of

SUFFIX = ".safetensors"
DESIGNS: dict[str, Callable[..., nn.Module]] = {
    "frozen": FrozenDetector,
    "melcnn": MelCnn,
    "lcnn": Lcnn,
    "rawnet2": RawNet2,
    "aasist": Aasist,
    "beat2aasist": Beat2Aasist,
}


def filled(waves: Tensor, samples: int) -> Tensor:
    """Trimmed or repeated to that length."""
    return waves.index_select(1, torch.arange(samples) % size_of(waves, 1))


class _OfOneLength(nn.Module):
    def __init__(self, module: nn.Module, samples: int) -> None:
        super().__init__()
        self.module, self.samples = module, samples

    def forward(self, waves: Tensor) -> Tensor:
        scores: Tensor = self.module(filled(waves, self.samples))
        return scores


def save(path: Path, design: str, options: Mapping[str, Any], trained: Mapping[str, Tensor], samples: int = 0) -> None:
    """`samples` is the one length that the detector takes, if it has one. Frozen weights are left where they are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    built = json.dumps({"design": design, "options": options, "samples": samples})
    save_file({name: tensor.contiguous().clone() for name, tensor in trained.items()}, path, {"built": built})


def load(path: Path) -> nn.Module:
    try:
        with safe_open(path, "pt") as file:
            built = json.loads((file.metadata() or {})["built"])
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(f"{path}: not a detector that a study saved") from error
    module = DESIGNS[built["design"]](**built["options"])
    module.load_state_dict(module.state_dict() | load_file(path))
    return (_OfOneLength(module, built["samples"]) if built["samples"] else module).eval()
