import pytest
import torch
from torch.nn.functional import conv1d, gelu

from training.backbones import Whisper
from training.frontend import BINS, FFT, HOP, LEVEL, FrontEnd


@pytest.mark.parametrize("samples", [1600, 1679, 1681, 32_000])
def test_the_spectrum_is_the_short_time_fourier_transform(samples):
    wave = torch.randn(2, samples, generator=torch.Generator().manual_seed(0))
    level = (wave - wave.mean(1, keepdim=True)) * LEVEL / wave.std(1, correction=0, keepdim=True)
    expected = torch.stft(level, FFT, HOP, window=torch.hann_window(FFT), center=False, return_complex=True)
    centred = expected[:, :BINS].transpose(1, 2) * (-1) ** torch.arange(BINS)
    torch.testing.assert_close(torch.complex(*FrontEnd()(wave)[:2]), centred, atol=1e-5, rtol=0)


def test_a_loud_low_voice_does_not_blur_the_empty_bins_above_it():
    """The comb weighs those as much as any, so rounding there would set the runtimes apart."""
    wave = torch.sin(torch.arange(32_000) * 0.4321)[None]
    error = FrontEnd()(wave).real - FrontEnd().double()(wave.double()).real
    assert error[..., BINS // 2 :].square().mean(1).sqrt().max() < 1.5e-7


@pytest.mark.parametrize("every", [1, 2])
@pytest.mark.parametrize("frames", [8, 9, 10, 11])
def test_whispers_stem_is_its_two_convolutions(every, frames):
    torch.manual_seed(0)
    whisper, mel = Whisper("", 1, 16, 2, every), torch.randn(2, frames, 80)
    first, second = whisper.encoder.conv1, whisper.encoder.conv2
    expected = gelu(conv1d(gelu(first(mel.transpose(1, 2))), second.weight, second.bias, 2 * every, 1))
    torch.testing.assert_close(whisper.stem(mel), expected.transpose(1, 2))
