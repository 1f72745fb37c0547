import numpy as np
import pytest
import torch
from scipy.signal.windows import tukey

from earwitness.audio import RATE
from training.frontend import BINS, FrontEnd
from training.pulses import BANDS, LAGS, LEVELS, PLANES, STRIDE, WIDTH, Coherence, Lags

PITCH, LAG = 200, 5  # Hz, and the same in bins


def planes_of(phases):
    """Of a voice whose harmonics stray by `phases`, [harmonics, samples or 1]: each kind of plane at its lag."""
    hertz = PITCH * np.arange(1, len(phases) + 1)[:, None]
    wave = np.cos(2 * np.pi * hertz * np.arange(RATE) / RATE + phases).sum(0)
    planes = Coherence()(FrontEnd()(torch.tensor(wave, dtype=torch.float32)[None]))[0]
    assert planes.shape == (PLANES, 49, BANDS)
    names = ("pulsing", "together", "lagging", "harmonic", "out of step")
    return dict(zip(names, planes[3 * LEVELS + LAG - 1 :: LAGS].mean((1, 2)).tolist(), strict=True))


def test_lags_are_the_sums_that_they_stand_for():
    x = torch.randn(1, 3, BINS, dtype=torch.complex64, generator=torch.Generator().manual_seed(0))
    taper = torch.tensor(tukey(WIDTH + 2)[1:-1]).float()
    bands = x.unfold(2, WIDTH, STRIDE) * taper / taper.norm()
    sums = [(bands[..., lag:] * bands[..., :-lag].conj()).sum(3) for lag in range(1, LAGS + 1)]
    torch.testing.assert_close(torch.complex(*Lags()(x.real, x.imag)), torch.stack(sums, 1))


def test_scattered_or_wandering_phases_show_though_the_harmonics_are_the_same():
    rng = np.random.default_rng(0)
    pulses = planes_of(np.zeros((36, 1)))
    scattered = planes_of(rng.uniform(0, 2 * np.pi, (36, 1)))
    wandering = planes_of(rng.normal(0, 0.03, (36, RATE)).cumsum(1))
    assert [scattered["harmonic"], wandering["harmonic"]] == pytest.approx([pulses["harmonic"]] * 2, abs=0.3)
    assert scattered["pulsing"] < 0.7 * pulses["pulsing"]
    assert scattered["together"] < 0.3 * pulses["together"]
    assert wandering["out of step"] > scattered["out of step"] + 1
