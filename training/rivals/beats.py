"""BEATs (Chen et al., 2023), with the names and shapes of Microsoft's checkpoints."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, gelu, scaled_dot_product_attention
from transformers.models.t5.modeling_t5 import T5Attention

from earwitness.errors import InputError

Config = Mapping[str, Any]  # a checkpoint's `cfg`

# The form that every released iteration has. Sizes are free.
FORM = {"deep_norm": True, "gru_rel_pos": True, "relative_position_embedding": True, "input_patch_size": 16}


class _Positions(nn.Module):
    """A grouped convolution along the tokens, with its weights stored as size and direction."""

    def __init__(self, width: int, taps: int, groups: int) -> None:
        super().__init__()
        self.weight_g = nn.Parameter(torch.ones(1, 1, taps))
        self.weight_v = nn.Parameter(torch.randn(width, width // groups, taps))
        self.bias, self.groups, self.taps = nn.Parameter(torch.zeros(width)), groups, taps

    def forward(self, tokens: Tensor) -> Tensor:
        weight = self.weight_g * self.weight_v / self.weight_v.square().sum((0, 1), keepdim=True).sqrt()
        heard = conv1d(tokens.transpose(1, 2), weight, self.bias, padding=self.taps // 2, groups=self.groups)
        return gelu(heard[..., : tokens.shape[1]]).transpose(1, 2)


class _Attention(nn.Module):
    """Self-attention with a bias for each distance between tokens, which each query gates."""

    def __init__(self, width: int, distances: nn.Embedding, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout, self.relative_attention_bias = distances.embedding_dim, dropout, distances
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(4))
        self.grep_linear, self.grep_a = nn.Linear(width // self.heads, 8), nn.Parameter(torch.ones(1, self.heads, 1, 1))

    def forward(self, tokens: Tensor, buckets: Tensor) -> Tensor:
        query, key, value = (
            torch.stack(project(tokens).chunk(self.heads, 2), 1) for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        update, reset = (half.sum(3, keepdim=True).sigmoid() for half in self.grep_linear(query).chunk(2, 3))
        bias = (update * (reset * self.grep_a - 1) + 2) * self.relative_attention_bias(buckets).permute(2, 0, 1)
        mixed = scaled_dot_product_attention(query, key, value, bias, self.dropout * self.training)
        attended: Tensor = self.out_proj(mixed.transpose(1, 2).flatten(2))
        return attended


class _Layer(nn.Module):
    def __init__(self, config: Config, distances: nn.Embedding) -> None:
        super().__init__()
        width, inner = config["encoder_embed_dim"], config["encoder_ffn_embed_dim"]
        self.self_attn = _Attention(width, distances, config["attention_dropout"])
        self.fc1, self.fc2, self.drop = nn.Linear(width, inner), nn.Linear(inner, width), nn.Dropout(config["dropout"])
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.residual = (2 * config["encoder_layers"]) ** 0.25  # DeepNorm's (Wang et al., 2022)

    def forward(self, tokens: Tensor, buckets: Tensor) -> Tensor:
        tokens = self.self_attn_layer_norm(self.residual * tokens + self.drop(self.self_attn(tokens, buckets)))
        fed: Tensor = self.final_layer_norm(self.residual * tokens + self.drop(self.fc2(gelu(self.fc1(tokens)))))
        return fed


class _Transformer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.distances = config["encoder_embed_dim"], (config["num_buckets"], config["max_distance"])
        shared = nn.Embedding(config["num_buckets"], config["encoder_attention_heads"])
        self.pos_conv = nn.Sequential(_Positions(width, config["conv_pos"], config["conv_pos_groups"]))
        self.layer_norm, self.drop = nn.LayerNorm(width), nn.Dropout(config["dropout"])
        self.layers = nn.ModuleList(_Layer(config, shared) for _ in range(config["encoder_layers"]))

    def forward(self, tokens: Tensor) -> list[Tensor]:
        places = torch.arange(int(tokens.shape[1]))
        buckets = T5Attention._relative_position_bucket(places - places[:, None], True, *self.distances)
        states = [self.drop(self.layer_norm(tokens + self.pos_conv(tokens)))]
        for layer in self.layers:
            states.append(layer(states[-1], buckets))
        return states[1:]


class Beats(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        patch, self.width = config["embed_dim"], config["encoder_embed_dim"]
        self.patch_embedding = nn.Conv2d(1, patch, 16, 16, bias=config["conv_bias"])
        self.layer_norm, self.encoder = nn.LayerNorm(patch), _Transformer(config)
        self.post_extract_proj = nn.Identity() if patch == self.width else nn.Linear(patch, self.width)

    def forward(self, spectrogram: Tensor) -> list[Tensor]:
        """[clips, frames, bands] to each layer's tokens, which run through the bands of one moment after another."""
        patches = self.patch_embedding(spectrogram[:, None]).flatten(2).transpose(1, 2)
        states: list[Tensor] = self.encoder(self.post_extract_proj(self.layer_norm(patches)))
        return states

    @classmethod
    def load(cls, path: Path) -> "Beats":
        try:
            checkpoint = torch.load(path, "cpu")
            if other := [name for name, value in FORM.items() if checkpoint["cfg"].get(name) != value]:
                raise KeyError(other[0])
            beats = cls(checkpoint["cfg"])
            beats.load_state_dict({k: v for k, v in checkpoint["model"].items() if not k.startswith("predictor.")})
        except Exception as error:  # a wrong file can make the unpickler raise anything
            raise InputError(f"{path}: not a BEATs checkpoint ({error})") from error
        return beats
