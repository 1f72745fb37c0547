"""VoiceGuard's design: frozen features averaged over time, under logistic regression or one hidden layer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from earwitness.audio import RATE
from earwitness.errors import InputError
from training.backbones import Whisper
from training.frontend import HOP, FrontEnd
from training.rivals import filterbanks
from training.rivals.probes import Probe

HEARD = 4 * RATE  # samples
MFCC = "MFCC"


class _Cepstral(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cepstra = filterbanks.Cepstra(filterbanks.mel(40))

    def forward(self, waves: Tensor) -> list[Tensor]:
        """Differences average to nothing, so each coefficient comes with its size."""
        frames: Tensor = self.cepstra(waves).transpose(1, 2)
        return [torch.cat([frames, frames.abs()], 2)]


class _Whisper(nn.Module):
    def __init__(self, name: str, depth: int, size: int, heads: int) -> None:
        super().__init__()
        self.size, self.front_end = size, FrontEnd()
        self.backbone = Whisper(name, depth, size, heads, positions=HEARD // (2 * HOP))
        self.backbone.load_pretrained()

    def forward(self, waves: Tensor) -> list[Tensor]:
        return list(self.backbone(self.front_end(waves)).split(self.size, 2))


class _Wav2Vec(nn.Module):
    """Also WavLM, HuBERT and XLS-R."""

    def __init__(self, name: str, depth: int) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(name, attn_implementation="eager")
        del self.model.encoder.layers[depth:]
        if self.model.config.do_stable_layer_norm:  # it would fall on whichever layer is last
            self.model.encoder.layer_norm = nn.Identity()

    def forward(self, waves: Tensor) -> list[Tensor]:
        return list(self.model(filterbanks.standardised(waves), output_hidden_states=True).hidden_states)


def _encoder(name: str, depth: int) -> nn.Module:
    if name == MFCC:
        return _Cepstral()
    try:
        config = AutoConfig.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: neither a model that can be downloaded nor a model's folder") from error
    if depth > config.num_hidden_layers:
        raise InputError(f"{name}: has {config.num_hidden_layers} layers, so no layer {depth}")
    if config.model_type == "whisper":
        return _Whisper(name, depth, config.d_model, config.encoder_attention_heads)
    if not hasattr(config, "do_stable_layer_norm"):
        raise InputError(f"{name}: neither Whisper nor of wav2vec 2.0's family")
    return _Wav2Vec(name, depth)


class Frozen(nn.Module):
    def __init__(self, name: str, layers: Sequence[int]) -> None:
        """`name` is a model on Hugging Face, its folder, or MFCC, whose one layer is 0."""
        super().__init__()
        self.layers, self.encoder = layers, _encoder(name, max(layers))
        self.eval()

    def frames(self, waves: Tensor) -> Tensor:
        """[clips, frames, layers, width]."""
        states = self.encoder(waves[:, :HEARD])
        return torch.stack([states[layer].float() for layer in self.layers], 2)

    def forward(self, waves: Tensor, shares: Tensor | None = None) -> Tensor:
        """[clips, layers, width]. In a padded batch, `shares` say how much of each clip to average over."""
        frames = self.frames(waves)
        if shares is None:
            return frames.mean(1)
        own = (torch.arange(frames.shape[1]) < shares[:, None] * frames.shape[1])[..., None, None]
        return (frames * own).sum(1) / own.sum(1)


class FrozenDetector(nn.Module):
    def __init__(self, backbone: str, layer: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.frozen, self.probe = Frozen(backbone, [layer]), Probe(sizes)

    def forward(self, waves: Tensor) -> Tensor:
        scores: Tensor = self.probe(self.frozen(waves)[:, 0])
        return scores
