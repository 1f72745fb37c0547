"""A member's optimisers, and the course of their rates."""

from collections.abc import Sequence

import torch
from torch import Tensor

from training.network import Member
from training.precision import reduced_precision
from training.recipe import MemberRecipe

HEAD_RATE = 1e-3
WARM_UP = 100  # steps
COOLING = 0.6  # the share of the run, at its end, over which the rates fall to zero
MOMENTUM = 0.95
QUINTIC = (3.4445, -4.775, 2.0315)  # five rounds of it take any singular value close to 1


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x: Tensor = matrix / matrix.norm().clamp(min=1e-7)
    with reduced_precision():
        for _ in range(5):
            gram = x @ x.T
            x = x.addmm(gram.addmm(gram, gram, beta=QUINTIC[1], alpha=QUINTIC[2]), x, beta=QUINTIC[0])
    return x


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024), with steps as large as AdamW's (Liu et al., 2025).

    PyTorch's takes no kernels, and always works in bf16, which is some 20 times slower on a processor without it.
    """

    def __init__(self, matrices: Sequence[Tensor], decay: float) -> None:
        super().__init__(matrices, {"lr": 0, "decay": decay})
        self.state.update({matrix: {"mean": torch.zeros_like(matrix)} for matrix in matrices})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is not None:
                mean = self.state[matrix]["mean"].lerp_(matrix.grad, 1 - MOMENTUM)
                turn = _orthogonal(matrix.grad.lerp(mean, MOMENTUM).flatten(1))
                matrix.mul_(1 - group["lr"] * group["decay"])
                matrix.sub_(turn.reshape(matrix.shape), alpha=group["lr"] * 0.2 * max(turn.shape) ** 0.5)


class Optimiser:
    """AdamW, and Muon for the backbone's matrices and kernels if the recipe asks for it."""

    def __init__(self, member: Member, recipe: MemberRecipe) -> None:
        self.recipe = recipe
        backbone = [p for p in member.backbone.parameters() if p.requires_grad]
        matrices = [p for p in backbone if p.ndim > 1 and recipe.optimiser == "muon"]
        rest = [p for p in backbone if p.ndim == 1 or recipe.optimiser != "muon"]
        heads = [*member.head.parameters(), *member.speech.parameters()]
        adam = torch.optim.AdamW([{"params": heads}, {"params": rest}], weight_decay=recipe.decay, fused=True)
        self.parts: list[torch.optim.Optimizer] = [adam, *([Muon(matrices, recipe.decay)] if matrices else [])]

    def step(self, step: int) -> None:
        def shape(since: int) -> float:
            return max(0, min(since / WARM_UP, 1, (1 - step / self.recipe.steps) / COOLING))

        heads, *others = [group for part in self.parts for group in part.param_groups]
        heads["lr"] = HEAD_RATE * shape(step + 1)
        for group in others:
            group["lr"] = self.recipe.rate * shape(step + 1 - self.recipe.head_first)
        for part in self.parts:
            part.step()
