import base64
import csv
import json
import re
import shutil

import damage
import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from earwitness.audio import RATE
from earwitness.model import HOME, Model
from earwitness.site import site_files
from parity.browser import check_in_page, results_on

expect.set_options(timeout=60_000)


def test_a_result_leads_with_words_and_carries_its_limits(page, detector, note):
    (result,), expected = check_in_page(page, [note]), detector.check(note)
    card = page.locator("[data-verdict]")
    assert card.get_attribute("data-verdict") == expected.verdict
    assert float(card.get_attribute("data-llr")) == pytest.approx(expected.llr, abs=0.002)
    assert set(result) == set(expected.to_dict()) - {"sha256"}
    wanted = [detector.settings["verdicts"][expected.verdict]["title"], "call the person back", "of 1,000 real"]
    places = [card.inner_text().index(text) for text in (*wanted, "Probability", "log-likelihood", "screening aid")]
    assert places == sorted(places)
    page.click(".card summary")
    page.select_option(".card select", "0.9")
    odds = 9 * np.exp(expected.llr)
    expect(page.locator("output")).to_contain_text(f"{odds / (1 + odds):.1%}")


def test_bad_files_get_the_same_messages_as_in_python_and_the_rest_go_on(page, detector, samples, note, tmp_path):
    causes = damage.bad_files(samples, tmp_path)
    *refused, last = check_in_page(page, [*causes, note])
    expected = {path.name: detector.settings["errors"][cause] for path, cause in causes.items()}
    assert {result["path"]: result.get("error") for result in refused} == expected
    assert last["llr"] is not None
    expect(page.locator("[data-verdict=error]").first).to_contain_text("empty.opus: the recording is empty")


def test_two_hundred_mutations_each_get_an_answer_or_a_message(page, samples, tmp_path):
    results = check_in_page(page, damage.mutations(samples, tmp_path, 200))
    assert len(results) == 200
    assert all(
        result.get("error") or result["verdict"] == "no_speech" or np.isfinite(result["llr"]) for result in results
    )


def test_distinct_channels_are_told_apart(page, real, fake, tmp_path):
    soundfile.write(tmp_path / "call.wav", np.c_[real[: len(fake)], fake], RATE)
    assert check_in_page(page, [tmp_path / "call.wav"])[0]["channel"] == 2
    expect(page.locator(".notes")).to_contain_text("channel 2")


def test_a_browser_without_webcodecs_decodes_the_whole_file(visit, site, detector, samples):
    site["decode/worker.js"] += b"\ndelete globalThis.AudioDecoder;"
    paths = [samples["memo.m4a"], samples["plain.mp3"]]
    scores = [result["llr"] for result in check_in_page(visit(site), paths)]
    assert scores == pytest.approx([detector.check(path).llr for path in paths], abs=0.3)


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_dropping_and_pasting(page, note, event):
    script = """([bytes, type]) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.fromBase64(bytes)], "note"));
      const Kind = type === "drop" ? DragEvent : ClipboardEvent;
      document.dispatchEvent(new Kind(type, {dataTransfer: data, clipboardData: data}));
    }"""
    page.wait_for_function("() => document.ondrop !== null")
    page.evaluate(script, [base64.b64encode(note.read_bytes()).decode(), event])
    assert results_on(page, 1)[0]["duration"] == pytest.approx(5.19, abs=0.01)


def test_a_folder_is_checked_as_a_batch(page, labelled):
    with page.expect_file_chooser() as chooser:
        page.click("#folder")
    chooser.value.set_files(labelled.parent / "real")
    assert {result["path"] for result in results_on(page, 12)} == {f"real/{i}.wav" for i in range(0, 24, 2)}


def test_the_examples_take_one_click(page):
    for count, name in enumerate(("a real voice", "a generated one", "a hard case"), 1):
        page.get_by_role("button", name=name).click()
        results = results_on(page, count)
    assert [result["verdict"] for result in results] == ["human", "ai", "uncertain"]


def test_cancelling_keeps_what_is_done_and_the_page_goes_on(page, real, note, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.tile(real, 250), RATE)
    page.set_input_files("#file", [note, tmp_path / "long.wav", note])
    page.locator("progress[value]:visible").wait_for()
    results_on(page, 1)
    page.click("#cancel")
    expect(page.locator(".card")).to_have_count(1)
    page.set_input_files("#file", note)
    first, second = results_on(page, 2)
    assert first == second


def test_recording_from_the_microphone(page):
    page.click("#record")
    expect(page.locator("#running")).to_contain_text("So far")
    page.wait_for_function("() => document.querySelector('#level').value > -40")
    expect(page.locator("#elapsed")).not_to_contain_text(re.compile("0:0[012] "))
    page.click("#stop")
    assert results_on(page, 1)[0]["speech_duration"] > 1.5


def test_the_timeline_seeks_plays_and_checks_a_passage(page, samples):
    check_in_page(page, [samples["narrow.amr"]])
    canvas = page.locator("canvas")
    width = canvas.bounding_box()["width"]
    canvas.click(position={"x": 0.6 * width, "y": 20})
    expect(page.locator(".time")).to_have_text("0:03 of 0:05")
    page.click(".play")
    expect(page.locator(".time")).to_have_text("0:05 of 0:05")
    canvas.drag_to(canvas, source_position={"x": 0.2 * width, "y": 20}, target_position={"x": 0.8 * width, "y": 20})
    page.get_by_role("button", name="Check this passage").click()
    assert results_on(page, 2)[1]["duration"] == pytest.approx(3.1, abs=0.15)


def test_saved_files_match_the_commands_and_names_stay_text(page, command, note, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["<img src=x onerror=alert(1)>.ogg", "=1+1.ogg"]
    check_in_page(page, [shutil.copy(note, tmp_path / name) for name in names])
    assert page.locator(".name").all_inner_texts() == names
    saved = {}
    for form in ("csv", "jsonl", "html"):
        with page.expect_download() as download:
            page.click(f"[data-save={form}]")
        saved[form] = download.value.path().read_text("utf-8-sig")
    printed = command("check", "--json", "--csv", "out.csv", *names)[1]
    ours, theirs = (
        list(csv.DictReader(t.splitlines())) for t in (saved["csv"], (tmp_path / "out.csv").read_text("utf-8-sig"))
    )
    for row, other in zip(ours, theirs, strict=True):
        assert float(row.pop("llr")) == pytest.approx(float(other.pop("llr")), abs=0.002)
        assert list(row) == list(other)
        assert [row[key] for key in ("path", "verdict", "sha256", "codec")] == [
            other[key] for key in ("path", "verdict", "sha256", "codec")
        ]
    assert set(json.loads(saved["jsonl"].splitlines()[0])) == set(json.loads(printed.splitlines()[0]))
    assert "<img" not in saved["html"]
    assert ours[0]["sha256"] in saved["html"]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 360)])
def test_axe_finds_nothing_and_nothing_overflows(visit, site, samples, note, tmp_path, scheme, width):
    site["axe.js"] = (HOME / "node_modules/axe-core/axe.min.js").read_bytes()
    page = visit(site, color_scheme=scheme, viewport={"width": width, "height": 740})
    (tmp_path / ("long" * 30)).touch()
    check_in_page(
        page, [note, HOME / "web/examples/generated-voice.opus", samples["gsm.wav"], tmp_path / ("long" * 30)]
    )
    page.locator(".card summary").first.click()
    page.locator(".select").first.click()
    page.add_script_tag(url="axe.js")
    assert page.evaluate("async () => (await axe.run()).violations.map(v => [v.id, v.nodes[0].html])") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_limits_hold_in_the_page(visit, model_copy, samples):
    page = visit(site_files(Model.find(model_copy(limits={"seconds": 3, "bytes": 500_000}))))
    *long, large = check_in_page(page, [samples[n] for n in ("memo.m4a", "plain.mp3", "recorder.webm", "float.wav")])
    assert all("longer than" in result["error"] for result in long)
    assert "over the limit" in large["error"]


def test_files_joined_end_to_end_are_never_scored_as_their_first_part(page, detector, samples, tmp_path):
    paths = [tmp_path / name for name in ("plain.mp3", "cover.mp3", "whatsapp.opus")]
    for path in paths:
        path.write_bytes(samples[path.name].read_bytes() * 2)
    *mp3s, ogg = check_in_page(page, paths)
    durations = [result["duration"] for result in mp3s] + [detector.check(path).duration for path in paths]
    assert durations == pytest.approx([10.4] * 5, abs=0.3)
    assert ogg["error"] == detector.settings["errors"]["unsupported"]
