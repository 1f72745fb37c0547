"""Small models with random weights, saved as the published ones are, so that no test downloads."""

import torch
import transformers

BEATS = {
    "input_patch_size": 16,
    "embed_dim": 512,
    "conv_bias": False,
    "encoder_layers": 12,
    "encoder_embed_dim": 768,
    "encoder_ffn_embed_dim": 3072,
    "encoder_attention_heads": 12,
    "deep_norm": True,
    "dropout": 0.1,
    "attention_dropout": 0.1,
    "conv_pos": 128,
    "conv_pos_groups": 16,
    "relative_position_embedding": True,
    "num_buckets": 320,
    "max_distance": 800,
    "gru_rel_pos": True,
}


def beats_shapes(config):
    """Every tensor of a checkpoint, as BEATs.py and backbone.py in microsoft/unilm define them."""
    patch, width, inner = (config[key] for key in ("embed_dim", "encoder_embed_dim", "encoder_ffn_embed_dim"))
    heads, taps = config["encoder_attention_heads"], config["conv_pos"]
    shapes = {
        "patch_embedding.weight": (patch, 1, 16, 16),
        "encoder.pos_conv.0.bias": (width,),
        "encoder.pos_conv.0.weight_g": (1, 1, taps),
        "encoder.pos_conv.0.weight_v": (width, width // config["conv_pos_groups"], taps),
    }
    with_bias = {"layer_norm": (patch,), "post_extract_proj": (width, patch), "encoder.layer_norm": (width,)}
    for layer in (f"encoder.layers.{i}" for i in range(config["encoder_layers"])):
        shapes[f"{layer}.self_attn.grep_a"] = (1, heads, 1, 1)
        shapes[f"{layer}.self_attn.relative_attention_bias.weight"] = (config["num_buckets"], heads)
        with_bias |= {f"{layer}.self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")}
        with_bias |= {f"{layer}.{name}_layer_norm": (width,) for name in ("self_attn", "final")}
        with_bias |= {f"{layer}.fc1": (inner, width), f"{layer}.fc2": (width, inner)}
        with_bias[f"{layer}.self_attn.grep_linear"] = (8, width // heads)
    for name, shape in with_bias.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return shapes


def write_all(folder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    speech = sizes | {"intermediate_size": 64, "conv_dim": [16] * 7, "num_conv_pos_embeddings": 8}
    whisper = {"d_model": 32, "encoder_ffn_dim": 128, "encoder_attention_heads": 2, "decoder_attention_heads": 2}
    configs = {
        "wavlm": transformers.WavLMConfig(**speech),
        "wav2vec2": transformers.Wav2Vec2Config(**speech),
        "whisper": transformers.WhisperConfig(**whisper, encoder_layers=2, decoder_layers=1),
        "ast": transformers.ASTConfig(**sizes, intermediate_size=64),
        "vit": transformers.ViTConfig(**sizes, intermediate_size=64),
        "dinov2": transformers.Dinov2Config(**sizes),
    }
    for name, config in configs.items():
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
    config = BEATS | {"embed_dim": 24, "encoder_layers": 2, "encoder_embed_dim": 32, "encoder_ffn_embed_dim": 64}
    config["encoder_attention_heads"] = 2
    state = {name: 0.2 * torch.randn(shape) + ("norm.weight" in name) for name, shape in beats_shapes(config).items()}
    torch.save({"cfg": config, "model": state}, folder / "beats.pt")
    return folder
