"""The main path in Firefox and WebKit. No driver is needed: a script in the page chooses the files and reports back."""

import json
import os
import queue
import shutil
import signal
import subprocess
from pathlib import Path

import formats
import pytest

from parity.browser import served

MINI_BROWSER = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
# GStreamer, under WebKit on Linux, does not read the first, and reads the second only some of the time.
MAY_REFUSE = {"firefox": set(), "webkit": {"aac.caf", "memo.qta"}}
SCRIPT = """
const chosen = new DataTransfer();
for (const name of NAMES) chosen.items.add(new File([await (await fetch(`samples/${name}`)).blob()], name));
const input = document.querySelector("#file");
input.files = chosen.files;
input.dispatchEvent(new Event("change"));
const cards = () => [...document.querySelectorAll("[data-verdict]")];
while (cards().length < NAMES.length && document.querySelector("#retry").hidden) {
  await new Promise(resolve => setTimeout(resolve, 100));
}
const scores = cards().map(({result}) => [result.path, result.error ?? result.llr]);
fetch(`report/${encodeURIComponent(JSON.stringify(Object.fromEntries(scores)))}`);
"""


def scores_in(browser, site, samples, profile):
    reports = queue.Queue()

    class Listening(dict):
        def __contains__(self, name):
            if name.startswith("report/"):
                reports.put(json.loads(name.removeprefix("report/")))
            return super().__contains__(name)

    files = Listening(site | {f"samples/{name}": path.read_bytes() for name, path in samples.items()})
    files["drive.js"] = f"const NAMES = {json.dumps(list(samples))};{SCRIPT}".encode()
    files["index.html"] = site["index.html"].replace(
        b"</body>", b'<script type="module" src="drive.js"></script></body>'
    )
    (profile / "user.js").write_text('user_pref("network.proxy.type", 0); user_pref("network.dns.disabled", true);')
    commands = {
        "firefox": ["firefox-esr", "--headless", "--profile", profile],
        "webkit": ["xvfb-run", "-a", MINI_BROWSER],
    }
    with served(files) as address:
        process = subprocess.Popen(
            [*commands[browser], address], env=os.environ | {"HOME": str(profile)}, start_new_session=True
        )
        try:
            return reports.get(timeout=120)
        finally:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()


@pytest.mark.parametrize("browser_name", ["firefox", "webkit"])
def test_every_format_is_scored(browser_name, site, samples, detector, tmp_path):
    if not {"firefox": shutil.which("firefox-esr"), "webkit": MINI_BROWSER}[browser_name] and not os.environ.get("CI"):
        pytest.skip(f"{browser_name} is not installed")
    scores = scores_in(browser_name, site, samples, tmp_path)
    assert list(scores) == formats.NAMES
    assert {name for name, score in scores.items() if isinstance(score, str)} <= MAY_REFUSE[browser_name]
    exact = ("whatsapp.opus", "imessage.caf", "recorder.webm", "signal.aac", "lossless.m4a", "gsm.wav", "wide.3gp")
    expected = [detector.check(samples[name]).llr for name in exact]
    assert [scores[name] for name in exact] == pytest.approx(expected, abs=0.05)
