"""Installs into a new environment outside the checkout, with neither torch nor Node."""

import json
import os
import subprocess
import sys
import urllib.request
import venv
import zipfile

import pytest

from earwitness.model import HOME


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", folder, HOME], check=True, capture_output=True
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_installs_one_name(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"earwitness"}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_checks_and_serves(origin, wheel, samples, labelled, tmp_path):
    venv.create(tmp_path / "env")
    programs = tmp_path / "env/bin"
    target = wheel if origin == "wheel" else f"git+{HOME.as_uri()}"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", programs / "python", "install", "-q", "--no-compile", target],
        check=True,
    )
    bare = {"cwd": tmp_path, "env": {"PATH": os.fspath(programs)}, "text": True}
    assert subprocess.run(["python", "-c", "import torch"], capture_output=True, **bare).returncode == 1

    checked = subprocess.check_output(["earwitness", "check", "--json", samples["whatsapp.opus"]], **bare)
    assert json.loads(checked)["speech_duration"] > 4
    evaluated = subprocess.check_output(["earwitness", "evaluate", labelled, "--channel", "gsm", "--json"], **bare)
    assert json.loads(evaluated)["clips"] == 24
    with subprocess.Popen(["earwitness", "serve", "--port", "0"], stdout=subprocess.PIPE, **bare) as server:
        try:
            address = server.stdout.readline().split()[3]
            for name in ("", "model/model.onnx", "vendor/ort-wasm-simd-threaded.wasm", "ui/app.js"):
                assert len(urllib.request.urlopen(address + name).read()) > 1000
        finally:
            server.terminate()
