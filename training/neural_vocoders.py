"""Copy-synthesis through HiFi-GAN, BigVGAN, UnivNet and Mimi, from checkpoints that the user names."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from transformers import MimiModel, UnivNetFeatureExtractor, UnivNetModel
from transformers.audio_utils import mel_filter_bank
from transformers.models.qwen2_5_omni import modeling_qwen2_5_omni as snakes
from transformers.models.speecht5.modeling_speecht5 import HifiGanResidualBlock

from earwitness.audio import RATE, Wave, resample
from earwitness.channels import Channel
from earwitness.errors import InputError
from training.vocoders import VOCODERS

MIMI_RATES = (24_000, 24_000, 22_050, 20_000, 19_200)  # Hz


class Gan(nn.Module):
    """The generator of HiFi-GAN (Kong et al., 2020) or BigVGAN (Lee et al., 2023), from its authors' config.json."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.config, self.big = config, "activation" in config
        if config["resblock"] != "1" or (
            self.big and not (config["activation"] == "snakebeta" and config["snake_logscale"])
        ):
            raise ValueError("only residual blocks of kind 1, and snakebeta on a log scale, are built")
        width, block = (
            config["upsample_initial_channel"],
            snakes.Qwen2_5OmniAMPBlock if self.big else HifiGanResidualBlock,
        )
        self.conv_pre, self.ups, self.resblocks = (
            nn.Conv1d(config["num_mels"], width, 7, 1, 3),
            nn.ModuleList(),
            nn.ModuleList(),
        )
        for rate, taps in zip(config["upsample_rates"], config["upsample_kernel_sizes"], strict=True):
            up = nn.ConvTranspose1d(width, width := width // 2, taps, rate, (taps - rate) // 2)
            self.ups.append(nn.Sequential(up) if self.big else up)
            shapes = zip(config["resblock_kernel_sizes"], config["resblock_dilation_sizes"], strict=True)
            self.resblocks.extend(block(width, *shape) for shape in shapes)
        snake = snakes.Qwen2_5OmniAntiAliasedActivation1d(snakes.Qwen2_5OmniSnakeBeta(width))
        self.activation_post = snake if self.big else nn.LeakyReLU()
        self.conv_post = nn.Conv1d(width, 1, 7, 1, 3, bias=config.get("use_bias_at_final", True))

    def load(self, stored: Mapping[str, Tensor]) -> None:
        """Checkpoints hold each kernel as size and direction, and BigVGAN's hold its fixed filters too."""
        state = {name: x for name, x in stored.items() if not name.endswith(("_g", "_v", ".filter"))}
        for name in (name.removesuffix("_v") for name in stored if name.endswith("_v")):
            direction = stored[f"{name}_v"]
            state[name] = (
                stored[f"{name}_g"] * direction / torch.linalg.vector_norm(direction, dim=(1, 2), keepdim=True)
            )
        self.load_state_dict(state)

    def mel(self, wave: Tensor) -> Tensor:
        size, hop, window, rate = (self.config[key] for key in ("n_fft", "hop_size", "win_size", "sampling_rate"))
        band = self.config["fmin"], self.config["fmax"] or rate / 2
        bank = mel_filter_bank(size // 2 + 1, self.config["num_mels"], *band, rate, "slaney", "slaney")
        padded = nn.functional.pad(wave, [(size - hop) // 2] * 2, "reflect")
        spectrum = torch.stft(padded, size, hop, window, torch.hann_window(window), center=False, return_complex=True)
        return (torch.tensor(bank.T).float() @ spectrum.abs()).clamp(min=1e-5).log()

    def forward(self, wave: Tensor) -> Tensor:
        x, each = self.conv_pre(self.mel(wave)), len(self.resblocks) // len(self.ups)
        for i, up in enumerate(self.ups):
            x = up(x if self.big else nn.functional.leaky_relu(x, 0.1))
            x = torch.stack([self.resblocks[i * each + j](x) for j in range(each)]).mean(0)
        made: Tensor = self.conv_post(self.activation_post(x))[:, 0]
        return made.tanh() if self.config.get("use_tanh_at_final", True) else made.clamp(-1, 1)


def _back_at_our_rate(made: Tensor, rate: int, samples: int) -> Wave:
    return np.resize(resample(made[0].numpy(), rate), samples)


def _at(rate: int, wave: Wave) -> Wave:
    return resample(wave * np.float32(0.95 / (np.abs(wave).max() + 1e-9)), RATE, rate)


@torch.no_grad()
def _through_gan(gan: Gan, wave: Wave, rng: Generator) -> Wave:
    rate = gan.config["sampling_rate"]
    return _back_at_our_rate(gan(torch.from_numpy(_at(rate, wave))[None]), rate, len(wave))


@torch.no_grad()
def _through_univnet(model: UnivNetModel, extract: UnivNetFeatureExtractor, wave: Wave, rng: Generator) -> Wave:
    rate = extract.sampling_rate
    inputs = extract(_at(rate, wave), sampling_rate=rate, generator=rng, return_tensors="pt")
    return _back_at_our_rate(model(inputs["input_features"], inputs["noise_sequence"]).waveforms, rate, len(wave))


@torch.no_grad()
def _through_mimi(model: MimiModel, wave: Wave, rng: Generator) -> Wave:
    """Mimi (Défossez et al., 2024). Fed at another rate than its own, it stands for codecs of other frame rates."""
    rate, most = int(rng.choice(MIMI_RATES)), model.config.num_quantizers
    books = int(rng.choice([most // 4, most // 2, most, most]))
    made = model(torch.from_numpy(_at(rate, wave) / 2)[None, None], num_quantizers=books).audio_values
    return _back_at_our_rate(made[0], rate, len(wave))


def vocoder(name: str) -> Channel:
    """A key of VOCODERS, `hifigan=FILE` or `bigvgan=FILE` with config.json beside it, `univnet=NAME` or `mimi=NAME`."""
    kind, _, place = name.partition("=")
    try:
        if kind in ("hifigan", "bigvgan") and place:
            gan = Gan(json.loads(Path(place).with_name("config.json").read_bytes()))
            gan.load(torch.load(place, "cpu")["generator"])
            return partial(_through_gan, gan.eval())
        if kind == "univnet" and place:
            parts = UnivNetModel.from_pretrained(place), UnivNetFeatureExtractor.from_pretrained(place)
            return partial(_through_univnet, *parts)
        if kind == "mimi" and place:
            return partial(_through_mimi, MimiModel.from_pretrained(place))
    except Exception as error:  # a wrong file can make the unpickler raise anything
        raise InputError(f"{place}: cannot be loaded as {kind} ({error})") from error
    if name not in VOCODERS:
        raise InputError(
            f"{name}: choose from {', '.join(VOCODERS)}, hifigan=FILE, bigvgan=FILE, univnet=NAME, mimi=NAME"
        )
    return VOCODERS[name]
