import numpy as np
import pytest
import torch

from earwitness.audio import RATE
from training.augment import coloured_noise
from training.cycles import RATES, Evened, Folds
from training.frontend import FFT, FrontEnd
from training.windows import SHORTEST, SPAN, cut_whole

FOLDS = Folds()
TIME = np.arange(SPAN) / RATE


def spectrum_of(wave):
    return FrontEnd()(cut_whole(torch.tensor(wave, dtype=torch.float32)).audio)


def by_rate(wave):
    parts = FOLDS(spectrum_of(wave))[0].split([fold.count for fold in FOLDS.folds])
    return dict(zip(RATES, parts, strict=True))


def noise(seed=0, samples=SPAN):
    return coloured_noise(samples, np.random.default_rng(seed))


def test_evening_out_keeps_white_noise_in_its_place_in_both_windows():
    white = np.fft.irfft(np.fft.rfft(np.random.default_rng(0).standard_normal(SPAN))[: 7200 * SPAN // RATE], SPAN)
    (evened,) = Evened()(spectrum_of(white)).numpy()
    for window, again in zip(white.reshape(2, -1), evened.reshape(2, -1), strict=True):
        assert np.corrcoef(window[FFT:-FFT], again[FFT:-FFT])[0, 1] > 0.95


@pytest.mark.parametrize("samples", [8_000, 45_678, SPAN])
def test_noise_of_any_colour_and_length_has_no_cycle(samples):
    mean = torch.cat([FOLDS(spectrum_of(noise(seed, samples))) for seed in range(12)]).mean(0)
    assert mean.abs().max() < 0.4


@pytest.mark.parametrize(("rate", "hertz"), [(25, 1150), (31.25, 1031.25), (44_100 / 2048, 22_050 / 16)])
def test_noise_that_swells_at_a_rate_shows_there_and_a_detuned_swell_does_not(rate, hertz):
    exact, detuned = (by_rate(noise() * (1 + 0.2 * np.cos(2 * np.pi * (hertz + off) * TIME))) for off in (0, 1))
    assert exact.pop(rate).max() > 2
    assert max(features.max() for features in [*exact.values(), *detuned.values()]) < 1


def test_a_faint_mirror_image_shows():
    white = np.random.default_rng(0).standard_normal(SPAN)
    assert by_rate(white * (1 + 0.1 * np.cos(2 * np.pi * 6000 * TIME)))[25].max() > 1 > by_rate(white)[25].max()


def test_the_shortest_window_of_silence_gives_zeros():
    assert not FOLDS(FrontEnd()(torch.zeros(1, SHORTEST))).any()
