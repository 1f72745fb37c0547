import numpy as np
import pytest
from scipy import signal

from earwitness import channels
from earwitness.audio import RATE


def through(name, wave):
    return channels.CHANNELS[name](wave, np.random.default_rng(0))


@pytest.mark.parametrize("name", [name for name in channels.CHANNELS if name != "clean"])
def test_a_channel_is_seeded_and_changes_the_sound_but_not_the_speech(real, name):
    out = through(name, real)
    assert (out.shape, out.dtype) == (real.shape, np.float32)
    assert np.array_equal(out, through(name, real))
    assert not np.allclose(out, real, atol=1e-3)
    assert np.corrcoef([np.convolve(np.abs(x), np.ones(2000), "same") for x in (out, real)])[0, 1] > 0.6
    assert np.isfinite(through(name, real[20_000:21_600])).all()


def test_the_phone_line_keeps_its_band():
    hertz, power = signal.welch(through("phone", np.random.default_rng(0).standard_normal(5 * RATE, np.float32)), RATE)
    low, middle, high = np.interp([100, 1500, 5000], hertz, 10 * np.log10(power))
    assert middle - max(low, high) > 25  # G.711's own noise lies about 30 dB down


def test_the_noisy_line_is_at_15_decibels(real):
    line = through("phone", real)
    assert 20 * np.log10(channels.rms(line) / channels.rms(through("noisy-phone", real) - line)) == pytest.approx(
        15, abs=0.1
    )


def test_the_denoiser_takes_more_from_pauses_than_from_speech(real):
    rng = np.random.default_rng(0)
    noisy = channels.add_noise(np.pad(real, (2 * RATE, 0)), rng.standard_normal(len(real) + 2 * RATE, np.float32), 15)
    cleaned = channels.denoise(noisy, rng)
    assert channels.rms(cleaned[:RATE]) < 0.6 * channels.rms(noisy[:RATE])
    assert channels.rms(cleaned) > 0.9 * channels.rms(noisy)
