"""Backbones: each turns a `Spectrum` into frames of features, [windows, frames, width]."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from transformers import WhisperConfig, WhisperModel
from transformers.audio_utils import mel_filter_bank
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from earwitness.audio import RATE
from training.comb import Teeth
from training.cycles import Folds
from training.frontend import BINS, FFT, FLOOR, HOP, Spectrum
from training.pulses import BANDS, PLANES, Coherence
from training.windows import WINDOW

POSITIONS = WINDOW // (2 * HOP)  # Whisper has one for each 20 ms


class Backbone(nn.Module):
    width: int

    def load_pretrained(self) -> None:
        """Download the weights that training starts from, if there are any."""


class Whisper(Backbone):
    """The first layers of a Whisper encoder, with every layer's output side by side."""

    mel: Tensor

    def __init__(
        self, name: str, layers: int, size: int, heads: int, every: int = 1, positions: int = POSITIONS
    ) -> None:
        """`size` and `heads` are the pretrained model's. With `every` at 2, every second frame is computed."""
        super().__init__()
        self.name, self.width, self.every = name, size * (layers + 1), every
        config = WhisperConfig(
            d_model=size,
            encoder_layers=layers,
            encoder_attention_heads=heads,
            encoder_ffn_dim=4 * size,
            max_source_positions=positions,
        )
        config._attn_implementation = "eager"
        self.encoder = WhisperEncoder(config)
        self.encoder.layer_norm.requires_grad_(False)
        bank = mel_filter_bank(FFT // 2 + 1, config.num_mel_bins, 0, RATE / 2, RATE, "slaney", "slaney")
        self.register_buffer("mel", torch.tensor(bank[:BINS], dtype=torch.float32), persistent=False)

    def load_pretrained(self) -> None:
        weights = WhisperModel.from_pretrained(self.name).encoder.state_dict()
        weights["embed_positions.weight"] = weights["embed_positions.weight"][: self.encoder.max_source_positions]
        self.encoder.load_state_dict({key: weights[key] for key in self.encoder.state_dict()})

    def stem(self, mel: Tensor) -> Tensor:
        """The two convolutions as products of matrices, with the first computed only where the second looks."""

        def convolved(convolution: nn.Conv1d, taps: Tensor) -> Tensor:
            weight = convolution.weight.transpose(1, 2).flatten(1)
            return nn.functional.gelu(nn.functional.linear(taps.flatten(-2), weight, convolution.bias))

        around = torch.arange(3) - 1
        looked_at = torch.arange(0, mel.shape[1], 2 * self.every)[:, None] + around
        first = convolved(
            self.encoder.conv1, nn.functional.pad(mel, (0, 0, 2, 2))[:, looked_at[..., None] + around + 2]
        )
        return convolved(self.encoder.conv2, first * ((looked_at >= 0) & (looked_at < mel.shape[1]))[..., None])

    def forward(self, spectrum: Spectrum) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            mel = (spectrum.power @ self.mel + FLOOR / 40).log() / (4 * math.log(10)) + 1
        # The encoder's own forward insists on 30 s of input.
        x = self.stem(mel)
        outputs = [x]
        x = x + self.encoder.embed_positions.weight[:: self.every][: x.shape[1]]
        for layer in self.encoder.layers:
            x = layer(x, None)
            outputs.append(x)
        return torch.cat(outputs, 2)


Pair = int | tuple[int, int]  # one size for time and frequency, or one for each


def _conv(inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, padding: Pair = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs))


class _Residual(nn.Module):
    def __init__(self, width: int, kernel: Pair = 3, padding: Pair = 1) -> None:
        super().__init__()
        self.conv = _conv(width, width, kernel, 1, padding)

    def forward(self, x: Tensor) -> Tensor:
        summed: Tensor = x + self.conv(x)
        return summed.relu()


class Texture(Backbone):
    """A small convolutional network on the linear spectrum and its phase, which log-mel discards.

    Phase enters as each cell's turn from the bin below (when in the frame the energy came) and from the frame before
    (how far the tone is off the bin's centre). Both are products, not angles, so nothing jumps at pi.
    """

    turn: Tensor

    def __init__(self, widths: Sequence[int], bands: int) -> None:
        """Each width halves time and frequency. What is left of frequency is averaged into `bands`."""
        super().__init__()
        self.bands, self.width = bands, widths[-1] * bands
        layers = [_conv(6, widths[0], kernel=4, stride=2), nn.ReLU(inplace=True)]
        for before, after in pairwise(widths):
            layers += [_conv(before, after, stride=2), nn.ReLU(inplace=True), _Residual(after)]
        self.layers = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        angle = 2 * math.pi * HOP / FFT * torch.arange(BINS, dtype=torch.float64)
        self.register_buffer("turn", torch.stack([angle.cos(), -angle.sin()]).float(), persistent=False)

    def planes(self, spectrum: Spectrum) -> Tensor:
        power = spectrum.power + FLOOR
        level, size = power.log() / 4, power.sqrt()
        real, imag = spectrum.real / size, spectrum.imag / size

        def turned(axis: int) -> tuple[Tensor, Tensor]:
            before = [
                torch.cat([part.narrow(axis, 0, 1), part[:, :-1] if axis == 1 else part[..., :-1]], axis)
                for part in (real, imag)
            ]
            return real * before[0] + imag * before[1], imag * before[0] - real * before[1]

        (cos, sin), (a, b) = self.turn, turned(1)
        return torch.stack(
            [level - level.mean(1, keepdim=True), level + 1, *turned(2), a * cos - b * sin, a * sin + b * cos], 1
        )

    def forward(self, spectrum: Spectrum) -> Tensor:
        x = self.layers(self.planes(spectrum)).permute(0, 2, 3, 1)
        return torch.cat([band.mean(2) for band in x.chunk(self.bands, 2)], 2)


class Pulses(Backbone):
    """A small convolutional network on the coherence of pulses and harmonics: in each band, then across all."""

    def __init__(self, narrow: int, width: int) -> None:
        super().__init__()
        self.coherence, self.width = Coherence(), width
        self.first, self.places = _conv(PLANES, narrow, 1, 1, 0), nn.Parameter(torch.zeros(narrow * BANDS))
        self.layers = nn.Sequential(
            nn.ReLU(),
            _Residual(narrow, 1, 0),
            _conv(narrow, narrow * 3 // 2, stride=2),
            nn.ReLU(),
            _Residual(narrow * 3 // 2, (3, 1), (1, 0)),
            _conv(narrow * 3 // 2, width, (2, (BANDS + 1) // 2), (2, 1), 0),
            nn.ReLU(),
            *(_Residual(width, (3, 1), (1, 0)) for _ in range(2)),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, spectrum: Spectrum) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            planes = self.coherence(spectrum)
        x = self.first(planes)
        frames: Tensor = self.layers(x + self.places.to(x.dtype).reshape(-1, 1, BANDS))
        return frames[..., 0].transpose(1, 2)


class Comb(Backbone):
    """One frame a window, from its span's comb of tones. It saturates, so a tone cannot outvote the others."""

    measure: type[Teeth | Folds] = Teeth

    def __init__(self, width: int) -> None:
        super().__init__()
        self.measures, self.width = self.measure(), width
        count = self.measures.count
        self.layers = nn.Sequential(
            nn.BatchNorm1d(count, affine=False),
            nn.Dropout(0.1),
            nn.Linear(count, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width),
            nn.Tanh(),
        )

    def forward(self, spectrum: Spectrum) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            features: Tensor = self.layers(self.measures(spectrum))
        return features.repeat(1, spectrum.joined).reshape(-1, 1, self.width)


class Cycles(Comb):
    """The same, from its span's cycles."""

    measure = Folds


BACKBONES: dict[str, type[Backbone]] = {
    "whisper": Whisper,
    "texture": Texture,
    "pulses": Pulses,
    "comb": Comb,
    "cycles": Cycles,
}
