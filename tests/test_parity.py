import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import formats
import pytest
import torch
from safetensors.torch import load_file, save_file

from earwitness.model import HOME, Model
from earwitness.site import site_files
from export.folder import export, load_reference
from parity.clips import GROUPS, generate
from parity.report import as_junit, summarise
from parity.sides import compare
from training.windows import WINDOW

MODEL = Model.find()


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return [clip.path for clip in generate(tmp_path_factory.mktemp("few"), most=2)]


@pytest.fixture(scope="module")
def reference():
    return load_reference(MODEL)


def failing(comparisons):
    return [name for name, group in summarise(comparisons, {})["groups"].items() if group["failures"]]


@pytest.mark.parametrize("model", ["speech", "sound"])
def test_each_shipped_model_holds_parity_in_every_group(model, tmp_path):
    outputs = ["--model", model, "--json", tmp_path / "parity.json", "--junit", tmp_path / "junit.xml"]
    done = subprocess.run([sys.executable, "-m", "parity", *outputs], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    groups = json.loads((tmp_path / "parity.json").read_text())["groups"]
    assert [group["clips"] for group in groups.values()] == [20, 20, 20, 20, 20, 5]
    for name, group in groups.items():
        assert name in done.stdout
        assert max(group["largest_difference"], group["largest_segment_difference"]) <= 0.002
        assert group["verdict_agreement"] == 1
        assert None not in group["eer"].values()
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "0"


def test_every_format_holds_parity(page, reference, samples):
    comparisons = compare(list(samples.values()), MODEL, reference, page)
    assert [(c.path.name, c.stage) for c in comparisons if c.stage or c.sides["browser"].get("llr") is None] == []


def test_zero_padding_is_caught(page, few):
    padded = load_reference(MODEL)
    padded.network.register_forward_pre_hook(
        lambda _, x: torch.nn.functional.pad(x[0], (0, max(0, WINDOW - x[0][0].numel())))
    )
    assert failing(compare(few, MODEL, padded, page)) == ["under 2 s"]


def test_a_wrong_resampler_is_caught_and_named(visit, site, reference, note, tmp_path):
    site["resample.js"] = site["resample.js"].replace(b"TAPS = 32", b"TAPS = 1")
    path = formats.ffmpeg(note, "-ar 8000", tmp_path / "note.wav")
    assert [c.stage for c in compare([note, path], MODEL, reference, visit(site))] == [None, "resample"]


def test_a_wrong_decoder_is_caught_and_named(visit, site, reference, samples):
    site["decode/pcm.js"] = site["decode/pcm.js"].replace(b"muLaw(view.getUint8(at))", b"aLaw(view.getUint8(at))")
    assert [c.stage for c in compare([samples["mu-law.wav"]], MODEL, reference, visit(site))] == ["decode"]


def test_stale_weights_are_caught(page, model_copy, few):
    model = Model.find(model_copy())
    stored = load_file(model.folder / "weights.safetensors")
    stored["network.members.0.head.score.1.bias"] += 0.02
    save_file(stored, model.folder / "weights.safetensors")
    comparisons = compare(few, model, load_reference(model), page)
    assert failing(comparisons) == list(GROUPS)
    assert {c.stage for c in comparisons} - {None} == {"graph"}
    assert as_junit(summarise(comparisons, {})).count("<failure") == len(GROUPS)


def test_an_empty_group_fails(page, reference, few):
    comparisons = compare(few[:-2], MODEL, reference, page)
    assert failing(comparisons) == ["over 30 s"]
    assert summarise(comparisons, {}, allow_empty=True)["passed"]
    assert not summarise([], {}, allow_empty=True)["passed"]


def test_a_module_from_outside_goes_through_export_command_page_and_parity(visit, command, few, tmp_path):
    export(f"{HOME / 'examples/my_detector.py'}:build", tmp_path / "mine")
    model = Model.find(tmp_path / "mine")
    comparisons = compare(few, model, load_reference(model), visit(site_files(model)))
    assert failing(comparisons) == []
    assert len({c.sides["browser"]["llr"] for c in comparisons}) > len(few) / 2
    assert json.loads(command("check", "--json", "--model", model.folder, few[0])[1])["model"] == "mine"


def test_the_github_action_runs_in_a_callers_folder(few, tmp_path):
    shutil.copy(HOME / "examples/my_detector.py", tmp_path)
    inputs = {"MODULE": "my_detector.py:build", "CLIPS": str(few[0].parent), "TOLERANCE": "0.001", "JUNIT": "out.xml"}
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["bash", HOME / ".github/actions/parity/run"],
        cwd=tmp_path,
        env=os.environ | inputs | {"PATH": path},
        check=True,
    )
    assert ElementTree.parse(tmp_path / "out.xml").getroot().attrib == {"name": "parity", "tests": "6", "failures": "0"}
