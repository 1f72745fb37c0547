"""The whole detector in PyTorch, as it is exported: a block of audio and the running state in, the answer out."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

import torch
from torch import Tensor, nn

from earwitness.audio import RATE, Wave
from training.evidence import Answer, Calibration, Constants, answer
from training.network import Reading
from training.windows import Windows, cut, cut_whole, size_of

BLIP = 0.15  # seconds; a window with no more speech than this has none
BATCH = 8  # spans

INPUTS = ("audio", "last", "held", "places", "rows", *Constants._fields)
OUTPUTS = (*Answer._fields, "next_held", "next_places", "next_rows")


def rows_of(windows: Windows, reading: Reading) -> Tensor:
    """One row for each window, with the columns that `evidence` names. Speech heard twice counts once."""
    frames = size_of(reading.speech, 1)
    fresh = (torch.arange(frames) + 1 - windows.overlap[:, None] * frames).clamp(0, 1)  # type: ignore[call-overload]
    seconds = size_of(windows.audio, 2) / RATE
    sure = ((reading.speech.mean(1) * seconds - BLIP) / BLIP).clamp(0, 1)
    speech = (reading.speech * fresh).mean(1) * seconds * sure
    return torch.cat([windows.times, speech[:, None], reading.measures], 1).index_select(0, windows.new)


class Detector(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        """`network` turns spans of windows into a `Reading`."""
        super().__init__()
        self.network, self.calibration = network, Calibration()

    def forward(
        self, audio: Tensor, last: Tensor, held: Tensor, places: Tensor, rows: Tensor, *constants: Tensor
    ) -> tuple[Tensor, ...]:
        windows = cut(audio, last, held, places, size_of(rows))
        rows = torch.cat([rows, rows_of(windows, self.network(windows.audio)).reshape(-1)])
        return *answer(rows, self.calibration, Constants(*constants)), windows.held, windows.places, rows

    @torch.no_grad()
    def read(self, waves: Iterable[Wave]) -> list[Tensor]:
        """Each wave's rows. As in training, a batch holds windows of one length from many clips."""
        rows: list[Tensor] = []
        waves = iter(waves)
        while clips := [cut_whole(torch.from_numpy(wave)) for wave in islice(waves, 64)]:
            by_length = defaultdict(list)
            for clip in clips:
                by_length[clip.audio.shape[1:]].append(clip)
            found: dict[int, Tensor] = {}
            for group in by_length.values():
                batches = torch.cat([clip.audio for clip in group]).split(BATCH)
                sizes = [len(clip.overlap) for clip in group]
                parts = (torch.cat(part).split(sizes) for part in zip(*map(self.network, batches), strict=True))
                found |= {
                    id(clip): rows_of(clip, Reading(*reading)) for clip, *reading in zip(group, *parts, strict=True)
                }
            rows += [found[id(clip)] for clip in clips]
        return rows
