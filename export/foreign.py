"""Other people's detectors: any PyTorch module from waveform to score."""

import importlib
import runpy
from pathlib import Path

import torch
from torch import Tensor, nn

from earwitness.errors import InputError
from training.detector import Detector
from training.frontend import FrontEnd
from training.network import Reading
from training.quality import bandwidth, clarity
from training.rivals import saving
from training.windows import WINDOW


class Foreign(nn.Module):
    """Gives a module's scores the form of our own network's."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self.front_end = module, FrontEnd()

    def forward(self, spans: Tensor) -> Reading:
        windows = spans.flatten(0, 1)
        score = self.module(windows)
        score, speech = score if isinstance(score, tuple) else (score, torch.ones_like(windows[:, :1]))
        power = self.front_end(windows).power
        return Reading(speech, torch.stack([score, bandwidth(power), clarity(power), torch.ones_like(score)], 1))


def _module(source: str) -> nn.Module:
    if source.endswith(saving.SUFFIX):
        return saving.load(Path(source))
    place, _, name = source.rpartition(":")
    try:
        build = (runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place)))[name]
    except (OSError, ImportError, KeyError, ValueError) as error:
        raise InputError(f"{source}: neither a trained detector's folder nor FILE.py:FUNCTION ({error})") from error
    module: nn.Module = build()
    return module.eval()


def load_foreign(source: str) -> Detector:
    """`source` is a study's file, or `file.py:function` or `package.module:function` that returns the module."""
    module = _module(source)
    answered = module(torch.zeros(3, WINDOW) + 0.01)
    shape = (answered[0] if isinstance(answered, tuple) else answered).shape
    if shape != (3,):
        raise InputError(f"{source}: for 3 windows the module must give 3 scores, not a tensor of shape {list(shape)}")
    detector = Detector(Foreign(module)).eval()
    nn.init.constant_(detector.calibration.shrinkage, -30)  # its scores are taken as they come
    return detector
