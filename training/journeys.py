"""Costly changes, made once before training: codecs, phone lines and denoisers. None of them knows the label."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from pyrnnoise import rnnoise
from scipy import ndimage, signal
from webrtc_noise_gain import AudioProcessor

from earwitness import channels
from earwitness.audio import RATE, Wave, resample
from earwitness.channels import Channel, add_noise, spectral_gain, transcode
from training.augment import coloured_noise


def _noisy_pcm(wave: Wave, rng: Generator, rate: int, frame: int) -> np.ndarray:
    """16-bit frames of `wave` with noise for a denoiser to work on."""
    noisy = add_noise(wave, coloured_noise(len(wave), rng), rng.uniform(12, 40))
    samples = resample(noisy * np.float32(12_000 / np.abs(noisy).max()), RATE, rate)
    return samples[: len(samples) // frame * frame].astype(np.int16).reshape(-1, frame)


def through_rnnoise(wave: Wave, rng: Generator) -> Wave:
    state = rnnoise.create()
    frames = _noisy_pcm(wave, rng, rnnoise.SAMPLE_RATE, rnnoise.FRAME_SIZE)
    cleaned = np.concatenate([rnnoise.process_mono_frame(state, frame)[0] for frame in frames])
    rnnoise.destroy(state)
    return resample(cleaned / np.float32(32768), rnnoise.SAMPLE_RATE)[RATE // 50 :]  # it lags by 20 ms


def through_webrtc(wave: Wave, rng: Generator) -> Wave:
    processor = AudioProcessor(int(rng.choice([0, 6, 15])), int(rng.integers(2, 5)))
    frames = [processor.Process10ms(frame.tobytes()).audio for frame in _noisy_pcm(wave, rng, RATE, RATE // 100)]
    return np.frombuffer(b"".join(frames), np.int16).astype(np.float32) / np.float32(32768)


def studio(wave: Wave, rng: Generator) -> Wave:
    """Strips noise and echo tails as hard as a neural denoiser or a studio's gate does."""

    def gain(power: Wave) -> Wave:
        smooth = ndimage.uniform_filter(power, (3, 3)) + 1e-14
        noise = rng.uniform(2, 6) * np.quantile(smooth, 0.1, axis=1, keepdims=True)
        echo = rng.uniform(0, 0.3) * signal.lfilter([0, 0, 0, 0, 0, 0.3], [1, -0.7], smooth, axis=1)
        return np.asarray(np.maximum(smooth**2 / (smooth**2 + (noise + echo) ** 2), 0.01))

    return spectral_gain(wave, gain)


def codec(wave: Wave, rng: Generator) -> Wave:
    pick = rng.random()
    if pick < 0.55:
        mode = str(rng.choice(["voip", "audio"]))
        return channels.opus(wave, int(rng.uniform(11_000, 32_000)), application=mode, compression_level="2")
    rate, bits = int(rng.choice([16_000, 22_050, 44_100])), int(rng.choice([32_000, 48_000, 64_000]))
    if pick < 0.75:
        return transcode(wave, "mp3", "libmp3lame", rate, bits, compression_level="7")
    if pick < 0.95:
        return transcode(wave, "mp4", "aac", rate, bits, aac_coder="fast")
    return transcode(wave, "wav", "g722")


def narrow_opus(wave: Wave, rng: Generator) -> Wave:
    """A call carried by a speech codec at 8 kHz."""
    return transcode(
        wave, "ogg", "libopus", channels.PHONE_RATE, int(rng.uniform(7_000, 14_000)), compression_level="2"
    )


def _then_codec(first: Channel) -> Channel:
    return lambda wave, rng: codec(first(wave, rng), rng) if rng.random() < 0.5 else first(wave, rng)


JOURNEYS: list[tuple[Channel, float]] = [
    (codec, 0.30),
    (channels.messenger, 0.14),
    (channels.phone, 0.10),
    (channels.noisy_phone, 0.05),
    (narrow_opus, 0.05),
    (channels.replay, 0.08),
    (_then_codec(studio), 0.14),
    (_then_codec(through_webrtc), 0.08),
    (_then_codec(through_rnnoise), 0.06),
]


def journey(wave: Wave, rng: Generator, among: Sequence[tuple[Channel, float]] = JOURNEYS) -> Wave:
    """Through one of the routes, drawn by its chance."""
    routes, chances = zip(*among, strict=True)
    travelled: Wave = routes[rng.choice(len(routes), p=chances)](wave, rng)
    return travelled
