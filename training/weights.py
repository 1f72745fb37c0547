"""A trained detector on disk: its recipe, and its weights with each large matrix in 8 bits and a scale."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from training.detector import Detector
from training.network import Network
from training.recipe import Recipe

RECIPE, WEIGHTS = "recipe.toml", "weights.safetensors"
LARGE = 16_384  # numbers
LEVELS = 127
SCALE = ":scale"


def quantise(matrix: Tensor, axis: int = 0) -> tuple[Tensor, Tensor]:
    """Whole numbers, and one scale for each slice along `axis`."""
    others = [other for other in range(matrix.ndim) if other != axis]
    scale = matrix.abs().amax(others, keepdim=True).clamp(min=1e-12) / LEVELS
    return (matrix / scale).round().to(torch.int8), scale


def _packed(state: dict[str, Tensor]) -> dict[str, Tensor]:
    packed = dict(state)
    for name, tensor in state.items():
        if tensor.ndim > 1 and tensor.numel() >= LARGE and "embed_positions" not in name:
            packed[name], packed[name + SCALE] = quantise(tensor)
    return {name: tensor.contiguous() for name, tensor in packed.items()}


def _unpacked(packed: dict[str, Tensor]) -> dict[str, Tensor]:
    names = (name for name in packed if not name.endswith(SCALE))
    return {name: packed[name] * packed[name + SCALE] if name + SCALE in packed else packed[name] for name in names}


def round_as_stored(detector: Detector) -> None:
    """Calibration must see the weights that ship."""
    detector.load_state_dict(_unpacked(_packed(detector.state_dict())))


def save(detector: Detector, recipe: Recipe, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECIPE).write_text(recipe.text, "utf-8")
    save_file(_packed(detector.state_dict()), folder / WEIGHTS)


def load(folder: Path) -> Detector:
    """Needs no download."""
    detector = Detector(Network(list(Recipe.read(folder / RECIPE).members.values())))
    detector.load_state_dict(_unpacked(load_file(folder / WEIGHTS)))
    return detector.eval()
