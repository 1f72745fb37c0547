"""Cuts a recording, fed in blocks of any size, into the same windows however it is fed."""

from typing import NamedTuple

import torch
from torch import Tensor

from earwitness.audio import RATE
from training.frontend import HOP

WINDOW = 2 * RATE  # samples
SPAN = 2 * WINDOW  # samples that are cut together, so that the comb can hear them as one
SHORTEST = RATE // 10  # samples; a recording or a remainder no longer than this is not scored
SILENT = 1e-6  # a sample below this is digital silence
SILENT_RUN = RATE // 10  # samples of digital silence after which the rest of the run is skipped


class Windows(NamedTuple):
    audio: Tensor  # [spans, windows in each, samples]. The graph cannot run on none, so there may be one to ignore
    new: Tensor  # the indices of the windows that count, among those of all spans
    overlap: Tensor  # [windows]: the share of each that the span before has covered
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

    The last span reaches back over the one before it, and a recording shorter than a span is scored whole, in halves
    if it is longer than a window: nothing that is scored is ever padded.
    """
    fed = places[-1:].sum()
    kept = _audible(held, block)
    audio = torch.cat([held, block.index_select(0, kept)])
    places = torch.cat([places[:-1], fed + kept, (fed + size_of(block))[None]])
    spare = torch.cat([audio, torch.zeros(SHORTEST)])
    # Silence at the end is left out until sound follows it.
    samples = size_of(spare) - torch.cat([(spare.flip(0).abs() > SILENT).float(), torch.ones(1)]).argmax(0)
    done = earlier.clamp(max=1) * SPAN
    count = (samples - done + (last.sum() > 0) * (SPAN - SHORTEST - 1)).div(SPAN, rounding_mode="trunc")

    spans, whole = count.clamp(min=1), torch.where(count > 0, samples.clamp(max=SPAN), SHORTEST)
    each = 1 + (whole > WINDOW + SHORTEST).long()
    # Halves are whole numbers of frames, so that the frames of the second carry on from those of the first.
    size = torch.where(each > 1, whole.div(2 * HOP, rounding_mode="trunc") * HOP, whole.clamp(max=WINDOW))
    fresh = done + torch.arange(spans) * SPAN  # type: ignore[call-overload]
    firsts = torch.minimum(fresh, samples - each * size).clamp(min=0)
    windows = torch.cat([spare[done : fresh[-1]], spare[firsts[-1] : firsts[-1] + each * size]])

    ends = firsts[:, None] + (torch.arange(each) + 1) * size  # type: ignore[call-overload]
    starts, ends = torch.maximum(ends - size, fresh[:, None]).reshape(-1), ends.reshape(-1).minimum(samples)
    new = ((ends > starts) & (count > 0)).nonzero().reshape(-1)
    times = torch.stack([places[starts], places[(ends - 1).clamp(min=0)] + 1], 1).float() / RATE
    keep = (done + (count - 1) * SPAN).clamp(min=0)
    audio, windows = audio[keep:], windows.reshape(spans, each, size)  # type: ignore[call-overload]
    return Windows(windows, new, 1 - (ends - starts) / size, times, audio, places[keep:])


def cut_whole(wave: Tensor) -> Windows:
    return cut(wave, torch.ones(1), torch.empty(0), torch.empty(0, dtype=torch.int64), torch.tensor(0))
