"""The page's privacy, and its life on a static host."""

import functools
import http.server
import re
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from earwitness import Detector
from earwitness.audio import RATE
from earwitness.model import Model
from earwitness.site import site_files
from parity.browser import check_in_page, results_on, served

expect.set_options(timeout=60_000)


class Spy(dict):
    """A site that notes every name asked of it."""

    def __init__(self, files):
        super().__init__(files)
        self.asked = []

    def __contains__(self, name):
        self.asked.append(name)
        return super().__contains__(name)


def leaks(visit, site, paths, until_offline=True):
    """Every request that is more than a plain GET of one of the site's own files."""
    requests, spy = [], Spy(site)
    page = visit(spy, before=lambda context: context.on("request", lambda request: requests.append(request)))
    page.on("websocket", pytest.fail)
    check_in_page(page, paths)
    if until_offline:
        expect(page.locator("#offline")).to_contain_text("offline")
    allowed = {page.url + name for name in ("", *site)}
    assert page.url + "vendor/opus.js" in {request.url for request in requests}  # so the worker's are recorded too
    found = [
        r.url
        for r in requests
        if not r.url.startswith("blob:") and (r.url not in allowed or r.method != "GET" or r.post_data_buffer)
    ]
    return found + [name for name in spy.asked if name not in site]


def test_no_request_leaves_the_origin_or_carries_audio(visit, site, samples):
    assert leaks(visit, site, [samples[name] for name in ("whatsapp.opus", "plain.mp3", "memo.m4a", "gsm.wav")]) == []


def test_a_planted_upload_is_noticed(visit, site, samples):
    site["decode/worker.js"] += b"""addEventListener("message", ({data}) =>
      data.file && fetch(import.meta.url, {method: "POST", body: data.file}).catch(() => {}));"""
    assert [urlsplit(url).path for url in leaks(visit, site, [samples["whatsapp.opus"]], False)] == [
        "/decode/worker.js"
    ]


@pytest.mark.parametrize("guarded", [True, False])
def test_the_policy_stops_the_worker_from_reaching_another_server(visit, site, note, guarded):
    other = Spy({})
    with served(other) as address:
        for name in ("worker.js", "decode/worker.js"):
            site[name] = f'await fetch("{address}leak", {{mode: "no-cors"}}).catch(() => {{}});'.encode() + site[name]
        if not guarded:
            site["index.html"] = site["index.html"].replace(b"Content-Security-Policy", b"Nothing")
        check_in_page(visit(site), [note])
    assert other.asked == ([] if guarded else ["leak", "leak"])


def test_the_site_works_from_a_sub_path_of_a_plain_server_and_then_offline(browser, samples, note, tmp_path):
    subprocess.run([sys.executable, "-m", "earwitness", "site", tmp_path / "tools/ear witness"], check=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with browser.new_context() as context:
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/tools/ear witness/")
            online = check_in_page(page, [note])
            expect(page.locator("#offline")).to_have_text("Ready to use offline")
            server.shutdown()
        context.new_cdp_session(page).send("Network.clearBrowserCache")
        page.reload()
        offline = check_in_page(page, [note, samples["narrow.amr"], samples["whatsapp.opus"]])
        assert offline[:1] == online
        assert None not in [result["llr"] for result in offline]


def test_an_update_brings_page_and_model_together_or_not_at_all(visit, site, model_copy, note):
    site = Spy(site)
    page = visit(site)
    (old,) = check_in_page(page, [note])
    expect(page.locator("#offline")).to_contain_text("offline")
    site.asked.clear()
    page.reload()
    check_in_page(page, [note])
    assert set(site.asked) <= {"service-worker.js"}

    release = site_files(Model.find(model_copy(constants={"shift": 1})))
    site.update({name: data for name, data in release.items() if name != "model/settings.json"})  # half uploaded
    page.reload()
    assert check_in_page(page, [note]) == [old]
    page.wait_for_function("async () => !(await navigator.serviceWorker.getRegistration()).installing")
    expect(page.locator("#update")).to_be_hidden()

    site.update(release)
    for _ in range(50):  # the failed attempt may still be under way
        page.evaluate("navigator.serviceWorker.getRegistration().then(r => r.update()).catch(() => {})")
        page.wait_for_timeout(400)
        if page.is_visible("#update"):
            break
    with page.expect_navigation():
        page.click("#update button")
    assert check_in_page(page, [note])[0]["llr"] == pytest.approx(old["llr"] + 1, abs=1e-3)


def test_a_shared_note_is_checked_and_neither_sent_nor_kept(visit, site, note):
    """The server answers no POST, so a result shows that the note stayed in the browser."""
    site["sheet.html"] = b"<form method=post enctype=multipart/form-data action=share>"
    site["sheet.html"] += b"<input type=file name=audio><button>"
    page = visit(site)
    direct = check_in_page(page, [note])
    expect(page.locator("#offline")).to_contain_text("offline")
    stored = """async () => {
      const opened = await Promise.all((await caches.keys()).map(name => caches.open(name)));
      return (await Promise.all(opened.map(cache => cache.keys()))).flat().map(request => request.url);
    }"""
    before = page.evaluate(stored)
    page.goto(page.url + "sheet.html")
    page.set_input_files("input", note)
    page.click("button")
    assert results_on(page, 1) == direct
    assert page.evaluate(stored) == before
    assert page.evaluate("indexedDB.databases()") == []


@pytest.mark.parametrize("name", ["model/model.onnx", "graph.js", "vendor/opus.js"])
def test_a_failed_download_offers_a_retry(visit, site, samples, name):
    withheld = site.pop(name)
    page = visit(site)
    page.set_input_files("#file", samples["whatsapp.opus"])
    expect(page.locator("#retry")).to_be_visible()
    site[name] = withheld
    page.click("#retry")
    assert results_on(page, 1)[0]["llr"] is not None


def test_a_failed_sound_model_holds_up_no_other_file(visit, site, note):
    withheld = site.pop("sound/model.onnx")
    page = visit(site)
    page.set_input_files("#file", note)
    page.click(".card summary")
    page.click(".offer button")
    expect(page.locator("#retry")).to_be_visible()
    page.set_input_files("#file", note)
    expect(page.locator("#summary")).to_have_text("2 of 3 checked", timeout=30_000)
    site["sound/model.onnx"] = withheld
    page.click("#retry")
    assert [result["model"] for result in results_on(page, 3)] == ["speech", "sound", "speech"]


def test_the_sound_model_is_offered_without_speech_loaded_only_then_and_kept(visit, site, command, tmp_path):
    time = np.arange(4 * RATE) / RATE
    soundfile.write(siren := tmp_path / "siren.wav", 0.3 * np.sin(5000 * time + 300 * np.sin(4 * time)), RATE)
    assert "add --model sound" in command("check", siren)[1]
    said, expected = command("check", "--model", "sound", siren)[1], Detector("sound").check(siren)
    assert "s of sound" in said
    assert "voice" not in said

    site = Spy(site)
    page = visit(site)

    def check_as_sound():
        assert check_in_page(page, [siren])[0]["verdict"] == "no_speech"
        expect(page.locator("#offline")).to_contain_text("offline")
        assert [name for name in site.asked if name.startswith("sound/")] == []
        page.get_by_role("button", name="Check it as a sound").click()
        result = results_on(page, 2)[1]
        assert (result["model"], result["llr"]) == ("sound", pytest.approx(expected.llr, abs=0.002))
        assert len(result["segments"]) == 2

    check_as_sound()
    assert "voice" not in page.locator(".card").last.inner_text()
    with page.expect_download() as saved:
        page.click("[data-save=html]")
    assert re.findall(r"of which (\w+)", saved.value.path().read_text()) == ["speech", "sound"]
    site.asked.clear()
    page.reload()
    check_as_sound()
    assert set(site.asked) <= {"service-worker.js"}


def test_another_page_can_call_the_detector(visit, site, detector):
    page = visit({f"lib/{name}": data for name, data in site.items()} | {"index.html": b"<title>Mine</title>"})
    result = page.evaluate("""async () => {
      const detector = await (await import("./lib/detector.js")).Detector.load();
      return detector.check(await (await fetch("lib/examples/real-voice.opus")).blob());
    }""")
    assert result["llr"] == pytest.approx(detector.check("web/examples/real-voice.opus").llr, abs=0.05)
