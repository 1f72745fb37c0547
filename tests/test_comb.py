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
from training.windows import WINDOW, cut_whole

COMBS = _teeth()[1].shape[1]


def features_of(wave):
    return Teeth()(FrontEnd()(torch.tensor(wave, dtype=torch.float32)[None]))[0].numpy()


def teeth_of(wave):
    return features_of(wave)[:COMBS]


def comb(rate, rng, samples=WINDOW):
    hertz = np.arange(rate, 7300, rate)[:, None]
    return np.cos(2 * np.pi * (hertz * np.arange(samples) / RATE + rng.random(hertz.shape))).sum(0)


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


@pytest.mark.parametrize("samples", [45_678, 2 * WINDOW])
def test_the_windows_of_a_span_add_up_their_tones_in_phase(samples):
    rng = np.random.default_rng(0)
    wave = add_noise(rng.standard_normal(samples), comb(22_050 / 64, rng, samples), 20)
    whole, half = teeth_of(wave), teeth_of(wave[: samples // 2])
    (joined,) = Teeth()(FrontEnd()(cut_whole(torch.tensor(wave, dtype=torch.float32)).audio))[:, :COMBS].numpy()
    strong = whole > 2
    assert joined[strong].mean() == pytest.approx(whole[strong].mean(), abs=0.05)
    assert joined[strong].mean() > half[strong].mean() + 0.4


@pytest.mark.parametrize("decibels", [5, 20, 35])
def test_the_loudest_tone_is_measured_against_the_voice(real, decibels):
    wave = add_noise(real[:WINDOW], np.sin(2 * np.pi * 2000 * np.arange(WINDOW) / RATE), decibels)
    assert features_of(wave)[-1] * 10 / np.log(10) == pytest.approx(90 - decibels, abs=2)


def test_hum_whine_and_beeps_do_not_make_a_plainly_real_voice_ai():
    real = load(HOME / "web/examples/real-voice.opus")
    rng, detector = np.random.default_rng(0), Detector(threads=1)
    verdicts = {detector.check(opus(with_tones(real[: 2 * WINDOW], rng), 32_000)).verdict for _ in range(20)}
    assert verdicts <= {"human", "uncertain"}
