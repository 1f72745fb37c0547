"""Bytes to a 16 kHz waveform, a piece at a time."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from earwitness.containers import check_whole
from earwitness.errors import AudioError

RATE = 16_000  # Hz
RATES = range(4_000, 384_001)  # Hz that a recording may have
PIECE = 65_536  # samples resampled at once
LOUDEST = 1e10  # a sample beyond this is not sound, on any scale
# Playlists and scripts, which FFmpeg would follow to other files and hosts, are not among these.
DEMUXERS = "ogg,mov,matroska,wav,w64,aiff,au,caf,flac,mp3,aac,amr,asf,avi,flv,mpeg,mpegts,ac3,wv"

Wave = NDArray[np.float32]
Source = str | os.PathLike[str] | BinaryIO


@dataclass(frozen=True)
class Recording:
    codec: str
    rate: int  # Hz, before resampling
    channels: int
    seconds: float | None  # as far as is known before decoding
    guessed: bool  # whether `seconds` comes from the bit rate, not from the header
    pieces: Iterator[Wave]  # each [channels, samples], at RATE


def to_frame(wave: Wave, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(wave[None], np.float32), format="fltp", layout="mono")
    frame.sample_rate = rate
    return frame


def _resampled(frames: Iterable[av.AudioFrame], rate: int) -> Iterator[Wave]:
    # Interleaved, since PyAV cannot reach more than eight planes.
    resampler = av.AudioResampler(format="flt", rate=rate, options={"internal_sample_fmt": "fltp"}, threads=1)
    for frame in _then_none(frames):
        for out in resampler.resample(frame):
            yield out.to_ndarray().reshape(out.samples, -1).T.astype(np.float32, copy=False)


def _then_none(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    yield from frames
    yield None


def resample(wave: Wave, rate: int, to: int = RATE) -> Wave:
    """FFmpeg's default resampler, which `web/resample.js` reproduces."""
    if rate == to or not len(wave):
        return wave
    return np.concatenate([wave[:0], *(piece[0] for piece in _resampled([to_frame(wave, rate)], to))])


def checked(samples: Wave) -> Wave:
    if not np.abs(samples).max(initial=0) < LOUDEST:
        raise AudioError("bad_samples")
    return samples


def _decoder(stream: av.AudioStream) -> Callable[[Any], list[av.AudioFrame]]:
    """For Opus and AMR, the page's decoder: FFmpeg's own give other samples."""
    context = stream.codec_context
    if context.codec.canonical_name.startswith("amr"):
        from earwitness.amr import AmrDecoder

        amr = AmrDecoder(context.codec.canonical_name)
        return lambda packet: [to_frame(wave, amr.rate)] if len(wave := amr.decode(bytes(packet))) else []
    if context.name != "opus":
        return context.decode
    opus = av.CodecContext.create("libopus", "r")
    assert isinstance(opus, av.AudioCodecContext)
    opus.extradata, opus.layout, opus.options = context.extradata, context.layout, {"request_sample_fmt": "flt"}
    return opus.decode


def _frames(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    decode, codec = _decoder(stream), stream.codec_context.codec.canonical_name
    samples, failed = 0, False
    for packet in container.demux(stream):
        try:
            frames = decode(packet)
        except av.FFmpegError:
            # An MP3 may start or end with junk, and has tags inside where files were joined.
            failed |= codec != "mp3" or (samples > 0 and not bytes(packet).startswith((b"ID3", b"TAG")))
            continue
        if failed and frames:
            raise AudioError("damaged")
        for frame in frames:
            samples += frame.samples
            yield frame
    if container.format.name == "flac" and samples < (stream.duration or 0):
        raise AudioError("cut_off")
    if failed and codec != "mp3":
        raise AudioError("damaged")
    if not samples:
        raise AudioError("empty")


def _gathered(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Fewer, longer frames: each call to the resampler has a fixed cost."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= PIECE and (gathered := queue.read()):
            yield gathered
    if gathered := queue.read():
        yield gathered


def _pieces(container: av.container.InputContainer, stream: av.AudioStream, rate: int) -> Iterator[Wave]:
    try:
        yield from map(checked, _resampled(_gathered(_frames(container, stream)), rate))
    except (av.FFmpegError, ValueError, IndexError) as error:
        raise AudioError("damaged") from error


def opened(source: Source, stack: ExitStack) -> BinaryIO:
    if not isinstance(source, str | os.PathLike):
        return source
    if os.path.exists(source) and not os.path.isfile(source):
        raise AudioError("not_a_file")
    try:
        return stack.enter_context(open(source, "rb"))
    except OSError as error:
        raise AudioError("missing" if isinstance(error, FileNotFoundError) else "unreadable") from error


@contextmanager
def open_audio(source: Source, most_bytes: float = math.inf, native: bool = False) -> Iterator[Recording]:
    """The first sound track that can be decoded, from a path or a seekable binary file. `native` keeps its rate."""
    with ExitStack() as stack:
        file = opened(source, stack)
        size = file.seek(0, os.SEEK_END)
        if size > most_bytes:
            raise AudioError("too_large")
        known = check_whole(file)
        file.seek(0)

        def seek(offset: int, whence: int) -> int:
            target = offset + (0, file.tell(), size)[whence]
            return file.seek(min(target, size)) if target >= 0 else -1

        nameless = SimpleNamespace(read=file.read, seek=seek, tell=file.tell)  # extensions lie
        options = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none"}
        try:
            container = av.open(nameless, "r", container_options=options)
        except (av.FFmpegError, ValueError) as error:
            raise AudioError("damaged" if known else "not_audio") from error
        stack.enter_context(container)
        stream = next((s for s in container.streams.audio if s.codec_context and s.codec_context.rate in RATES), None)
        if stream is None:
            raise AudioError("unsupported" if container.streams.audio else "no_sound")
        seconds = container.duration / av.time_base if container.duration else None
        codec = stream.codec_context.codec.canonical_name
        # An MP3 has a start time only if it has the header that also counts its frames.
        guessed = container.format.name in ("mp3", "aac", "amr", "ac3") and not stream.start_time
        pieces = _pieces(container, stream, stream.codec_context.rate if native else RATE)
        yield Recording(codec, stream.codec_context.rate, stream.codec_context.channels, seconds, guessed, pieces)


def load_channels(source: Source, most_seconds: float = math.inf, native: bool = False) -> Wave:
    """All of a short recording, [channels, samples]."""
    with open_audio(source, native=native) as recording:
        pieces, samples = [np.empty((recording.channels, 0), np.float32)], 0
        for piece in recording.pieces:
            pieces.append(piece)
            if (samples := samples + piece.shape[1]) > most_seconds * (recording.rate if native else RATE):
                raise AudioError("too_long")
    return np.concatenate(pieces, axis=1)


def load(source: Source, most_seconds: float = math.inf) -> Wave:
    """All of a short recording, from its loudest channel: mixing could cancel the voice."""
    channels = load_channels(source, most_seconds)
    return np.ascontiguousarray(channels[np.square(channels).sum(1).argmax()])
