import json
import shutil
from contextlib import ExitStack

import formats
import numpy as np
import pytest
import soundfile
import tiny
from hypothesis import settings

from earwitness import Detector
from earwitness.audio import RATE, load
from earwitness.cli import main
from earwitness.model import HOME, Model
from earwitness.site import site_files
from parity.browser import chromium, served
from parity.clips import speech

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real():
    return load(HOME / "web/examples/real-audiobook.opus")


@pytest.fixture(scope="session")
def fake():
    return load(HOME / "web/examples/generated-voice.opus")


@pytest.fixture(scope="session")
def detector():
    return Detector(threads=1)


@pytest.fixture(scope="session")
def note(real, tmp_path_factory):
    path = tmp_path_factory.mktemp("note") / "note.wav"
    soundfile.write(path, real[:83_000], RATE)
    return path


@pytest.fixture(scope="session")
def samples(note, tmp_path_factory):
    """The same note in every format, by file name."""
    return formats.write_all(note, tmp_path_factory.mktemp("formats"))


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A manifest of 24 clips from six sources, beside their `real/` and `fake/` folders."""
    folder, rng, lines = tmp_path_factory.mktemp("labelled"), np.random.default_rng(1), ["path,label,source,generator"]
    for i in range(24):
        label = ("real", "fake")[i % 2]
        (folder / label).mkdir(exist_ok=True)
        soundfile.write(folder / label / f"{i}.wav", speech(label == "fake", 3, rng), RATE)
        lines.append(f"{label}/{i}.wav,{label},lab-{i // 4},{'piper' * (i % 2)}")
    (folder / "clips.csv").write_text("\n".join(lines))
    return folder / "clips.csv"


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """A folder of small pretrained-looking models, by kind."""
    return tiny.write_all(tmp_path_factory.mktemp("backbones"))


@pytest.fixture
def model_copy(tmp_path):
    """Makes a copy of the shipped model, with some sections of its settings updated."""

    def copy(**sections):
        folder = shutil.copytree(Model.find().folder, tmp_path / "model")
        changed = {name: Model.find().settings[name] | values for name, values in sections.items()}
        (folder / "settings.json").write_text(json.dumps(Model.find().settings | changed))
        return folder

    return copy


@pytest.fixture
def command(capsys):
    """Runs `earwitness`, and returns its status, output and errors."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def browser(note):
    microphone = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
    with chromium(*microphone, f"--use-file-for-fake-audio-capture={note}") as launched:
        yield launched


@pytest.fixture
def site():
    return site_files(Model.find())


@pytest.fixture
def visit(browser):
    """Serves files, and opens them as a first-time visitor. Any uncaught error on the page fails the test."""
    with ExitStack() as stack:
        errors = []

        def open_page(files, path="", before=None, **options):
            address = stack.enter_context(served(files))
            context = stack.enter_context(browser.new_context(**options))
            if before:
                before(context)
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(address + path)
            return page

        yield open_page
        assert errors == []


@pytest.fixture
def page(visit, site):
    return visit(site)
