"""A tiny version of each study, through its command, and the statistics that they rest on."""

import re
import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from scipy.stats import norm

from earwitness.audio import RATE
from earwitness.channels import CHANNELS
from earwitness.manifest import Clip
from earwitness.model import HOME, Model
from earwitness.site import site_files
from export.folder import export, load_reference
from parity.clips import generate, speech
from parity.sides import compare
from studies import accents_report, channels
from studies.__main__ import main
from studies.accents import AccentRecipe, roles
from studies.bench import RECIPES, read_recipe
from studies.figures import contrasts
from studies.sound import SoundRecipe, System, black_box_track
from training import baselines


def changed(recipe, path, **keys):
    """A copy of a recipe with other values."""

    def inline(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f'"{key}" = {inline(item)}' for key, item in value.items()) + "}"
        return str(value).lower() if isinstance(value, bool) else repr(value)

    path.write_text("\n".join(f"{k} = {inline(v)}" for k, v in (tomllib.loads(recipe.read_text()) | keys).items()))
    return path


def run(name, folder, *words):
    """Each table of the study by its title, as lists of cells."""
    main([str(word) for word in (name, *words, "--out", folder / name, "--cache", folder / "cache")])
    tables = {}
    for title, body in re.findall(r"## (.*)\n\n((?:\|.*\n)+)", (folder / name / "tables.md").read_text()):
        tables[title] = [[cell.strip() for cell in line.split("|")[1:-1]] for line in body.splitlines()[2:]]
    return tables


def splits(manifest):
    return "--train", manifest, "--dev", manifest, "--test", manifest


@pytest.fixture
def holds_parity(visit, tmp_path):
    """Exports a study's detector, and compares PyTorch, onnxruntime and the page in every length group."""

    def check(file):
        export(str(file), tmp_path / file.stem)
        model, paths = Model.find(tmp_path / file.stem), [clip.path for clip in generate(tmp_path, most=1)]
        compared = compare(paths, model, load_reference(model), visit(site_files(model)))
        return all(c.agrees() for c in compared) and len({c.sides["browser"]["evidence"] for c in compared}) > 1

    return check


def test_the_accuracy_study(labelled, tmp_path, monkeypatch):
    monkeypatch.delitem(baselines.BASELINES, "Frozen whisper-base, layer 1")  # it needs a download
    monkeypatch.setattr("earwitness.trials.DRAWS", 20)
    tables = run("accuracy", tmp_path, *splits(labelled))
    assert [row[:3] for row in tables["Overview"]] == [
        ["Earwitness: all", "12", "12"],
        ["Silence, level and bandwidth alone: all", "12", "12"],
    ]
    assert len({tuple(row[1:]) for row in tables["Channels"]}) == len(CHANNELS)
    assert tables["Harmless changes"][0][1].startswith("0.0")


def test_the_channel_study_resumes_and_its_detectors_hold_parity(
    labelled, backbones, holds_parity, tmp_path, monkeypatch
):
    sizes = {"layers": [1, 2], "seeds": [0, 1], "conditions": ["clean", "phone"], "augmented_crops": 32}
    recipe = changed(RECIPES / "channels.toml", tmp_path / "tiny.toml", **sizes)
    words = *splits(labelled), "--recipe", recipe, "--backbone", backbones / "wavlm", backbones / "whisper"
    tables = run("channels", tmp_path, *words)
    eers = {name: cells for name, *cells in tables["EER %, and its range over seeds"]}
    assert len(eers) == 2 * (1 + 2 * 2) + 2 + 1
    assert eers["MFCC, logistic"][0] == "0.0"  # two voices, the same in train and test
    assert "[" in eers["wavlm layer 2, MLP"][1]
    assert "Earwitness" in eers
    assert any(float(row[3]) > 0 for row in tables["Padded batches against clips alone"])
    assert {path.name for path in (tmp_path / "channels").glob("*.png")} == {"layers.png", "coverage.png"}
    for name in ("wavlm-layer-2-mlp", "whisper-layer-1-logistic", "mfcc-mlp"):
        assert holds_parity(tmp_path / f"channels/detectors/{name}.safetensors"), name
    monkeypatch.delattr(channels, "_mean_features")
    assert run("channels", tmp_path, *words) == tables


def test_each_attack_gets_an_equal_share_of_the_sample():
    clips = [Clip(i, i >= 50, {"generator": "" if i < 50 else "A" if i < 55 else "B"}) for i in range(100)]
    sample = channels.evaluation_sample(clips, real=7, fake=8)
    assert [clip["generator"] for clip in sample] == [""] * 7 + ["A"] * 4 + ["B"] * 4


def test_the_accent_study_reports_only_what_passes_its_check(holds_parity, tmp_path):
    rng, lines = np.random.default_rng(0), ["path,label,corpus,speaker,accent"]
    for i in range(11):
        soundfile.write(tmp_path / f"{i}.wav", speech(False, 4, rng), RATE)
        lines.append(f"{i}.wav,real,speechaccentarchive,{i},{'native' if i < 6 else 'french'}")
    (tmp_path / "clips.csv").write_text("\n".join(lines))
    options = {"rawnet2": {"widths": [4] * 6, "taps": 33, "size": 8}, "aasist": {"widths": [4] * 4, "pool": 30}}
    detectors = {
        design: {"design": design, "steps": 2, "rate": 1e-3, "options": options.get(design, {})}
        for design in ("melcnn", "lcnn", "rawnet2", "aasist")
    }
    speakers = {"train": 1, "added": 1, "matched_cell": 2, "shifted_cell": 2}

    def tables(instrument):
        keys = {"detectors": detectors, "speakers": speakers, "seeds": [0, 1], "batch": 4, "instrument": instrument}
        recipe = changed(RECIPES / "accents.toml", tmp_path / "tiny.toml", **keys)
        return run("accents", tmp_path, tmp_path / "clips.csv", "--recipe", recipe)

    (cells,) = tables(-1).values()
    assert [row[2:] for row in cells] == [["–", "–", "–", "failed"]] * 5
    _, effects, orders, arms = tables(1).values()
    assert [row[1] for row in effects] == ["0", "1", "mean"] * 5
    assert len(orders) == 4 * 5
    assert [row[1] for row in arms] == ["plain", "accent-aware", "control"] * 4
    for design in detectors:
        assert holds_parity(tmp_path / f"accents/detectors/{design}-plain.safetensors"), design


def test_every_corpus_gives_each_role_the_same_number_of_speakers():
    recipe = replace(read_recipe(AccentRecipe, RECIPES / "accents.toml"), corpora=["a", "b"])
    columns = [{"corpus": c, "speaker": str(i), "accent": ["native", "other"][i % 2]} for c in "ab" for i in range(200)]
    dealt = roles([Clip(None, False, own) for own in columns * 2], recipe, 0)
    table = pd.crosstab(list(dealt.values()), [[s[0] for s in dealt], [int(s[2:]) % 2 for s in dealt]])
    assert table["a"].equals(table["b"])
    assert table["a"][0].to_dict() == {"A": 16, "B": 16, "C": 0, "D": 0, "matched": 14, "shifted": 0, "train": 20}
    assert table["a"][1].to_dict() == {"A": 0, "B": 0, "C": 24, "D": 24, "matched": 0, "shifted": 14, "train": 0}


@pytest.mark.parametrize("interaction", [0, 0.1])
def test_the_interval_covers_a_planted_interaction(interaction):
    """Each speaker shifts both classes, and so pieces of one speaker are not independent."""
    rng, eers = np.random.default_rng(0), np.array([0.10, 0.20, 0.15, 0.25 + interaction])
    cell, speaker, fake = (axis.ravel() for axis in np.mgrid[:4, :16, :12])
    rows = pd.DataFrame({"cell": cell, "seed": 0, "cluster": 16 * cell + speaker, "fake": fake % 2 == 1})
    covered = 0
    for _ in range(500):
        noise = 0.6 * rng.standard_normal((64, 2))[rows.cluster, fake % 2] + 0.8 * rng.standard_normal(len(rows))
        rows["llr"] = noise + 2 * norm.isf(eers)[cell] * rows.fake
        _, low, high = contrasts(rows, ["cell", "seed"], accents_report.effects, draws=150)[-1]
        covered += low <= interaction <= high
    assert 450 <= covered <= 495


def test_effects_are_the_differences_of_the_cells():
    assert accents_report.effects(np.array([[1], [11], [4], [20]]))[-1].tolist() == [6, 13, 6]


@pytest.mark.parametrize("recipe", [RECIPES / "sound.toml", HOME / "training/recipes/beat2aasist.toml"])
def test_the_sound_study(recipe, labelled, backbones, holds_parity, tmp_path, monkeypatch):
    """On frozen features, and by the paper's recipe with all of BEATs learning, on a processor without bf16."""
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    given = read_recipe(SoundRecipe, recipe)
    assert {System(**keys).track for keys in given.systems.values()} == {1, 2}
    systems = {"Baseline": {}, "Both": {"split": "frequency", "fusion": "cnn", "ensemble": True}, "Box": {"track": 2}}
    keys = {"systems": systems, "seeds": [0, 1], "epochs": 1, "top": 2, "depth": 2, "black_box": ["piper"]}
    keys["back_end"] = {"projected": 12, "widths": [4], "nodes": [8, 4]}
    manifest = labelled.with_name("sounds.csv")
    manifest.write_text(labelled.read_text().replace("piper", "other", 6))
    encoder = backbones / ("dinov2" if given.frozen else "beats.pt")
    words = (
        "--recipe",
        changed(recipe, tmp_path / "tiny.toml", **keys),
        "--encoder",
        encoder,
        "--vocoder",
        "griffin-lim",
    )
    first, second = run("sound", tmp_path, *splits(manifest), *words).values()
    assert [row[0] for row in first + second] == ["Baseline", "Both", "Weighted ensemble", "Earwitness", "Box"]
    assert first[1][1] == first[2][1]  # an ensemble of one
    assert holds_parity(tmp_path / "sound/detectors/both.safetensors")


def test_the_black_box_gives_one_clip_in_a_hundred_and_is_scored_on_the_rest():
    train = [Clip(i, i >= 100, {"generator": "box" if i >= 300 else "open"}) for i in range(340)]
    known, given, scored = black_box_track(train, [Clip(-1, False), Clip(-2, True)], ["box"])
    assert (known, len(given)) == (train[:300], 3)
    assert sorted(clip.path for clip in given + scored) == [-1, *range(300, 340)]
