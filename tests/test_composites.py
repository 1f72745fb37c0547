import numpy as np
import pytest

from earwitness import Segment
from earwitness.audio import RATE
from earwitness.manifest import Clip
from studies import composites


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
