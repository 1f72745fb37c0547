"""The features of two simple detectors that stand beside the shipped one, from a clip's first 4 s."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import NDArray

from earwitness.audio import Wave
from earwitness.channels import rms
from training.rivals.frozen import HEARD, Frozen
from training.windows import WINDOW

Features = Callable[[Wave], Wave]


def giveaways(wave: Wave) -> Wave:
    """Silence, level and bandwidth: what tells the classes apart without listening to the voice."""
    frames = wave[: len(wave) // 320 * 320].reshape(-1, 320)
    loudness = 10 * np.log10(np.square(frames).mean(1) / rms(wave) ** 2 + 1e-10)
    loud = loudness > -20
    above = np.square(np.abs(np.fft.rfft(frames * np.hanning(320)))).sum(0)[::-1].cumsum()
    silence = [loud.argmax(), loud[::-1].argmax(), loud.mean(), np.quantile(loudness, 0.05)]
    bandwidth = [(above > share * above[-1]).mean() for share in (1e-2, 1e-3, 1e-4, 1e-5)]
    return np.array([*silence, np.log(rms(wave)), np.log(np.abs(wave).max() + 1e-9), *bandwidth], np.float32)


def frozen_whisper() -> Features:
    """The mean and deviation over time of whisper-base's first layer."""
    frozen = Frozen("openai/whisper-base", [1])

    @torch.no_grad()
    def features(wave: Wave) -> Wave:
        windows = torch.from_numpy(np.stack([wave[:WINDOW], wave[-WINDOW:]]))
        frames = frozen.frames(windows).flatten(0, 2)
        return torch.cat([frames.mean(0), frames.std(0)]).numpy()

    return features


BASELINES: dict[str, Callable[[], Features]] = {
    "Silence, level and bandwidth alone": lambda: giveaways,
    "Frozen whisper-base, layer 1": frozen_whisper,
}


def describe(features: Features, waves: Iterable[Wave]) -> NDArray[np.float32]:
    return np.stack([features(wave[:HEARD]) for wave in waves])
