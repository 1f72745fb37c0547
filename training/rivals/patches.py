"""Patch encoders on 128 mel bands: BEATs, or a transformer from Hugging Face that is given patches of 16 by 16."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm
from transformers import AutoModel

from earwitness.audio import RATE
from earwitness.errors import InputError
from training.frontend import FFT, HOP
from training.rivals import filterbanks
from training.rivals.beats import Beats

SAMPLES = 4 * RATE
PATCH = 16
BANDS = 128
GRID = ((SAMPLES - FFT) // HOP + 1) // PATCH, BANDS // PATCH  # patches along time and frequency
MEAN, DEVIATION = 15.41663, 6.55582  # of AudioSet's log-mel energies, as BEATs has them
AST = "audio-spectrogram-transformer"


class _Borrowed(nn.Module):
    """AST, ViT or DINOv2. Its patch kernels and positions are resized, as AST's authors did with theirs."""

    def __init__(self, name: str) -> None:
        super().__init__()
        try:
            self.model = AutoModel.from_pretrained(name, attn_implementation="sdpa")
        except (OSError, ValueError) as error:
            raise InputError(f"{name}: neither a BEATs checkpoint (.pt) nor a model that can be loaded") from error
        config = self.model.config
        if config.model_type not in (AST, "vit", "dinov2"):
            raise InputError(f"{name}: neither AST, ViT nor DINOv2")
        self.width, self.heard, embeddings = config.hidden_size, config.model_type == AST, self.model.embeddings
        self.prefix = 2 if self.heard else 1  # tokens before the patches
        old, positions = embeddings.patch_embeddings.projection, embeddings.position_embeddings.detach()[0]
        self.patches = nn.Conv2d(1, self.width, PATCH, PATCH)
        kernels = (
            interpolate(old.weight.sum(1, keepdim=True), PATCH, mode="bicubic") * (old.kernel_size[0] / PATCH) ** 2
        )
        self.patches.load_state_dict({"weight": kernels, "bias": old.bias})
        rows = embeddings.get_shape(config)[0] if self.heard else round((len(positions) - 1) ** 0.5)
        grid = interpolate(positions[self.prefix :].T.reshape(1, self.width, rows, -1), GRID[::-1], mode="bicubic")
        self.positions = nn.Parameter(grid.contiguous())
        tokens = [embeddings.cls_token, *([embeddings.distillation_token] if self.heard else [])]
        self.first = nn.Parameter(torch.cat(tokens, 1).detach() + positions[: self.prefix])
        self.layers = next(part for part in self.model.modules() if isinstance(part, nn.ModuleList))
        del self.model

    def forward(self, spectrogram: Tensor) -> list[Tensor]:
        image = spectrogram.transpose(1, 2)[:, None] * (1 if self.heard else 2)  # pictures have twice the spread
        patches = (self.patches(image) + self.positions).permute(0, 3, 2, 1).flatten(1, 2)
        states = [torch.cat([self.first.expand(patches.shape[0], -1, -1), patches], 1)]
        for layer in self.layers:
            states.append(layer(states[-1]))
        return [state[:, self.prefix :] for state in states[1:]]


class PatchEncoder(nn.Module):
    def __init__(self, name: str, top: int, depth: int | None = None) -> None:
        """`name` is a BEATs checkpoint's path, or a model's name or folder. `depth` leaves out the layers above it."""
        super().__init__()
        self.mel, self.top = filterbanks.kaldi(BANDS), top
        self.transformer = Beats.load(Path(name)) if name.endswith(".pt") else _Borrowed(name)
        self.width: int = self.transformer.width
        layers = next(part for part in self.transformer.modules() if isinstance(part, nn.ModuleList))
        del layers[depth or len(layers) :]
        if top > len(layers):
            raise InputError(f"{name}: has {len(layers)} layers, too few to fuse {top}")

    def spectrogram(self, waves: Tensor) -> Tensor:
        """[clips, SAMPLES] to [clips, frames, BANDS], with each clip's peak at full scale."""
        scaled = waves * (32768 / (waves.abs().amax(1, keepdim=True) + 1e-9))
        energies: Tensor = self.mel(scaled).transpose(1, 2)
        return (energies - MEAN) / (2 * DEVIATION)

    def forward(self, spectrogram: Tensor) -> Tensor:
        """The top layers' patches: [clips, top, times, bands, width]."""
        states = torch.stack(self.transformer(spectrogram)[-self.top :], 1)
        return layer_norm(states, [self.width]).reshape(-1, self.top, *GRID, self.width)
