"""The rules of the graph, on rows made by hand."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness.model import Model
from export.graph import constants_of
from training.calibration import fit_calibration
from training.evidence import REASONS, VERDICTS, Calibration, answer
from training.windows import SPAN, WINDOW, cut_whole

SETTINGS = Model.find().settings
THRESHOLD = np.log(19)


@torch.no_grad()
def answer_to(scores, speech=2.0, bandwidth=7000, clarity=40, novelty=1):
    rows = torch.tensor([[2 * i, 2 * i + 2, speech, s, bandwidth, clarity, novelty] for i, s in enumerate(scores)])
    return answer(rows.float(), Calibration(), constants_of(SETTINGS["constants"]))


def test_the_settings_list_the_outputs_in_the_order_of_the_graph():
    assert (tuple(SETTINGS["verdicts"]), tuple(SETTINGS["reasons"])) == (VERDICTS, REASONS)


@settings(max_examples=150)
@given(st.lists(st.floats(-12, 12), min_size=1, max_size=20), st.floats(0.3, 2))
def test_verdicts_follow_the_thresholds_and_a_flagged_segment_is_never_human(scores, speech):
    given = answer_to(scores, speech)
    verdict = VERDICTS[given.verdict]
    assert verdict == ("ai" if given.probability >= 0.95 else "human" if given.probability <= 0.05 else "uncertain")
    assert verdict != "human" or given.segments[:, 2].max() < THRESHOLD
    assert verdict != "uncertain" or given.reasons.any()


def test_a_fake_passage_in_a_real_recording_is_located():
    given = answer_to([-6] * 7 + [12, 12] + [-6] * 6)
    assert given.segments[given.segments[:, 2] >= THRESHOLD, :2].tolist() == [[14, 16], [16, 18]]
    assert VERDICTS[given.verdict] == "uncertain"
    assert given.reasons[REASONS.index("mixed")]


def test_an_hour_of_real_speech_raises_no_alarm_by_its_length():
    scores = np.random.default_rng(0).normal(-4, 4, 1800)
    assert (np.convolve(scores, [0.25, 0.5, 0.25]) > 3.5).any()
    assert VERDICTS[answer_to(scores).verdict] == "human"


def test_a_long_fake_keeps_its_segments_flagged():
    assert (answer_to([6] * 1800).segments[:, 2] >= THRESHOLD).all()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"speech": 0.4}, "little_speech"),
        ({"bandwidth": 3600}, "narrow_band"),
        ({"clarity": 6}, "noisy"),
        ({"novelty": 5}, "unfamiliar"),
    ],
)
@pytest.mark.parametrize("score", [-5, 5])
def test_each_doubt_shrinks_the_evidence_and_is_named(change, reason, score):
    doubted, sure = answer_to([score] * 3, **change), answer_to([score] * 3)
    assert 0 < doubted.llr / sure.llr < 0.8
    assert doubted.reasons[REASONS.index(reason)]
    assert not sure.reasons.any()


@given(st.integers(1601, 3 * SPAN))
def test_windows_hold_only_the_recording_and_cover_it(samples):
    windows = cut_whole(torch.arange(1.0, samples + 1))
    spans, times = windows.audio.flatten(1), (windows.times[windows.new] * 16_000).round()
    assert (spans.diff() == 1).all()
    assert min(samples, WINDOW / 2) <= windows.audio.shape[2] <= WINDOW
    assert (spans[0, 0], times[0, 0]) == (1, 0)
    assert times[1:, 0].tolist() == times[:-1, 1].tolist()
    assert times[:, 1].tolist() == windows.audio[..., -1].flatten()[windows.new].tolist()
    assert samples - 1600 <= times[-1, 1] <= samples


def test_calibration_finds_the_true_ratio_and_learns_where_scores_are_worthless():
    torch.manual_seed(0)
    fake, narrow = torch.rand(2, 20_000) < 0.5
    scores = 1 + torch.randn(20_000) + (2 * fake - 1) * ~narrow  # so the true ratio is 2 * (score - 1), or 0
    measures = torch.stack([scores, torch.where(narrow, 3000, 7000), 0 * scores + 40, 0 * scores + 1], 1)
    calibration, speech = Calibration(), torch.full([20_000], 20.0)
    fit_calibration(calibration, speech, measures, fake, torch.ones(20_000), 3e-4)
    llr = calibration(speech, measures).detach()
    assert (llr - 2 * (scores - 1))[~narrow].abs().mean() < 0.2
    assert llr[narrow].abs().mean() < 0.2
    fit_calibration(calibration, speech, measures, fake, torch.ones(20_000), 0.3)
    assert calibration(speech, measures)[~narrow].abs().mean() < 0.7 * llr[~narrow].abs().mean()
