"""Feeds a recording to the graph. Every rule of scoring is inside the graph; `web/graph.js` is this file's twin."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from earwitness.audio import RATE, Wave
from earwitness.errors import AudioError
from earwitness.model import Model

Outputs = dict[str, NDArray[Any]]

START: Outputs = {
    "next_held": np.empty(0, np.float32),
    "next_places": np.empty(0, np.int64),
    "next_rows": np.empty(0, np.float32),
}
# Together these take 15 ms at every start, and save nothing that can be measured.
IDLE_REWRITES = (
    *("BiasGeluFusion", "CommonSubexpressionElimination", "ConstantSharing", "ConvActivationFusion"),
    *("ConvAddActivationFusion", "GatherSliceToSplitFusion", "GemmActivationFusion", "MatMulScaleFusion"),
    *("MatmulTransposeFusion", "ReshapeFusion", "SkipLayerNormFusion", "TransposeOptimizer"),
)


def _blocks(pieces: Iterable[Wave], channels: int, size: int) -> Iterator[tuple[Wave, bool]]:
    """Blocks of `size` samples, and whether each is the last."""
    waiting, count = [np.empty((channels, 0), np.float32)], 0
    for piece in pieces:
        waiting.append(piece)
        count += piece.shape[1]
        if count > size:
            joined = np.concatenate(waiting, axis=1)
            while joined.shape[1] > size:
                yield joined[:, :size], False
                joined = joined[:, size:]
            waiting, count = [joined], joined.shape[1]
    yield np.concatenate(waiting, axis=1), True


def _alike(first: Wave, other: Wave, likeness: float) -> bool:
    """Whether two channels hold the same sound, at any level and either way up."""
    energy, other_energy, shared = (float(np.dot(a, b)) for a, b in ((first, first), (other, other), (first, other)))
    return (energy > 0) == (other_energy > 0) and shared**2 >= likeness * energy * other_energy


class Graph:
    def __init__(self, model: Model, threads: int = 0) -> None:
        """`threads` work on each block; 0 is one for each core."""
        self.settings = model.settings
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the decoder needs the core
        self.session = onnxruntime.InferenceSession(
            model.graph(), options, ["CPUExecutionProvider"], disabled_optimizers=IDLE_REWRITES
        )
        self.names = [output.name for output in self.session.get_outputs()]
        self.constants = {name: np.array([value], np.float32) for name, value in self.settings["constants"].items()}

    def step(self, block: Wave, last: bool, before: Outputs = START) -> Outputs:
        feed = {name.removeprefix("next_"): before[name] for name in START}
        feed |= {"audio": np.ascontiguousarray(block), "last": np.array([last], np.float32), **self.constants}
        return dict(zip(self.names, self.session.run(None, feed), strict=True))

    def run(self, pieces: Iterable[Wave], channels: int) -> tuple[Outputs, int | None]:
        """The outputs for the channel that sounds most generated, and its number if the channels differ."""
        limits = self.settings["limits"]
        if channels > limits["channels"]:
            raise AudioError("too_many_channels")
        tracks = {0: START}  # a channel gets its own entry once it differs from the first
        for block, last in _blocks(pieces, channels, self.settings["block"]):
            for channel in range(1, channels):
                if channel not in tracks and not _alike(block[0], block[channel], self.settings["likeness"]):
                    tracks[channel] = tracks[0]
            tracks = {channel: self.step(block[channel], last, before) for channel, before in tracks.items()}
            if tracks[0]["next_places"][-1] > limits["seconds"] * RATE:
                raise AudioError("too_long")
        worst = max(sorted(tracks), key=lambda c: tracks[c]["llr"].item() if tracks[c]["verdict"].item() else -np.inf)
        return tracks[worst], worst + 1 if len(tracks) > 1 else None
