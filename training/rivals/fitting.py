"""Plain supervised training with Adam. A killed run resumes from its last checkpoint."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from earwitness.metrics import Scores
from training.fit import SAVE_EVERY, save_checkpoint
from training.precision import reduced_precision

Draw = Callable[[int], tuple[Sequence[Tensor], Tensor]]  # a step to the module's inputs, and which of them are fake


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    decay: float = 1e-4
    falling: bool = True  # whether the rate falls to zero over the second half
    fake_weight: float = 0.5  # in the loss; a real clip weighs the rest


def fit_scorer(
    build: Callable[[], nn.Module], draw: Draw, schedule: Schedule, seed: int, checkpoint: Path, name: str = ""
) -> nn.Module:
    torch.manual_seed(seed)
    module, first = build().train().to(memory_format=torch.channels_last), 0  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(module.parameters(), weight_decay=schedule.decay, foreach=True)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        first = saved["step"]
        module.load_state_dict(saved["module"])
        optimiser.load_state_dict(saved["optimiser"])
    for step in tqdm(range(first, schedule.steps), name, leave=False, mininterval=5):
        torch.manual_seed(seed * 1_000_000 + step)
        inputs, fake = draw(step)
        with reduced_precision():
            scores = module(*inputs)
        weights = torch.where(fake, schedule.fake_weight, 1 - schedule.fake_weight)
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(
            scores.float(), fake.float(), weights / weights.mean()
        ).backward()
        share = min(1, 2 - 2 * step / schedule.steps) if schedule.falling else 1
        optimiser.param_groups[0]["lr"] = schedule.rate * share
        optimiser.step()
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == schedule.steps:
            save_checkpoint(checkpoint, step=step + 1, module=module.state_dict(), optimiser=optimiser.state_dict())
    trained: nn.Module = module.eval()
    return trained


@torch.no_grad()
def scores_of(module: nn.Module, batches: Iterable[Sequence[Tensor]]) -> Scores:
    return np.concatenate([module(*inputs).double().numpy() for inputs in batches])
