"""Long recordings joined from short clips, some with a passage spliced in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from earwitness.audio import RATE, Wave
from earwitness.channels import rms
from earwitness.manifest import Clip
from earwitness.result import Segment

HOST, INSERT, LONG = 26, 4, 60  # seconds
SPLICES = 10  # of each kind from each source


def _joined(waves: Sequence[Wave], seconds: int) -> Wave:
    return np.concatenate([wave * np.float32(0.05 / rms(wave)) for wave in waves])[: seconds * RATE]


def _seconds(waves: Sequence[Wave]) -> float:
    return sum(map(len, waves)) / RATE


def one_speaker(clips: Sequence[Clip], waves: Sequence[Wave]) -> Iterator[tuple[Clip, Wave]]:
    """A minute for each voice that has so much, with no clip used twice."""
    voices = defaultdict(list)
    for i, clip in enumerate(clips):
        if clip["speaker"]:
            voices[clip.fake, clip["corpus"], clip["speaker"], clip["generator"]].append(i)
    for members in voices.values():
        if _seconds(own := [waves[i] for i in members]) >= LONG:
            yield clips[members[0]], _joined(own, LONG)


def spliced(clips: Sequence[Clip], waves: Sequence[Wave], rng: Generator) -> Iterator[tuple[Clip, Wave, float]]:
    """The insert's clip, 30 s of real speech from its source with the insert in it, and where the insert starts."""
    for source in sorted({clip["source"] for clip in clips}):
        own = [i for i, clip in enumerate(clips) if clip["source"] == source]
        real = [i for i in own if not clips[i].fake]
        inserts = [
            [i for i in own if clips[i].fake == fake and len(waves[i]) >= INSERT * RATE] for fake in (False, True)
        ]
        for choices in inserts if all(inserts) else ():
            for insert in rng.permutation(choices)[:SPLICES]:
                others = [waves[i] for i in rng.permutation(real) if i != insert]
                if _seconds(others) >= HOST:
                    host, at = _joined(others, HOST), int(rng.integers(HOST * RATE))
                    yield clips[insert], np.r_[host[:at], _joined([waves[insert]], INSERT), host[at:]], at / RATE


def overlap_over_union(flagged: Sequence[Segment], start: float) -> float:
    overlap = sum(max(0, min(s.end, start + INSERT) - max(s.start, start)) for s in flagged)
    return overlap / (sum(s.end - s.start for s in flagged) + INSERT - overlap)
