import json
import os
import subprocess
import sys

import damage
import formats
import numpy as np
import pytest
from scipy import signal

from earwitness.audio import load


@pytest.mark.parametrize("name", formats.NAMES)
def test_each_format_decodes_to_the_note_whatever_its_name(detector, samples, note, name, tmp_path):
    wave, original = load(samples[name]), load(note)
    assert abs(len(wave) - len(original)) < 2000
    envelopes = [np.convolve(np.abs(x), np.ones(400), "same") for x in (wave, original)]
    envelopes = [(x - x.mean()) / np.linalg.norm(x - x.mean()) for x in envelopes]
    assert signal.correlate(*envelopes).max() > 0.9
    misnamed = tmp_path / ("note.wav" if name.endswith("mp3") else "note.mp3")
    misnamed.write_bytes(samples[name].read_bytes())
    assert detector.check(misnamed).llr == detector.check(samples[name]).llr is not None


def test_bad_files_are_refused_with_their_cause(detector, samples, tmp_path):
    causes = damage.bad_files(samples, tmp_path) | {tmp_path / "absent.ogg": "missing", tmp_path / "pipe": "not_a_file"}
    os.mkfifo(tmp_path / "pipe")
    said = {path.name: detector.check(path).error for path in causes}
    assert said == {path.name: detector.settings["errors"][cause] for path, cause in causes.items()}


def test_an_ogg_without_a_marked_end_is_read(detector, samples, tmp_path):
    data = samples["whatsapp.opus"].read_bytes()
    (tmp_path / "note").write_bytes(data[: data.rindex(b"OggS")])
    assert detector.check(tmp_path / "note").duration > 4


def test_tags_that_are_not_utf8_do_not_matter(detector, samples, note, tmp_path):
    tagged = formats.ffmpeg(note, "-metadata title=CAFE", tmp_path / "tagged.wav")
    tagged.write_bytes(tagged.read_bytes().replace(b"CAFE", b"caf\xe9"))
    assert detector.check(tagged).llr == detector.check(note).llr


def test_a_thousand_mutations_each_get_an_answer_or_a_message(samples, tmp_path):
    paths = damage.mutations(samples, tmp_path, 1000)
    done = subprocess.run(
        [sys.executable, "-m", "earwitness", "check", "--json", tmp_path], capture_output=True, text=True, timeout=500
    )
    assert "Traceback" not in done.stderr
    results = [json.loads(line, parse_constant=pytest.fail) for line in done.stdout.splitlines()]
    assert [result["path"] for result in results] == list(map(str, paths))
    assert all(result.get("error") or result["verdict"] for result in results)
    assert done.returncode == 1
