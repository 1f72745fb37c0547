"""From the rows of a recording's windows to its answer: pooling, calibration, verdict and reasons."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

START, END, SPEECH, SCORE, BANDWIDTH, CLARITY, NOVELTY = range(7)  # the columns of a window's row
MEASURES = slice(SCORE, None)
COLUMNS = NOVELTY + 1

CAP = 7.0  # no test set of this size supports odds beyond a thousand to one
PASSAGE = 4.0  # seconds of speech that one segment's evidence rests on
DOUBTS = ("little_speech", "narrow_band", "noisy", "unfamiliar")
REASONS = (*DOUBTS, "mixed", "weak_evidence")
VERDICTS = ("no_speech", "human", "uncertain", "ai")


class Constants(NamedTuple):
    """Graph inputs whose values stand in the settings file, under these names."""

    scale: Tensor  # with `shift`, the calibration that a user may refit
    shift: Tensor
    human_below: Tensor  # probability
    ai_above: Tensor  # probability
    least_speech: Tensor  # seconds; less is no speech
    enough_speech: Tensor  # seconds; less is uncertain


class Answer(NamedTuple):
    verdict: Tensor  # an index into VERDICTS
    llr: Tensor
    probability: Tensor
    reasons: Tensor  # 1 for each of REASONS that holds
    speech_duration: Tensor
    bandwidth: Tensor
    evidence: Tensor  # the log-likelihood ratio before `scale`, `shift` and the limits
    segments: Tensor  # [segments, 3]: start, end, llr


def pool(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Seconds of speech, and each measure's mean over them. Windows share a voice, so evidence is not added up."""
    speech = rows[:, SPEECH].sum()[None]
    return speech, (rows[:, SPEECH, None] * rows[:, MEASURES]).sum(0, keepdim=True) / (speech + 1e-6)


def doubts(speech: Tensor, measures: Tensor) -> Tensor:
    """[recordings, DOUBTS], each from 0 to 1."""
    _, bandwidth, clarity, novelty = measures.unbind(1)
    each = [(-speech / 2).exp(), ((4400 - bandwidth) / 250).sigmoid(), ((14 - clarity) / 2).sigmoid()]
    return torch.stack([*each, ((novelty - 2) * 3).sigmoid()], 1)


class Calibration(nn.Module):
    """A pooled score as a log-likelihood ratio. Doubts can only shrink it."""

    def __init__(self) -> None:
        super().__init__()
        self.centre = nn.Parameter(torch.zeros(1))
        self.slopes = nn.Parameter(torch.zeros(2))  # logarithms: below and above the centre
        self.shrinkage = nn.Parameter(torch.zeros(len(DOUBTS)))

    def forward(self, speech: Tensor, measures: Tensor) -> Tensor:
        score, slopes = measures[:, 0] - self.centre, self.slopes.exp()
        kept = (-(doubts(speech, measures) * nn.functional.softplus(self.shrinkage)).sum(1)).exp()
        return (score.clamp(max=0) * slopes[0] + score.clamp(min=0) * slopes[1]) * kept


def _logit(probability: Tensor) -> Tensor:
    return (probability / (1 - probability)).log()


def _limited(evidence: Tensor, speech: Tensor, c: Constants) -> Tensor:
    """Caps the ratio, and keeps it short of either verdict while there is too little speech."""
    undecided = 0.99 * torch.minimum(_logit(c.ai_above), -_logit(c.human_below))
    share = speech / c.enough_speech
    limit = (undecided * share * share).clamp(max=CAP)
    return torch.maximum(torch.minimum(c.scale * evidence + c.shift, limit), -limit)


def _with_neighbours(values: Tensor) -> Tensor:
    edge = torch.zeros(1, int(values.shape[1]))
    padded = torch.cat([edge, values, edge])
    return values + (padded[:-2] + padded[2:]) / 2


def answer(rows: Tensor, calibration: Calibration, c: Constants) -> Answer:
    # A row of zeros carries no weight, and spares the graph sums over nothing.
    rows = torch.cat([rows.reshape(-1), torch.zeros(COLUMNS)]).reshape(-1, COLUMNS)
    speech, measures = pool(rows)
    evidence = calibration(speech, measures)
    whole = _limited(evidence, speech, c)

    near = _with_neighbours(rows[:, SPEECH, None])
    local = _with_neighbours(rows[:, SPEECH, None] * rows[:, MEASURES]) / (near + 1e-6)
    passages = _limited(calibration(near[:, 0], local), near[:, 0], c)
    # A real recording of n passages has n chances to look fake, so each must be n times as convincing.
    chances = (speech / PASSAGE).clamp(min=1).log() * (-whole).sigmoid()
    passages = (passages - torch.minimum(passages.clamp(min=0), chances)) * (rows[:, SPEECH] > 0)
    # One passage that reaches `ai` lifts the whole out of `human`; a weaker one soon ceases to count.
    shortfall = (_logit(c.ai_above) - passages.max()).clamp(min=0)
    llr = torch.maximum(whole, 0.99 * _logit(c.human_below) - 3 * shortfall)

    probability, heard = llr.sigmoid(), speech >= c.least_speech
    verdict = heard * (1 + (probability > c.human_below).long() + (probability >= c.ai_above).long())
    doubted = doubts(speech, measures)[0] > 0.45
    mixed = (verdict == 2) & (shortfall < 0.01)
    reasons = torch.cat([doubted.float(), mixed.float()])
    reasons = torch.cat([reasons, ((verdict == 2) & (reasons.sum() == 0)).float()]) * heard
    spoken = ((rows[:, SPEECH] > 0) & heard).nonzero().reshape(-1)
    segments = torch.stack([rows[:, START], rows[:, END], passages], 1).index_select(0, spoken)
    return Answer(verdict, llr, probability, reasons, speech, measures[:, 1], evidence, segments)
