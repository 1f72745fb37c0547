"""Speech labels from silero-vad, which the speech head learns to imitate."""

from collections.abc import Sequence
from importlib.metadata import distribution

import numpy as np
import onnxruntime

from earwitness.audio import RATE, Wave

STEP = 512  # samples per label
CONTEXT = 64  # samples of the step before that silero-vad also reads
BATCH = 128


def speech_labels(waves: Sequence[Wave]) -> list[Wave]:
    """For each wave, the probability of speech in each `STEP` samples."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Found by path: importing silero_vad changes the number of PyTorch's threads.
    graph = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
    session = onnxruntime.InferenceSession(str(graph), options)
    labels = [np.empty(0, np.float32)] * len(waves)
    order = np.argsort([len(wave) for wave in waves])
    for first in range(0, len(order), BATCH):
        members = order[first : first + BATCH]
        steps = [-(-len(waves[i]) // STEP) for i in members]
        # The teacher is causal, so zeros after a clip's end change none of its labels.
        audio = np.zeros((len(members), CONTEXT + max(steps) * STEP), np.float32)
        for row, i in zip(audio, members, strict=True):
            row[CONTEXT : CONTEXT + len(waves[i])] = waves[i] * (0.5 / (np.abs(waves[i]).max() + 1e-9))
        state = np.zeros((2, len(members), 128), np.float32)
        columns = []
        for start in range(0, max(steps) * STEP, STEP):
            feed = {"input": audio[:, start : start + CONTEXT + STEP], "state": state, "sr": np.array(RATE)}
            column, state = session.run(None, feed)
            columns.append(column)
        for row, i, count in zip(np.hstack(columns), members, steps, strict=True):
            labels[i] = row[:count]
    return labels
