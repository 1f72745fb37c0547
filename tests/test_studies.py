import numpy as np
import pytest

from earwitness import Segment
from earwitness.audio import RATE
from earwitness.channels import CHANNELS
from earwitness.manifest import Clip
from studies import composites
from studies.accuracy import Accuracy
from training import baselines


def test_a_splice_holds_its_insert_where_it_says_among_real_clips_of_its_source():
    clips = [Clip(None, i >= 9, {"source": "lab"}) for i in range(10)] + [Clip(None, False, {"source": "other"})]
    waves = [np.full(4 * RATE, -1 if clip.fake else 1, np.float32) for clip in clips]
    made = list(composites.spliced(clips, waves, np.random.default_rng(0)))
    assert [clip.fake for clip, _, _ in made] == [False] * 9 + [True]
    _, wave, start = made[-1]
    assert len(wave) == 30 * RATE
    assert np.flatnonzero(wave < 0)[[0, -1]] / RATE == pytest.approx([start, start + 4], abs=1e-3)


def test_overlap_over_union():
    assert composites.overlap_over_union([Segment(2, 4, 5), Segment(4, 6, 5)], 3) == pytest.approx(3 / 5)
    assert composites.overlap_over_union([], 3) == 0


def test_the_accuracy_study_runs_to_its_end(detector, labelled, tmp_path, monkeypatch):
    monkeypatch.delitem(baselines.BASELINES, "Frozen whisper-base, layer 1")  # it needs a download
    monkeypatch.setattr("earwitness.trials.DRAWS", 20)
    sections = dict(Accuracy(detector, labelled, labelled, labelled, tmp_path).sections())
    assert [row[:3] for row in sections["Overview"][1:]] == [
        ["Earwitness: all", "12", "12"],
        ["Silence, level and bandwidth alone: all", "12", "12"],
    ]
    assert len({tuple(row[1:]) for row in sections["Channels"][1:]}) == len(CHANNELS)
    assert sections["Harmless changes"][1][1].startswith("0.0")
