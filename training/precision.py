"""The precision in which networks learn."""

import torch


def reduced_precision() -> torch.autocast:
    """bf16 on processors that have it. Others emulate it slowly."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())
