"""Cuts a recording, fed in blocks of any size, into the same windows however it is fed."""

from typing import NamedTuple

import torch
from torch import Tensor

from earwitness.audio import RATE

WINDOW = 2 * RATE  # samples
SHORTEST = RATE // 10  # samples; a recording or a remainder no longer than this is not scored
SILENT = 1e-6  # a sample below this is digital silence
SILENT_RUN = RATE // 10  # samples of digital silence after which the rest of the run is skipped


class Windows(NamedTuple):
    audio: Tensor  # [max(number, 1), samples]: the graph cannot run on no window, so there may be one to ignore
    number: Tensor
    overlap: Tensor  # [windows]: the share of each that the window before has covered
    times: Tensor  # [windows, 2]: start and end of the rest, in seconds
    held: Tensor  # the samples that the next block needs
    places: Tensor  # where in the recording each of those lies, then the number of samples fed


def size_of(tensor: Tensor, axis: int = 0) -> Tensor:
    """A size as a tensor, so that an exported graph computes it where Python would have left a constant."""
    size: Tensor = torch._shape_as_tensor(tensor)[axis]
    return size


def _audible(held: Tensor, block: Tensor) -> Tensor:
    """The indices of `block` outside digital silence, so that adding silence moves no window."""
    recent = torch.cat([torch.zeros(SILENT_RUN), held])[-SILENT_RUN:]
    loud = (torch.cat([recent, block]).abs() > SILENT).long().cumsum(0)
    return (loud[SILENT_RUN:] > loud[:-SILENT_RUN]).nonzero().reshape(-1)


def cut(block: Tensor, last: Tensor, held: Tensor, places: Tensor, earlier: Tensor) -> Windows:
    """The windows that `block` completes, after `earlier` windows. `held` and `places` start empty.

    The last window reaches back over the one before it, and a recording shorter than a window is scored whole:
    nothing that is scored is ever padded.
    """
    fed = places[-1:].sum()
    kept = _audible(held, block)
    audio = torch.cat([held, block.index_select(0, kept)])
    places = torch.cat([places[:-1], fed + kept, (fed + size_of(block))[None]])
    spare = torch.cat([audio, torch.zeros(SHORTEST)])
    # Silence at the end is left out until sound follows it.
    samples = size_of(spare) - torch.cat([(spare.flip(0).abs() > SILENT).float(), torch.ones(1)]).argmax(0)
    done = earlier.clamp(max=1) * WINDOW
    count = (samples - done + (last.sum() > 0) * (WINDOW - SHORTEST - 1)).div(WINDOW, rounding_mode="trunc")

    rows = count.clamp(min=1)
    size = torch.where(count > 0, samples.clamp(max=WINDOW), SHORTEST)
    fresh = done + torch.arange(rows) * WINDOW  # type: ignore[call-overload]
    ends = torch.minimum(fresh + WINDOW, samples)
    final = (ends[-1] - size).clamp(min=0)
    windows = torch.cat([spare[done : fresh[-1]], spare[final : final + size]]).reshape(rows, size)  # type: ignore[call-overload]

    bounds = torch.stack([places[fresh], places[(ends - 1).clamp(min=0)] + 1], 1)
    keep = (done + (count - 1) * WINDOW).clamp(min=0)
    return Windows(windows, count, 1 - (ends - fresh) / size, bounds.float() / RATE, audio[keep:], places[keep:])


def cut_whole(wave: Tensor) -> Windows:
    return cut(wave, torch.ones(1), torch.empty(0), torch.empty(0, dtype=torch.int64), torch.tensor(0))
