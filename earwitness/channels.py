"""Simulated ways for a voice to travel, for training and evaluation alike.

Each channel takes a 16 kHz waveform and a random generator, and returns a waveform of the same length.
"""

import io
from collections.abc import Callable
from fractions import Fraction

import av
import av.filter
import numpy as np
import soundfile
from numpy.random import Generator
from scipy import ndimage, signal

from earwitness.audio import RATE, Wave, load, resample, to_frame

Channel = Callable[[Wave, Generator], Wave]

PHONE_RATE = 8_000  # Hz
PHONE_BAND = (300, 3400)  # Hz


def rms(wave: Wave) -> float:
    return float(np.sqrt(np.mean(wave * wave)) + 1e-9)


def _as_long_as(wave: Wave, original: Wave) -> Wave:
    return np.pad(wave[: len(original)], (0, max(0, len(original) - len(wave)))).astype(np.float32)


def _unclipped(wave: Wave) -> Wave:
    return wave / np.float32(max(1, np.abs(wave).max() / 0.95))


def encode(wave: Wave, container: str, codec: str, rate: int = RATE, bits: int = 0, **options: str) -> bytes:
    """A file of `wave`, as FFmpeg's `codec` writes it at `rate` Hz and `bits` bits a second."""
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono", options=options)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = bits
        frame = to_frame(_unclipped(wave), RATE)
        frame.pts, frame.time_base = 0, Fraction(1, RATE)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def transcode(wave: Wave, container: str, codec: str, rate: int = RATE, bits: int = 0, **options: str) -> Wave:
    return _as_long_as(load(io.BytesIO(encode(wave, container, codec, rate, bits, **options))), wave)


def _through_libsndfile(wave: Wave, container: str, codec: str, rate: int) -> Wave:
    """For the codecs that PyAV reads and does not write."""
    file = io.BytesIO()
    with soundfile.SoundFile(file, "w", rate, 1, codec, format=container) as output:
        samples = _unclipped(resample(wave, RATE, rate))
        for start in range(0, len(samples), rate):  # libsndfile's Vorbis writer overflows its stack on long input
            output.write(samples[start : start + rate])
    return _as_long_as(load(io.BytesIO(file.getvalue())), wave)


def band(wave: Wave, low: float, high: float, order: int) -> Wave:
    filtered: Wave = signal.sosfilt(signal.butter(order, (low, high), "bandpass", fs=RATE, output="sos"), wave)
    return filtered.astype(np.float32)


def add_noise(wave: Wave, noise: Wave, decibels: float) -> Wave:
    return wave + noise * np.float32(rms(wave) / rms(noise) * 10 ** (-decibels / 20))


def _room_noise(samples: int, rng: Generator) -> Wave:
    noise: Wave = signal.lfilter([1], [1, -rng.uniform(0.6, 0.98)], rng.standard_normal(samples))
    return noise.astype(np.float32)


def room(wave: Wave, rng: Generator, direct: float) -> Wave:
    """A small room, whose echoes are `direct` dB weaker than the direct sound."""
    decay = rng.uniform(0.2, 0.6)  # seconds to fall by 60 dB
    time = np.arange(int(decay * RATE)) / RATE
    echoes = rng.standard_normal(len(time)) * 10 ** (-3 * time / decay)
    echoes *= rng.random(len(time)) < (time / 0.04) ** 2  # sparse at first
    response = signal.lfilter([1], [1, -0.5], echoes)
    response *= 10 ** (-direct / 20) / np.linalg.norm(response)
    response[0] = 1
    return _as_long_as(signal.fftconvolve(wave, response), wave)


def microphone(wave: Wave, rng: Generator) -> Wave:
    """A phone's microphone: little bass, and one resonance."""
    peak = signal.lfilter(*signal.iirpeak(rng.uniform(2000, 6000), 2, RATE), wave)
    return band(wave + rng.uniform(0, 1) * peak, rng.uniform(80, 200), 7800, 2)


def spectral_gain(wave: Wave, gain: Callable[[Wave], Wave]) -> Wave:
    """`wave` with each cell of its spectrogram scaled by `gain(power)`, both [bins, frames]."""
    padded = np.pad(wave, (0, max(0, 512 - len(wave))))
    spectrum = signal.stft(padded, nperseg=512, noverlap=384)[2]
    return _as_long_as(signal.istft(spectrum * gain(np.abs(spectrum) ** 2), nperseg=512, noverlap=384)[1], wave)


def denoise(wave: Wave, rng: Generator) -> Wave:
    """Spectral subtraction of the noise heard in the quietest frames."""

    def gain(power: Wave) -> Wave:
        smooth = ndimage.uniform_filter(power, (3, 5)) + 1e-14
        noise = rng.uniform(1.5, 4) * np.quantile(smooth, 0.1, axis=1, keepdims=True)
        return np.asarray(np.clip(1 - noise / smooth, 10 ** (-rng.uniform(10, 25) / 20), 1))

    return spectral_gain(wave, gain)


def gain_control(wave: Wave, rng: Generator) -> Wave:
    """Pulls loud and quiet passages towards one level."""
    envelope = np.sqrt(np.abs(ndimage.uniform_filter1d(wave * wave, RATE // 2))) / rms(wave) + 0.1
    levelled = wave * envelope ** np.float32(-rng.uniform(0.2, 0.7))
    return np.asarray(levelled * (0.08 / rms(levelled)), np.float32)


def opus(wave: Wave, bits: int = 16_000, **options: str) -> Wave:
    return transcode(wave, "ogg", "libopus", RATE, bits, **{"application": "voip", **options})


def _phone_band(wave: Wave) -> Wave:
    return band(wave * np.float32(0.08 / rms(wave)), *PHONE_BAND, order=6)


def phone(wave: Wave, rng: Generator) -> Wave:
    return transcode(_phone_band(wave), "wav", "pcm_mulaw", PHONE_RATE)


def noisy_phone(wave: Wave, rng: Generator) -> Wave:
    line = phone(wave, rng)
    hiss = resample(rng.standard_normal(len(wave) // 2 + 64, np.float32), PHONE_RATE)
    return add_noise(line, hiss[: len(wave)], 15)


def heard_by_phone(wave: Wave, rng: Generator) -> Wave:
    near = room(wave, rng, direct=rng.uniform(10, 20))
    return microphone(add_noise(near, _room_noise(len(wave), rng), rng.uniform(20, 40)), rng)


def messenger(wave: Wave, rng: Generator) -> Wave:
    return opus(gain_control(denoise(heard_by_phone(wave, rng), rng), rng), int(rng.choice([16_000, 24_000, 32_000])))


def replay(wave: Wave, rng: Generator) -> Wave:
    drive = np.float32(rng.uniform(3, 8) * rms(wave))
    played = band(drive * np.tanh(wave / drive), rng.uniform(150, 500), 7500, 2)
    heard = room(played, rng, direct=rng.uniform(0, 10))
    return microphone(add_noise(heard, _room_noise(len(wave), rng), rng.uniform(20, 35)), rng)


def afftdn(wave: Wave, rng: Generator) -> Wave:
    """The messenger chain's room and microphone, then FFmpeg's denoiser."""
    heard = heard_by_phone(wave, rng)
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="fltp", layout="mono", time_base=Fraction(1, RATE))
    graph.link_nodes(source, graph.add("afftdn", "nr=20:nf=-45:tn=1"), graph.add("abuffersink")).configure()
    graph.push(to_frame(heard * np.float32(0.08 / rms(heard)), RATE))
    graph.push(None)
    pieces = []
    try:
        while True:
            pieces.append(graph.pull().to_ndarray()[0])
    except av.EOFError:
        return _as_long_as(np.concatenate(pieces), wave)


SEEN: dict[str, Channel] = {
    "clean": lambda wave, _: wave,
    "phone": phone,
    "noisy-phone": noisy_phone,
    "opus": lambda wave, _: opus(wave),
    "messenger": messenger,
    "replay": replay,
    "mp3": lambda wave, _: transcode(wave, "mp3", "libmp3lame", bits=32_000),
    "aac": lambda wave, _: transcode(wave, "mp4", "aac", bits=32_000),
}
# Never used to fit, choose or calibrate: these show what a channel that the model has not met does to it.
HELD_BACK: dict[str, Channel] = {
    "gsm": lambda wave, _: _through_libsndfile(_phone_band(wave), "WAV", "GSM610", PHONE_RATE),
    "vorbis": lambda wave, _: _through_libsndfile(wave, "OGG", "VORBIS", RATE),
    "afftdn": afftdn,
}
CHANNELS = SEEN | HELD_BACK
