"""The files that are timed, and the baseline's graphs. Each is made once."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import WavLMConfig, WavLMModel

from earwitness.audio import RATE
from earwitness.channels import encode
from export.graph import trace
from parity.clips import speech


@dataclass(frozen=True)
class Job:
    path: Path  # a file or a folder
    seconds: float  # of audio


class VoiceGuard(torch.nn.Module):
    """WavLM Base+ to layer 6, averaged, and a small classifier. Random weights take as long as trained ones."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = WavLMModel(WavLMConfig(num_hidden_layers=6))
        self.head = torch.nn.Sequential(torch.nn.Linear(768, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1))

    def forward(self, audio: torch.Tensor) -> torch.Tensor:
        score: torch.Tensor = self.head(self.backbone(audio).last_hidden_state.mean(1))
        return score


def _made(path: Path, make: Callable[[], bytes]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(make())
    return path


def baselines(folder: Path) -> dict[str, Path]:
    def graph() -> bytes:
        return bytes(trace(VoiceGuard(), (torch.randn(1, 4 * RATE),), input_names=["audio"]).SerializeToString())

    full, small = _made(folder / "voiceguard-fp32.onnx", graph), folder / "voiceguard-int8.onnx"
    if not small.exists():
        quantize_dynamic(full, small, op_types_to_quantize=["MatMul"])  # its convolutions are slower in 8 bits
    return {"fp32": full, "int8": small}


def jobs(folder: Path) -> dict[str, Job]:
    def voice(name: str, seconds: int, seed: int = 0) -> Job:
        def make() -> bytes:
            wave = speech(bool(seed % 2), seconds, np.random.default_rng([seed, seconds]))
            if name.endswith("m4a"):
                return encode(wave, "mp4", "aac", 44_100, 64_000, aac_coder="fast")
            return encode(wave, "ogg", "libopus", bits=24_000, application="voip")

        return Job(_made(folder / name, make), seconds)

    notes = [voice(f"notes/{'fake' if i % 2 else 'real'}/{i:04}.opus", 4, seed=i) for i in range(1000)]
    return {
        "4 s Opus": voice("short.opus", 4),
        "60 s Opus": voice("minute.opus", 60),
        "6 min M4A": voice("six-minutes.m4a", 360),
        "1 h M4A": voice("hour.m4a", 3600),
        "1,000 notes of 4 s": Job(folder / "notes", sum(note.seconds for note in notes)),
    }
