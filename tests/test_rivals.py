import json
from functools import partial

import numpy as np
import pytest
import tiny
import torch
import transformers
from torch.nn.utils import parametrizations
from transformers import audio_utils

from earwitness import InputError, metrics
from training.neural_vocoders import Gan, vocoder
from training.rivals import filterbanks, fitting
from training.rivals.beat2aasist import FUSIONS, SPLITS, BackEnd, spec_augment
from training.rivals.beats import Beats
from training.rivals.fitting import Schedule, fit_scorer
from training.rivals.frozen import Frozen
from training.rivals.patches import GRID, SAMPLES, PatchEncoder
from training.rivals.probes import KINDS, fit_probe
from training.rivals.saving import DESIGNS

SMALL = {"projected": 12, "widths": [8], "nodes": [8, 8]}


def planted(step, bands=slice(None), layer=-1):
    """Spectrograms and three layers of patches. The fakes' patches are raised in one layer."""
    generator, fake = torch.Generator().manual_seed(step), torch.arange(32) % 2 == 0
    patches = torch.randn(32, 3, 3, 4, 8, generator=generator)
    patches[fake, layer, :, bands] += 6
    return [torch.randn(32, 16, 16, generator=generator), patches], fake


def eer_on(module, draw):
    inputs, labels = zip(*(draw(10**6 + i) for i in range(8)), strict=True)
    scores, fake = fitting.scores_of(module, inputs), np.concatenate(labels)
    return metrics.eer(scores[~fake], scores[fake])


@pytest.mark.parametrize(("split", "fusion"), [*((s, "none") for s in SPLITS), *(("channel", f) for f in FUSIONS[1:])])
def test_each_split_and_fusion_learns_a_planted_cue(split, fusion, tmp_path):
    """For a fusion the cue is in the lowest layer, which the last layer alone cannot show.

    The rate is low: at a high one a gate can shut out that layer by chance, before the rest has found the cue.
    """
    draw = partial(planted, layer=-1 if fusion == "none" else 0)
    module = fit_scorer(partial(BackEnd, 8, 3, split, fusion, **SMALL), draw, Schedule(120, 1e-3), 0, tmp_path / "a.pt")
    assert eer_on(module, draw) < 0.1
    if fusion == "none":
        assert eer_on(module, partial(planted, layer=0)) > 0.25


def test_a_low_band_cue_reaches_the_low_branch_alone(backbones):
    """From the waveform on. Attention would mix the bands, so the layers pass their patches through."""
    torch.manual_seed(0)
    encoder = PatchEncoder(str(backbones / "vit"), 1).eval()
    encoder.transformer.layers = torch.nn.ModuleList([torch.nn.Identity()])
    back_end, noise = BackEnd(32, 1, "frequency", "none", **SMALL).eval(), 0.1 * torch.randn(1, SAMPLES)
    noise[0, -1] = 1  # the peak, which sets the level

    def embeddings(hertz):
        spectrogram = encoder.spectrogram(
            noise
            + 0.1
            * torch.sin(2 * torch.pi * hertz / 16_000 * torch.arange(SAMPLES)).clamp(-1, 1)
            * torch.hann_window(SAMPLES)
        )
        return torch.cat(back_end.embeddings(spectrogram, encoder(spectrogram)))

    low, high = ((embeddings(hertz) - embeddings(0)).norm(dim=1) for hertz in (400, 6000))
    assert low[0] > 20 * low[1]
    assert high[1] > 20 * high[0]


def test_spec_augment_blanks_one_stretch_on_each_axis():
    torch.manual_seed(0)
    kept = spec_augment(torch.ones(200, 40, 20), (1, 2), 0.25)
    for rows, most in ((kept.amax(2), 10), (kept.amax(1), 5)):
        assert set((1 - rows).sum(1).tolist()) == set(range(most + 1))
        assert rows.diff().abs().sum(1).max() == 2


def test_beats_has_the_names_and_shapes_of_the_published_checkpoint():
    with torch.device("meta"):
        beats = Beats(tiny.BEATS)
    assert {name: tuple(x.shape) for name, x in beats.state_dict().items()} == tiny.beats_shapes(tiny.BEATS)
    assert sum(p.numel() for p in beats.parameters()) == pytest.approx(90e6, rel=0.01)  # Chen et al., 2023


@pytest.mark.filterwarnings("ignore:At least one mel filter")
def test_the_filterbank_is_kaldis(real):
    bank = audio_utils.mel_filter_bank(257, 128, 20, 8000, 16_000, None, "kaldi", True)
    options = {"power": 2, "center": False, "preemphasis": 0.97, "log_mel": "log", "remove_dc_offset": True}
    wave, window = real[:16_000] * 32768, audio_utils.window_function(400, "povey", periodic=False)
    expected = audio_utils.spectrogram(wave, window, 400, 160, 512, mel_filters=bank, mel_floor=2**-23, **options)
    np.testing.assert_allclose(filterbanks.kaldi(128)(torch.from_numpy(wave)[None])[0], expected, atol=0.02)


@pytest.mark.parametrize("name", ["beats.pt", "ast", "vit", "dinov2"])
def test_each_patch_encoder_gives_a_grid_of_time_by_band(backbones, name):
    encoder, spectrogram = PatchEncoder(str(backbones / name), 2).eval(), torch.randn(1, 398, 128)
    changed = spectrogram.clone()
    changed[:, 5 * 16 : 6 * 16, 2 * 16 : 3 * 16] *= -3
    moved = (encoder(changed) - encoder(spectrogram)).norm(dim=4)[0, 0]
    assert moved.shape == GRID == (24, 8)
    assert divmod(moved.argmax().item(), 8) == (5, 2)


def test_wrong_backbones_are_named(backbones, note, tmp_path):
    for build, cause in (
        (lambda: Frozen(str(backbones / "wavlm"), [3]), "has 2 layers"),
        (lambda: Frozen(str(backbones / "vit"), [1]), "neither Whisper"),
        (lambda: PatchEncoder(str(tmp_path / "missing.pt"), 1), "not a BEATs checkpoint"),
        (lambda: Beats.load(note), "not a BEATs checkpoint"),
        (lambda: vocoder("hifigan"), "hifigan=FILE"),
    ):
        with pytest.raises(InputError, match=cause):
            build()


@pytest.mark.parametrize(("design", "size"), [("aasist", 297_000), ("rawnet2", 17_620_000)])
def test_the_default_sizes_are_the_published_ones(design, size):
    assert sum(p.numel() for p in DESIGNS[design]().parameters()) == pytest.approx(size, rel=0.005)


def test_a_killed_fit_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SAVE_EVERY", 2)
    fit = partial(fit_scorer, partial(BackEnd, 8, 3, "none", "se", **SMALL), schedule=Schedule(5, 1e-2), seed=0)
    with pytest.raises(ZeroDivisionError):
        fit(lambda step: planted(step + 0 // (step - 3)), checkpoint=tmp_path / "a.pt")
    resumed = fit(lambda step: planted(step + 0 // (step > 1)), checkpoint=tmp_path / "a.pt")
    torch.testing.assert_close(resumed.state_dict(), fit(planted, checkpoint=tmp_path / "b.pt").state_dict())


@pytest.mark.parametrize("kind", KINDS)
def test_a_probe_gives_calibrated_ratios_whatever_the_features_scale(kind):
    rng, fake = np.random.default_rng(0), np.arange(1500) % 3 == 0
    train, dev, test = (((rng.standard_normal((1500, 4)) + fake[:, None]) * 50 + 900).astype("f") for _ in range(3))
    true = ((test - 900) / 50 - 0.5).sum(1)
    assert np.abs(fit_probe(kind, (train, fake), (dev, fake)).score(test) - true).mean() < 0.4


GAN = {"resblock": "1", "upsample_rates": [8, 8], "upsample_kernel_sizes": [16, 16], "upsample_initial_channel": 16}
GAN |= {"resblock_kernel_sizes": [3, 7], "resblock_dilation_sizes": [[1, 3, 5]] * 2, "num_mels": 20, "n_fft": 256}
GAN |= {"hop_size": 64, "win_size": 256, "sampling_rate": 22_050, "fmin": 0, "fmax": None}


def test_our_hifigan_is_that_of_transformers():
    ours, wave = Gan(GAN), torch.randn(1, 4096)
    theirs = transformers.SpeechT5HifiGan(
        transformers.SpeechT5HifiGanConfig(**GAN, model_in_dim=20, normalize_before=False)
    )
    theirs.load_state_dict({k.replace("ups.", "upsampler."): v for k, v in ours.state_dict().items()}, strict=False)
    torch.testing.assert_close(ours(wave), theirs(ours.mel(wave).transpose(1, 2)))


@pytest.mark.parametrize(
    ("kind", "more"), [("hifigan", {}), ("bigvgan", {"activation": "snakebeta", "snake_logscale": True})]
)
def test_a_gan_checkpoint_loads_as_its_authors_store_it(kind, more, real, tmp_path):
    gan = Gan(GAN | more)
    plain = {name: x.clone() for name, x in gan.state_dict().items()}
    for layer in [layer for layer in gan.modules() if isinstance(layer, torch.nn.modules.conv._ConvNd)]:
        parametrizations.weight_norm(layer).parametrizations.weight.original1.data *= 3
    names = {"parametrizations.weight.original0": "weight_g", "parametrizations.weight.original1": "weight_v"}
    stored = gan.state_dict()
    for new, old in names.items():
        stored = {name.replace(new, old): x for name, x in stored.items()}
    torch.save({"generator": stored}, tmp_path / "generator")
    (tmp_path / "config.json").write_text(json.dumps(GAN | more))
    copy = vocoder(f"{kind}={tmp_path / 'generator'}")
    torch.testing.assert_close(copy.args[0].state_dict(), plain)
    assert copy(real[:9000], None).shape == (9000,)


def test_mimi_copies_a_clip_at_each_of_its_rates(real, tmp_path):
    sizes = {"hidden_size": 16, "upsample_groups": 16, "num_filters": 2, "num_hidden_layers": 1, "num_quantizers": 4}
    transformers.MimiModel(transformers.MimiConfig(**sizes, codebook_size=8)).save_pretrained(tmp_path)
    copy, rng = vocoder(f"mimi={tmp_path}"), np.random.default_rng(0)
    copies = [copy(real[:9000], rng) for _ in range(12)]
    assert {made.shape for made in copies} == {(9000,)}
    assert len({made.tobytes() for made in copies}) >= 4


def test_univnet_copies_a_clip(real, tmp_path):
    transformers.UnivNetModel(transformers.UnivNetConfig(model_hidden_channels=4)).save_pretrained(tmp_path)
    transformers.UnivNetFeatureExtractor().save_pretrained(tmp_path)
    copy = vocoder(f"univnet={tmp_path}")(real[:9000], np.random.default_rng(0))
    assert copy.shape == (9000,)
    assert 0 < np.abs(copy).max() <= 1.5
