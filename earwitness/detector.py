"""The Python API."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earwitness.audio import RATE, RATES, Source, Wave, checked, open_audio, opened, resample
from earwitness.errors import AudioError
from earwitness.graph import Graph
from earwitness.model import DEFAULT, Model
from earwitness.result import Result, Segment

LONG = 30  # seconds, from which decoding runs beside the graph

Progress = Callable[[float], None]  # is given the share done


def _read_ahead(pieces: Iterator[Wave]) -> Iterator[Wave]:
    with ThreadPoolExecutor(1) as pool:
        coming = [pool.submit(next, pieces, None) for _ in range(8)]
        while (piece := coming.pop(0).result()) is not None:
            coming.append(pool.submit(next, pieces, None))
            yield piece


def _watched(pieces: Iterator[Wave], seconds: float | None, progress: Progress | None) -> Generator[Wave]:
    done = 0
    for piece in _read_ahead(pieces) if (seconds or 0) > LONG else pieces:
        yield piece
        done += piece.shape[1]
        if progress:
            progress(min(1, done / RATE / seconds) if seconds else 0)


class Detector:
    """Loads a model once and checks any number of recordings, from any number of threads."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT, threads: int = 0) -> None:
        """`model` is a shipped model's name or a model's folder. `threads` work on each recording; 0 is all cores."""
        self.model = Model.find(model)
        self.settings = self.model.settings
        self.graph = Graph(self.model, threads)

    def check(self, audio: Source | NDArray[Any], sample_rate: int = RATE, progress: Progress | None = None) -> Result:
        """Check a path, a seekable binary file, or an array of samples taken `sample_rate` times a second.

        A recording that cannot be read gives a result with `error` set; nothing is raised for it.
        """
        path = os.fspath(audio) if isinstance(audio, str | os.PathLike) else None
        try:
            if isinstance(audio, str | os.PathLike) or hasattr(audio, "read"):
                return replace(self._check_file(audio, progress), path=path)  # type: ignore[arg-type]
            return self._check_array(np.asarray(audio), sample_rate)
        except AudioError as error:
            return Result(path, error=self.settings["errors"][error.cause])

    def _check_file(self, source: Source, progress: Progress | None) -> Result:
        limits = self.settings["limits"]
        with ExitStack() as stack:
            file = opened(source, stack)
            with open_audio(file, limits["bytes"]) as recording:
                if not recording.guessed and (recording.seconds or 0) > limits["seconds"]:
                    raise AudioError("too_long")
                with closing(_watched(recording.pieces, recording.seconds, progress)) as pieces:
                    result = self._score(pieces, recording.channels)
            file.seek(0)
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        return replace(result, codec=recording.codec, sample_rate=recording.rate, sha256=sha256)

    def _check_array(self, samples: NDArray[Any], rate: int) -> Result:
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
            raise TypeError("audio must be a path, a binary file, or an array of real numbers with one or two axes")
        if rate not in RATES:
            raise ValueError(f"sample_rate must be a whole number from {RATES[0]} to {RATES[-1]}")
        if not samples.size:
            raise AudioError("empty")
        channels = np.atleast_2d(samples)
        if len(channels) > channels.shape[1]:
            channels = channels.T
        if channels.shape[1] > self.settings["limits"]["seconds"] * rate:
            raise AudioError("too_long")
        waves = np.stack([resample(checked(np.asarray(wave, np.float32)), int(rate)) for wave in channels])
        return replace(self._score([waves], len(waves)), sample_rate=int(rate))

    def _score(self, pieces: Iterable[Wave], channels: int) -> Result:
        outputs, channel = self.graph.run(pieces, channels)
        heard = bool(outputs["verdict"].item())

        def number(name: str, digits: int) -> Any:
            return round(outputs[name].item(), digits or None) if heard else None

        return Result(
            path=None,
            verdict=list(self.settings["verdicts"])[outputs["verdict"].item()],
            llr=number("llr", 6),
            probability=number("probability", 6),
            reasons=[name for name, holds in zip(self.settings["reasons"], outputs["reasons"], strict=True) if holds],
            duration=round(outputs["next_places"][-1].item() / RATE, 3),
            speech_duration=number("speech_duration", 3) or 0.0,
            segments=[Segment(round(a, 3), round(b, 3), round(llr, 6)) for a, b, llr in outputs["segments"].tolist()],
            channel=channel if heard else None,
            bandwidth=number("bandwidth", 0),
            evidence=number("evidence", 6),
            model=self.settings["name"],
            model_sha256=self.settings["sha256"],
        )
