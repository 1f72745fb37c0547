import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import WhisperConfig, WhisperModel

import earwitness
from earwitness import channels
from earwitness.model import HOME, Model
from export.folder import export, settings_for
from training import fit, weights
from training.augment import Augmenter
from training.batches import Batches, balanced
from training.corpus import Corpus
from training.detours import detour, wiener
from training.journeys import JOURNEYS
from training.optimiser import Muon
from training.recipe import SUBJECTS, MemberRecipe, Recipe
from training.run import checkpoint_of, fit_member
from training.store import Item, Store
from training.vocoders import VOCODERS

TINY = MemberRecipe("texture", {"widths": [4, 8], "bands": 2}, steps=6, rate=1e-2, optimiser="muon", batch=4)


@pytest.fixture
def batches(real, tmp_path):
    """The same voice in both classes; the fakes alone have a whistle."""
    whistle = 0.03 * np.sin(np.arange(len(real), dtype=np.float32))
    items = [Item(real, {"label": "real"}), Item(real + whistle, {"label": "fake"})]
    return Batches([(Store.cached(tmp_path / "store", lambda: items), 1)], Augmenter([], []), TINY)


def test_a_killed_run_resumes_to_the_same_weights(batches, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "SAVE_EVERY", 2)
    unbroken, draw, drawn = fit.fit(TINY, batches, tmp_path / "a.pt").state_dict(), batches.draw, []

    def dying(size, seed, step, *extras):
        drawn.append(step)
        if len(drawn) == 4:
            raise KeyboardInterrupt
        return draw(size, seed, step, *extras)

    monkeypatch.setattr(batches, "draw", dying)
    with pytest.raises(KeyboardInterrupt):
        fit.fit(TINY, batches, tmp_path / "b.pt")
    resumed = fit.fit(TINY, batches, tmp_path / "b.pt").state_dict()
    assert drawn == [0, 1, 2, 3, 2, 3, 4, 5]
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_a_member_learns_a_planted_cue(batches, tmp_path):
    recipe = MemberRecipe(
        "texture", {"widths": [8, 8], "bands": 4}, 250, 2e-2, head="attentive", optimiser="muon", batch=8
    )
    member, batch = fit.fit(recipe, batches, tmp_path / "a.pt"), batches.draw(64, seed=9, step=0)
    scores = member(fit.FrontEnd()(batch.audio))[0]
    assert ((scores > 0) == batch.fake.bool()).float().mean() > 0.85


@pytest.mark.parametrize("shape", [(16, 40), (40, 16), (16, 4, 3, 3)])
def test_muon_steps_as_pytorchs_does_on_the_flattened_kernel(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = start.clone(), start.flatten(1).clone()
    optimisers = Muon([ours], 0.1), torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.flatten(1).clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.01
            optimiser.step()
    assert (ours.flatten(1) - theirs).norm() < 0.03 * (ours - start).norm()


def test_classes_weigh_the_same_and_a_large_source_does_not_swamp_a_small_one():
    rows = [{"label": "real", "source": "big"}] * 400 + [{"label": "real", "source": "small"}] * 4
    chances = balanced([*rows, {"label": "fake", "source": "one"}])
    assert [chances[:400].sum(), chances[400:404].sum(), chances[404]] == pytest.approx([10 / 22, 1 / 22, 1 / 2])


@pytest.mark.parametrize("change", [*(route for route, _ in JOURNEYS), wiener, detour, *VOCODERS.values()])
def test_journeys_and_vocoders_keep_the_speech_where_its_labels_are(real, change):
    wave = real[:48_000]
    out = change(wave, np.random.default_rng(3))
    assert 0 <= len(wave) - len(out) < 800
    assert not np.allclose(out, wave[: len(out)], atol=1e-3)
    assert np.corrcoef([np.convolve(np.abs(x[: len(out)]), np.ones(2000), "same") for x in (out, wave)])[0, 1] > 0.6


def test_training_never_meets_the_held_back_channels():
    sources = "".join(path.read_text() for path in (HOME / "training").rglob("*.py")).lower()
    assert [name for name in (*channels.HELD_BACK, "held_back") if name in sources] == []


def test_a_changed_manifest_is_not_read_from_the_cache(tmp_path):
    folders = set()
    for label in ("real", "fake"):
        (tmp_path / "clips.csv").write_text(f"path,label\na.wav,{label}\n")
        folders.add(Corpus([tmp_path / "clips.csv"], [], [], tmp_path).folder)
    assert len(folders) == 2


def test_an_unreadable_clip_is_named(tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    (tmp_path / "clips.csv").write_text("path,label\nnotes.wav,real\n")
    with pytest.raises(earwitness.InputError, match=r"notes\.wav: cannot be read \(not audio\)"):
        Corpus([tmp_path / "clips.csv"], [], [], tmp_path).store("original")


def test_a_checkpoint_is_named_after_its_rooms_and_earlier_stages_and_not_after_later_ones(note, tmp_path):
    (tmp_path / "rooms").mkdir()
    shutil.copy(note, tmp_path / "rooms")
    later = replace(TINY, then=[{"steps": 3}])

    def name(member, stages, rooms=()):
        return checkpoint_of("a", stages, Recipe({"a": member}, ""), Corpus([], rooms, [], tmp_path))

    assert name(TINY, 1) == name(later, 1)
    assert (
        len({name(TINY, 1), name(TINY, 1, [tmp_path / "rooms"]), name(later, 2), name(replace(later, seed=5), 2)}) == 4
    )


def test_every_stage_starts_from_the_weights_before_it(labelled, tmp_path):
    options = Recipe.read(HOME / "training/recipes/speech.toml").members["texture"].options
    still = MemberRecipe("texture", options, steps=1, rate=0, batch=2, then=[{"seed": 1}])
    recipe = Recipe({"texture": still}, "", subject="sound", start="models/speech")
    state = fit_member("texture", recipe, Corpus([labelled], [], [], tmp_path, all_scored=True))
    shipped = weights.load(Model.find().folder).network.members[1].state_dict()
    assert torch.equal(state["backbone.layers.0.0.weight"], shipped["backbone.layers.0.0.weight"])


def test_from_a_manifest_to_a_model_folder(labelled, note, tmp_path):
    sizes = {"d_model": 32, "encoder_ffn_dim": 128, "encoder_attention_heads": 2, "decoder_attention_heads": 2}
    WhisperModel(WhisperConfig(**sizes, encoder_layers=2, decoder_layers=1)).save_pretrained(tmp_path / "whisper")
    (tmp_path / "recipe.toml").write_text(f"""
        mixes.first = {{ original = 0.5, travelled = 0.3, resynthesised = 0.1, sounds = 0.1 }}
        mixes.wider = {{ original = 0.7, detoured = 0.3 }}
        [members.only]
        backbone = "whisper"
        options = {{ name = "{tmp_path / "whisper"}", layers = 1, size = 32, heads = 2 }}
        steps = 150
        rate = 1e-3
        batch = 8
        mix = "first"
        then = [{{ mix = "wider", steps = 5, rate = 1e-4 }}]
    """)
    data = ["--train", labelled, "--dev", labelled, "--cache", tmp_path / "cache"]
    subprocess.run(
        [sys.executable, "-m", "training", "fit", tmp_path / "recipe.toml", tmp_path / "run", *data], check=True
    )
    export(str(tmp_path / "run"), tmp_path / "model", labelled)
    detector = earwitness.Detector(tmp_path / "model")
    assert detector.check(note).speech_duration > 3
    assert sum(count["real"] for count in detector.settings["counts"].values()) == pytest.approx(1000, abs=2)
    assert "EER" in (tmp_path / "model/card.md").read_text()


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_shipped_model_is_of_the_present_recipe_and_settings(subject):
    model, template = Model.find(subject), settings_for(subject)
    assert Recipe.read(model.folder / weights.RECIPE) == Recipe.read(HOME / f"training/recipes/{subject}.toml")
    assert {name: model.settings[name] for name in template} == template
