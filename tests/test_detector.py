import io
import math

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from earwitness import Detector, InputError
from earwitness.audio import RATE, resample
from earwitness.graph import START
from earwitness.model import HOME

TIME = np.arange(6 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIME))


def test_the_examples_get_their_verdicts(detector):
    verdicts = {path.stem: detector.check(path).verdict for path in (HOME / "web/examples").iterdir()}
    assert verdicts == {"real-voice": "human", "generated-voice": "ai", "real-audiobook": "uncertain"}


def test_a_result_describes_the_whole_recording(detector, note):
    result = detector.check(note)
    assert (result.path, result.model, result.schema_version) == (str(note), "speech", 1)
    assert result.duration == pytest.approx(83_000 / RATE, abs=1e-3)
    assert 4 < result.speech_duration < result.duration
    assert result.probability == pytest.approx(1 / (1 + math.exp(-result.llr)), abs=1e-5)
    assert [(s.start, s.end) for s in result.segments] == [(0, 2), (2, 4), (4, result.duration)]


def test_paths_files_and_arrays_agree(detector, note):
    integers = soundfile.read(note, dtype="int16")[0]
    forms = (str(note), io.BytesIO(note.read_bytes()), integers, integers / 32768, np.c_[integers, integers])
    assert [detector.check(form).llr for form in forms] == pytest.approx([detector.check(note).llr] * 5, abs=1e-3)


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(0 * TIME, id="silence"),
        pytest.param(0 * TIME + 0.5, id="offset"),
        pytest.param(NOISE[:5], id="five samples"),
        pytest.param(NOISE / 9, id="white noise"),
        pytest.param(NOISE * 3e-5, id="dither"),
        pytest.param(signal.lfilter([0.01], [1, -0.98], NOISE), id="rumble"),
        pytest.param(signal.chirp(TIME, 100, 6, 4000), id="sweep"),
        pytest.param(signal.sawtooth(2 * np.pi * 120 * TIME), id="buzz"),
        pytest.param(
            (np.sin(2 * np.pi * 697 * TIME) + np.sin(2 * np.pi * 1209 * TIME)) * (TIME % 0.4 < 0.2), id="keys"
        ),
        *(pytest.param(np.sin(2 * np.pi * hertz * TIME), id=f"{hertz} Hz") for hertz in (50, 220, 440, 1000, 3000)),
    ],
)
def test_sound_without_a_voice_gets_no_score(detector, sound):
    result = detector.check(sound)
    assert (result.verdict, result.llr, result.probability, result.segments) == ("no_speech", None, None, [])


@pytest.mark.parametrize("samples", [10_000, 13_000, 15_900])
def test_under_a_second_of_speech_is_uncertain(detector, real, fake, samples):
    for voice in (real, fake):
        result = detector.check(voice[40_000 : 40_000 + samples])
        assert result.verdict == "uncertain"
        assert "little_speech" in result.reasons


def test_speech_late_in_a_recording_counts(detector, real, fake):
    opening = np.tile(real, 4)
    result = detector.check(np.r_[opening, fake])
    assert result.llr > detector.check(opening).llr
    assert max(result.segments, key=lambda segment: segment.llr).end > len(opening) / RATE


def test_repeating_a_recording_adds_no_evidence(detector, real):
    assert detector.check(np.tile(real[:96_000], 12)).evidence == pytest.approx(
        detector.check(np.tile(real[:96_000], 4)).evidence, abs=0.01
    )


@given(cuts=st.lists(st.integers(0, 130_000), max_size=6), length=st.integers(0, 130_000))
def test_the_score_does_not_depend_on_how_it_is_fed(detector, real, cuts, length):
    wave = np.r_[real[:30_000], np.zeros(15_000, np.float32), real[30_000:]][:length]
    whole, state = detector.graph.step(wave, True), START
    blocks = np.split(wave, sorted(cuts))
    for i, block in enumerate(blocks, 1):
        state = detector.graph.step(block, i == len(blocks), state)
        assert len(state["next_held"]) < 4.2 * RATE
    for name in ("verdict", "llr", "segments", "speech_duration"):
        np.testing.assert_allclose(state[name], whole[name], atol=1e-3)


@pytest.mark.parametrize("decibels", [-30, 6])
def test_gain_changes_nothing(detector, fake, decibels):
    assert detector.check(fake * 10 ** (decibels / 20)).evidence == pytest.approx(
        detector.check(fake).evidence, abs=0.01
    )


def test_added_silence_only_moves_the_segments(detector, real):
    wave = real[8000:95_000]
    plain, padded = detector.check(wave), detector.check(np.pad(wave, (3 * RATE + 1600, 5 * RATE)))
    assert padded.evidence == pytest.approx(plain.evidence, abs=1e-3)
    assert [s.start for s in padded.segments] == pytest.approx([s.start + 3.1 for s in plain.segments])


def test_another_sample_rate_changes_little(detector, fake):
    assert detector.check(resample(fake, RATE, 44_100), 44_100).llr == pytest.approx(detector.check(fake).llr, abs=0.3)


def test_channels_cannot_hide_a_voice(detector, real, fake):
    real, alone = real[: len(fake)], detector.check(fake)
    cancelling, silent_first = detector.check(np.c_[fake, -fake]), detector.check(np.c_[0 * fake, fake])
    two_parties = detector.check(np.c_[real, fake])
    assert [(r.llr, r.channel) for r in (cancelling, silent_first, two_parties)] == [
        (alone.llr, None),
        (alone.llr, 2),
        (alone.llr, 2),
    ]


def test_a_phone_line_is_given_as_a_reason(detector, samples, note):
    assert "narrow_band" in detector.check(samples["mu-law.wav"]).reasons
    assert "narrow_band" not in detector.check(note).reasons


def test_bad_arrays_are_refused(detector):
    assert "not finite" in detector.check(np.r_[np.ones(9000), np.nan]).error
    assert "empty" in detector.check(np.zeros(0)).error
    with pytest.raises(TypeError):
        detector.check(b"bytes are not samples")
    with pytest.raises(ValueError, match="sample_rate"):
        detector.check(NOISE, 16)


@pytest.mark.parametrize(
    ("name", "stated"), [("memo.m4a", True), ("plain.mp3", True), ("recorder.webm", False), ("headerless.mp3", False)]
)
def test_the_limit_on_length_holds_before_decoding_where_the_header_tells(model_copy, samples, name, stated):
    decoded = []
    result = Detector(model_copy(limits={"seconds": 3})).check(samples[name], progress=decoded.append)
    assert "longer than" in result.error
    assert (decoded == []) == stated


def test_the_limit_on_size_holds(model_copy, note):
    assert "over the limit" in Detector(model_copy(limits={"bytes": 1000})).check(note).error


def test_a_graph_that_is_not_its_settings_own_is_refused(model_copy):
    folder = model_copy()
    (folder / "model.onnx").write_bytes(b"other")
    with pytest.raises(InputError, match="not the graph"):
        Detector(folder)
