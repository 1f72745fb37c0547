"""Fit one member. A killed run resumes from its last checkpoint and ends with the same weights."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from tqdm import tqdm

from training.batches import Batch, Batches
from training.frontend import FrontEnd
from training.network import Member
from training.optimiser import Optimiser
from training.precision import reduced_precision
from training.recipe import MemberRecipe

SAVE_EVERY = 200  # steps
ENOUGH_SPEECH = 0.25  # share of a crop; with less, its class is not taught
SMOOTHING = 0.02  # a few labels are wrong


def save_checkpoint(path: Path, **state: object) -> None:
    torch.save(state, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def losses(scores: Tensor, speech: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    taught = ((batch.fake >= 0) & (batch.speech.mean(1) > ENOUGH_SPEECH)).float()
    target = batch.fake.clamp(SMOOTHING, 1 - SMOOTHING)
    spoken = nn.functional.adaptive_avg_pool1d(batch.speech, speech.shape[1])
    return cross_entropy(scores, target, taught), cross_entropy(speech, spoken)


def fit(recipe: MemberRecipe, batches: Batches, checkpoint: Path, start: Member | None = None, row: int = 0) -> Member:
    """One stage, from `start` or from scratch. `row` is the terminal row of its progress bar."""
    torch.manual_seed(recipe.seed)
    member, front_end = Member(recipe), FrontEnd()
    optimiser = Optimiser(member, recipe)
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        first = saved["step"]
        member.load_state_dict(saved["member"])
        for part, state in zip(optimiser.parts, saved["optimiser"], strict=True):
            part.load_state_dict(state)
    elif start:
        member.load_state_dict(start.state_dict())
    else:
        member.backbone.load_pretrained()
    running = torch.tensor([0.69, 0.69])
    steps = tqdm(range(first, recipe.steps), checkpoint.stem, recipe.steps, initial=first, position=row, mininterval=5)
    for step in steps:
        batch = batches.draw(recipe.batch, recipe.seed, step, step >= recipe.pauses_from, step >= recipe.tones_from)
        torch.manual_seed(recipe.seed * 1_000_000 + step)
        spectrum = front_end(batch.audio)
        with reduced_precision():
            scores, _, speech = member(spectrum)
        detection, activity = losses(scores, speech, batch)
        member.zero_grad()
        (detection + 0.5 * activity).backward()
        nn.utils.clip_grad_norm_(member.parameters(), 2.0)
        optimiser.step(step)
        running = running.lerp(torch.stack([detection, activity]).detach(), 0.01)
        steps.set_postfix(loss=f"{running[0]:.3f}", speech=f"{running[1]:.3f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == recipe.steps:
            states = [part.state_dict() for part in optimiser.parts]
            save_checkpoint(checkpoint, step=step + 1, member=member.state_dict(), optimiser=states)
    return member.eval()
