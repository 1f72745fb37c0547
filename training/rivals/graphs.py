"""AASIST's graph layers (Jung et al., 2022). A graph is its nodes, [clips, nodes, width], all joined to each other."""

import torch
from torch import Tensor, nn

Stack = tuple[Tensor, Tensor, Tensor]  # temporal nodes, spectral nodes, and the one stack node that gathers from both


class _Attention(nn.Module):
    """Each receiving node's new value. An edge weighs what the product of its two ends makes of it."""

    def __init__(self, before: int, after: int, temperature: float, kinds: int = 1) -> None:
        super().__init__()
        self.edges = nn.Sequential(nn.Linear(before, after), nn.Tanh(), nn.Linear(after, kinds, bias=False))
        self.gathered, self.own, self.temperature = nn.Linear(before, after), nn.Linear(before, after), temperature

    def forward(self, receivers: Tensor, senders: Tensor, kinds: Tensor | None = None) -> Tensor:
        """`kinds` is each edge's kind, one-hot."""
        logits = self.edges(receivers[:, :, None] * senders[:, None])
        weights = ((logits if kinds is None else logits * kinds).sum(3) / self.temperature).softmax(2)
        nodes: Tensor = self.gathered(weights @ senders) + self.own(receivers)
        return nodes


class GraphAttention(nn.Module):
    def __init__(self, before: int, after: int, temperature: float, kinds: int = 1) -> None:
        super().__init__()
        self.drop, self.norm = nn.Dropout(0.2), nn.BatchNorm1d(after)
        self.attention = _Attention(before, after, temperature, kinds)

    def forward(self, nodes: Tensor, kinds: Tensor | None = None) -> Tensor:
        nodes = self.drop(nodes)
        return nn.functional.selu(self.norm(self.attention(nodes, nodes, kinds).transpose(1, 2)).transpose(1, 2))


class GraphPool(nn.Module):
    """Keeps the share of the nodes that a learnt gate opens most."""

    def __init__(self, width: int, share: float) -> None:
        super().__init__()
        self.gate, self.share = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, 1), nn.Sigmoid()), share

    def forward(self, nodes: Tensor) -> Tensor:
        gates: Tensor = self.gate(nodes)
        kept = gates.topk(max(1, int(int(nodes.shape[1]) * self.share)), 1).indices
        return (nodes * gates).gather(1, kept.expand(-1, -1, int(nodes.shape[2])))


class StackingAttention(nn.Module):
    """Attention over both graphs at once, with its own weights for edges within each and for those between them."""

    def __init__(self, before: int, after: int, temperature: float) -> None:
        super().__init__()
        self.temporal, self.spectral = nn.Linear(before, before), nn.Linear(before, before)
        self.among, self.stack = GraphAttention(before, after, temperature, 3), _Attention(before, after, temperature)

    def forward(self, temporal: Tensor, spectral: Tensor, stack: Tensor) -> Stack:
        nodes = torch.cat([self.temporal(temporal), self.spectral(spectral)], 1)
        times, bands = int(temporal.shape[1]), int(spectral.shape[1])
        side = torch.tensor([0] * times + [1] * bands)
        updated = self.among(nodes, torch.eye(3, dtype=nodes.dtype)[side[:, None] + side])
        return updated[:, :times], updated[:, times:], self.stack(stack, nodes)


class Inference(nn.Module):
    """One of the two competing passes: stacking attention, pooling, and stacking attention again as a residual."""

    def __init__(self, before: int, after: int, temperature: float, share: float) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.randn(1, 1, before))
        self.first, self.second = (StackingAttention(width, after, temperature) for width in (before, after))
        self.pools, self.drop = nn.ModuleList(GraphPool(after, share) for _ in range(2)), nn.Dropout(0.2)

    def forward(self, temporal: Tensor, spectral: Tensor) -> list[Tensor]:
        temporal, spectral, stack = self.first(temporal, spectral, self.start)
        pooled = self.pools[0](temporal), self.pools[1](spectral), stack
        return [self.drop(nodes + change) for nodes, change in zip(pooled, self.second(*pooled), strict=True)]
