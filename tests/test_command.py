import csv
import hashlib
import json
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from earwitness import saving
from parity.browser import served

NASTY = ["<img src=x onerror=alert(1)>.ogg", "=1+1.ogg", "\x1b[2Jwiped\n.ogg"]


def test_json_keeps_input_order_and_goes_on_after_a_bad_file(command, note, samples, tmp_path):
    (tmp_path / "folder").mkdir()
    inside = [shutil.copy(note, tmp_path / "folder" / name) for name in ("a.wav", "b.wav")]
    (tmp_path / "folder" / ".DS_Store").write_text("hidden")
    (tmp_path / "empty.opus").touch()
    status, out, err = command("check", "--json", samples["memo.m4a"], tmp_path / "empty.opus", tmp_path / "folder")
    results = [json.loads(line) for line in out.splitlines()]
    assert [r["path"] for r in results] == list(map(str, [samples["memo.m4a"], tmp_path / "empty.opus", *inside]))
    assert results[1] == {"path": str(tmp_path / "empty.opus"), "error": "the recording is empty"}
    assert all(results[i]["verdict"] for i in (0, 2, 3))
    assert (status, err) == (1, f"{tmp_path / 'empty.opus'}: the recording is empty\n")


def test_text_gives_words_figures_timeline_and_limits(command, detector, note):
    status, out, _ = command("check", note)
    result = detector.check(note)
    assert status == 0
    assert out.index(detector.settings["verdicts"][result.verdict]["title"]) < out.index(f"{result.llr:+.2f}")
    assert all(text in out for text in ("0:00 |", "| 0:05", "call the person back", "screening aid"))


def test_wrong_usage_exits_with_2(command, note):
    assert command("check", note, "--model", "no-such-model")[0] == 2
    with pytest.raises(SystemExit, match="2"):
        command("check")


def test_an_empty_folder_is_reported(command, tmp_path):
    assert command("check", tmp_path) == (1, "", f"{tmp_path}: the folder is empty\n")


def test_standard_input_is_read_and_neither_torch_nor_scipy_is_imported(detector, samples):
    words = [sys.executable, "-X", "importtime", "-m", "earwitness", "check", "--json", "-"]
    done = subprocess.run(words, input=samples["memo.m4a"].read_bytes(), capture_output=True, check=True)
    assert json.loads(done.stdout)["llr"] == pytest.approx(detector.check(samples["memo.m4a"]).llr, abs=1e-4)
    assert b" torch\n" not in done.stderr
    assert b" scipy\n" not in done.stderr


def test_file_names_stay_text(command, note, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in NASTY:
        shutil.copy(note, name)
    _, out, _ = command("check", *NASTY, "--csv", "out.csv", "--report", "out.html")
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    report = Path("out.html").read_text()
    assert [row["path"] for row in rows] == [NASTY[0], "'=1+1.ogg", r"\x1b[2Jwiped\n.ogg"]
    assert "\x1b" not in out + report
    assert "<img" not in report
    assert "earwitness check --model speech -- &#x27;&lt;img" in report
    assert hashlib.sha256(note.read_bytes()).hexdigest() in report


@pytest.mark.parametrize("target", ["input.txt", "link", "other.wav"])
def test_no_output_overwrites_an_input_or_a_recording(command, note, tmp_path, target):
    (tmp_path / "input.txt").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path / "input.txt")
    shutil.copy(note, tmp_path / "other.wav")
    before = (tmp_path / target).read_bytes()
    assert command("check", "--csv", tmp_path / target, note, tmp_path / "input.txt")[:2] == (2, "")
    assert (tmp_path / target).read_bytes() == before


def test_an_interrupted_write_leaves_the_old_report(tmp_path, monkeypatch):
    def interrupt(path, *_, **__):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    (tmp_path / "report.html").write_text("old")
    monkeypatch.setattr(Path, "write_text", interrupt)
    with pytest.raises(KeyboardInterrupt):
        saving.write_whole(tmp_path / "report.html", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_site_fits_static_hosts_and_overwrites_only_itself(command, tmp_path):
    assert command("site", tmp_path / "site")[0] == command("site", tmp_path / "site")[0] == 0
    assert max(path.stat().st_size for path in (tmp_path / "site").rglob("*")) < 25 * 2**20
    assert (tmp_path / "site/model/model.onnx").stat().st_size < 20e6
    (tmp_path / "index.html").write_text("my home page")
    assert command("site", tmp_path)[0] == 2
    assert (tmp_path / "index.html").read_text() == "my home page"


def test_the_server_gives_out_the_site_alone(site, command):
    with served(site) as address:
        assert urllib.request.urlopen(address + "worker.js").headers["Content-Type"] == "text/javascript"
        with pytest.raises(urllib.error.HTTPError, match="404"):
            urllib.request.urlopen(address + "../pyproject.toml")
        status, _, err = command("serve", "--port", address.split(":")[2].strip("/"))
    assert status == 2
    assert "--port" in err
