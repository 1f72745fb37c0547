"""Journeys put together at random from a place, a denoiser and a codec, so that no one chain can be learnt by heart."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from earwitness import channels
from earwitness.audio import RATE, Wave
from earwitness.channels import PHONE_RATE, Channel, add_noise, spectral_gain, transcode
from training import journeys
from training.augment import coloured_noise

# Container, codec, sample rate and bits a second.
RARE_CODECS = (
    ("wav", "g726", PHONE_RATE, 32_000),
    ("wav", "g726", PHONE_RATE, 24_000),
    ("wav", "adpcm_ima_wav", RATE, 0),
    ("mp2", "mp2", RATE, 40_000),
    ("ac3", "ac3", 32_000, 48_000),
    ("asf", "wmav2", 22_050, 32_000),
    ("mp3", "libmp3lame", RATE, 24_000),
    ("mp4", "aac", RATE, 24_000),
)


def wiener(wave: Wave, rng: Generator) -> Wave:
    """A Wiener filter with the decision-directed estimate of Ephraim and Malah (1984)."""

    def gain(power: Wave) -> Wave:
        noise = rng.uniform(1.5, 5) * np.quantile(ndimage.uniform_filter(power, (5, 5)), 0.1, axis=1) + 1e-14
        memory, floor = rng.uniform(0.7, 0.98), 10 ** (-rng.uniform(8, 30) / 20)
        gains, before = [], np.zeros(len(power))
        for heard in power.T / noise:
            voice = np.abs(memory * before + (1 - memory) * np.maximum(heard - 1, 0))
            gains.append(np.maximum(voice / (1 + voice), floor))
            before = gains[-1] ** 2 * heard
        return np.asarray(ndimage.uniform_filter1d(np.stack(gains, 1), int(rng.choice([1, 3, 5])), axis=0))

    return spectral_gain(wave, gain)


def _rare_codec(wave: Wave, rng: Generator) -> Wave:
    return transcode(wave, *RARE_CODECS[rng.integers(len(RARE_CODECS))])


def _noisy(wave: Wave, rng: Generator) -> Wave:
    return add_noise(wave, coloured_noise(len(wave), rng), rng.uniform(15, 40))


_NOTHING = channels.SEEN["clean"]
STEPS: Sequence[Sequence[tuple[Channel, float]]] = (
    ((_NOTHING, 0.5), (channels.heard_by_phone, 0.32), (_noisy, 0.1), (channels.replay, 0.08)),
    (
        (_NOTHING, 0.45),
        (wiener, 0.22),
        (channels.denoise, 0.15),
        (journeys.studio, 0.1),
        (journeys.through_webrtc, 0.06),
        (journeys.through_rnnoise, 0.02),
    ),
    ((_NOTHING, 0.7), (channels.gain_control, 0.3)),
    (
        (journeys.codec, 0.52),
        (_rare_codec, 0.17),
        (_NOTHING, 0.15),
        (channels.phone, 0.08),
        (channels.noisy_phone, 0.04),
        (journeys.narrow_opus, 0.04),
    ),
)


def detour(wave: Wave, rng: Generator) -> Wave:
    for step in STEPS:
        wave = journeys.journey(wave, rng, step)
    return wave
