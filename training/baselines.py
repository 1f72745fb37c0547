"""Simple detectors to stand beside the shipped one: logistic regression on features of a clip's first 4 s."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from earwitness.audio import RATE, Wave
from earwitness.calibrate import fit_line
from earwitness.channels import rms
from training.backbones import Whisper
from training.frontend import FrontEnd
from training.windows import WINDOW

HEARD = 4 * RATE  # samples

Features = Callable[[Wave], Wave]
Labelled = tuple[NDArray[np.float32], NDArray[np.bool_]]  # features, and whether each clip is fake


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
    backbone, front_end = Whisper("openai/whisper-base", layers=1, size=512, heads=8).eval(), FrontEnd()
    backbone.load_pretrained()

    @torch.no_grad()
    def features(wave: Wave) -> Wave:
        audio = torch.from_numpy(wave)
        windows = torch.stack([audio[:WINDOW], audio[-WINDOW:]])
        frames = backbone(front_end(windows)).flatten(0, 1)[:, 512:]
        return torch.cat([frames.mean(0), frames.std(0)]).numpy()

    return features


BASELINES: dict[str, Callable[[], Features]] = {
    "Silence, level and bandwidth alone": lambda: giveaways,
    "Frozen whisper-base, layer 1": frozen_whisper,
}


def describe(features: Features, waves: Iterable[Wave]) -> NDArray[np.float32]:
    return np.stack([features(wave[:HEARD]) for wave in waves])


def probe(train: Labelled, dev: Labelled, test: NDArray[np.float32]) -> NDArray[np.float64]:
    """Log-likelihood ratios for `test`, fitted on train and calibrated on dev."""
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=500))
    scores = model.fit(*train).decision_function(dev[0]).astype(float)
    scale, shift = fit_line(scores[~dev[1]], scores[dev[1]])
    return np.asarray(scale * model.decision_function(test) + shift, float)
