import numpy as np
import pytest
import torch

from earwitness import Detector
from earwitness.audio import RATE, load
from earwitness.channels import add_noise, opus
from earwitness.model import HOME
from training.augment import with_tones
from training.comb import Teeth, _teeth
from training.frontend import FrontEnd
from training.windows import WINDOW


def teeth_of(wave):
    return Teeth()(FrontEnd()(torch.tensor(wave, dtype=torch.float32)[None]))[0].numpy()


def comb(rate, rng):
    hertz = np.arange(rate, 7300, rate)[:, None]
    return np.cos(2 * np.pi * (hertz * np.arange(WINDOW) / RATE + rng.random(hertz.shape))).sum(0)


@pytest.mark.parametrize("samples", [8_000, WINDOW])
def test_noise_gives_the_same_level_at_any_length(samples):
    noises = np.random.default_rng(0).standard_normal((8, samples))
    assert np.mean([teeth_of(noise) for noise in noises]) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("rate", [250, 375, 22_050 / 64])
def test_a_comb_45_db_under_a_voice_raises_its_own_teeth_and_a_detuned_one_does_not(real, rate):
    rng, (hertz, groups) = np.random.default_rng(0), _teeth()
    own = ~groups[np.abs(hertz / rate - np.round(hertz / rate)) > 1e-4].any(0)
    voice = real[:WINDOW]
    exact, detuned = (teeth_of(add_noise(voice, comb(rate * k, rng), 45)) - teeth_of(voice) for k in (1, 1.003))
    assert exact[own].mean() > 1
    assert abs(detuned[own].mean()) < 0.3


def test_hum_whine_and_beeps_do_not_make_a_plainly_real_voice_ai():
    real = load(HOME / "web/examples/real-voice.opus")
    rng, detector = np.random.default_rng(0), Detector(threads=1)
    verdicts = {detector.check(opus(with_tones(real[: 2 * WINDOW], rng), 32_000)).verdict for _ in range(20)}
    assert verdicts <= {"human", "uncertain"}
