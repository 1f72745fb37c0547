import json

import numpy as np
import pytest

from earwitness import Detector, metrics
from earwitness.calibrate import fit_line
from earwitness.manifest import read_manifest


def test_figures_are_those_of_the_single_checks(command, detector, labelled):
    status, out, _ = command("evaluate", labelled, "--json", "--by", "Generator")
    report, results = json.loads(out), [detector.check(clip.path) for clip in read_manifest(labelled)]
    llr = np.array([result.llr for result in results])
    assert (status, report["real"], report["fake"], report["cluster"]) == (0, 12, 12, "source")
    assert report["cllr"] == pytest.approx(metrics.cllr(llr[::2], llr[1::2]))
    assert report["fake_ai"] == np.mean([result.verdict == "ai" for result in results[1::2]])
    assert report["intervals"]["cllr"][0] < report["cllr"] < report["intervals"]["cllr"][1]
    assert report["intervals"]["real_no_speech"][1] > 0.1
    assert (report["by"]["generator"]["piper"]["eer"], report["by"]["generator"][""]["eer"]) == (report["eer"], None)


def test_an_unreadable_clip_counts_as_zero(command, labelled, tmp_path):
    (tmp_path / "clips.csv").write_text(f"path,label\n{labelled.parent}/real/0.wav,real\ngone.wav,fake\n")
    status, out, err = command("evaluate", tmp_path / "clips.csv", "--json")
    assert (status, json.loads(out)["unreadable"]) == (1, 1)
    assert json.loads(out)["cllr"] > 0.5
    assert "gone.wav: there is no such file" in err


def test_channel_verification_scores_and_report(command, labelled, tmp_path):
    trials = [
        f"A {kind} {score + i}" for kind, score in (("target", 5), ("nontarget", -5), ("spoof", 4)) for i in range(9)
    ]
    (tmp_path / "asv.txt").write_text("\n".join(trials))
    options = ["--asv-scores", tmp_path / "asv.txt", "--report", tmp_path / "report.html"]
    status, out, _ = command("evaluate", labelled.parent, "--channel", "gsm", *options)
    report = (tmp_path / "report.html").read_text()
    assert (status, report.count("<svg")) == (0, 3)
    assert "min t-DCF (2021)" in out
    assert " src=" not in report
    costs = {
        json.loads(command("evaluate", labelled, "--json", "--channel", name)[1])["cllr"] for name in ("clean", "gsm")
    }
    assert len(costs) == 2


@pytest.mark.parametrize(("option", "hint"), [("--by", "generator, source"), ("--channel", "messenger")])
def test_an_unknown_name_lists_the_known(command, labelled, option, hint):
    status, _, err = command("evaluate", labelled, option, "nonsense")
    assert status == 2
    assert hint in err


def test_the_fitted_line_undoes_a_distortion():
    real, fake = np.random.default_rng(0).normal([[-2], [2]], 2, (2, 5000))
    assert fit_line(3 * real + 6, 3 * fake + 6) == pytest.approx((1 / 3, -2), rel=0.1)


def test_a_few_clips_cannot_buy_certainty():
    scale, _ = fit_line(np.full(10, -1.0), np.full(10, 1.0))
    assert scale == pytest.approx(np.log(11), abs=0.01)


def test_calibrate_writes_a_model_that_check_and_site_accept(command, detector, labelled, note, tmp_path):
    assert command("calibrate", labelled, tmp_path / "mine")[0] == 0
    mine = Detector(tmp_path / "mine")
    constants, result = mine.settings["constants"], mine.check(note)
    assert constants["scale"] != 1
    assert result.llr == pytest.approx(
        constants["scale"] * detector.check(note).evidence + constants["shift"], abs=1e-3
    )
    assert "counts" not in mine.settings
    assert command("site", tmp_path / "site", "--model", tmp_path / "mine")[0] == 0
    assert command("calibrate", labelled, tmp_path / "mine")[0] == 2
