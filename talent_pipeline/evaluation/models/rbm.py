"""Restricted Boltzmann machines, trained by contrastive divergence (Hinton 2002), many runs at once."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from talent_pipeline.evaluation.models.harmony import HarmonySearch

SEARCH_ROWS = 128  # rows on which a harmony is scored


def spread_weights(unit: Tensor) -> Tensor:
    """Map values in [0, 1], shaped (..., inputs, outputs), onto Glorot's range for sigmoid units."""
    return (2 * unit - 1) * 4 * math.sqrt(6 / (unit.shape[-2] + unit.shape[-1]))


class RBM(NamedTuple):
    """Binary machines with energy `E(v, h) = -a·v - b·h - v W h`. The first axis of every tensor is the run."""

    weights: Tensor  # W: (runs, visible, hidden)
    visible_bias: Tensor  # a: (runs, 1, visible)
    hidden_bias: Tensor  # b: (runs, 1, hidden)

    @classmethod
    def start(cls, data: Tensor, hidden: int, search: HarmonySearch | None, random: torch.Generator) -> "RBM":
        """Untrained machines for `data` (runs, rows, visible): random weights, or the best that `search` finds."""
        runs, rows, visible = data.shape
        mean = data.mean(1, keepdim=True)
        odds = torch.logit(mean, eps=1e-3)
        if search is None:
            unit = torch.rand(runs, visible * hidden, generator=random, device=data.device)
        else:
            sample = data[:, torch.randperm(rows, generator=random, device=data.device)[:SEARCH_ROWS]]
            centred = (sample - mean)[:, None]

            def reconstruction_error(harmonies: Tensor) -> Tensor:
                weights = spread_weights(harmonies.unflatten(2, (visible, hidden)))
                rebuilt = ((centred @ weights).sigmoid_().sub_(0.5) @ weights.mT).add_(odds[:, None]).sigmoid_()
                return rebuilt.sub_(sample[:, None]).square_().mean((2, 3))

            unit = search.minimise(reconstruction_error, runs, visible * hidden, random)
        weights = spread_weights(unit.view(runs, visible, hidden))
        # With these biases the mean row sets every hidden unit to one half, and is rebuilt exactly.
        return cls(weights, odds - weights.sum(2)[:, None] / 2, -mean @ weights)

    def hidden_given(self, visible: Tensor) -> Tensor:
        """`P(h = 1 | v) = sigmoid(b + v W)`."""
        return torch.baddbmm(self.hidden_bias, visible, self.weights).sigmoid_()

    def visible_given(self, hidden: Tensor) -> Tensor:
        """`P(v = 1 | h) = sigmoid(a + W h)`."""
        return torch.baddbmm(self.visible_bias, hidden, self.weights.mT).sigmoid_()

    def reconstruction_error(self, data: Tensor) -> Tensor:
        """Each run's mean squared difference between the rows and their mean-field reconstruction."""
        return (self.visible_given(self.hidden_given(data)) - data).square().mean((1, 2))

    @torch.inference_mode()
    def train(self, data: Tensor, epochs: int, batch: int, rate: float, random: torch.Generator) -> "RBM":
        """CD-1 in place: `W += rate (<v h>_data - <v h>_reconstruction)`, with hidden states sampled."""
        (runs, count, _), units = data.shape, self.weights.shape[2]
        weights, visible_bias, hidden_bias = self
        step = rate / batch  # a short last batch takes a short step
        for _ in range(epochs):
            order = torch.randperm(count, generator=random, device=data.device).split(batch)
            noise = torch.rand(runs * count * units, generator=random, device=data.device).split(runs * batch * units)
            for rows, uniform in zip(order, noise, strict=True):
                visible = data.index_select(1, rows)
                hidden = self.hidden_given(visible)
                rebuilt = self.visible_given(uniform.view_as(hidden).lt_(hidden))
                echo = self.hidden_given(rebuilt)
                weights.baddbmm_(visible.mT, hidden, alpha=step).baddbmm_(rebuilt.mT, echo, alpha=-step)
                visible_bias.add_(visible.sub_(rebuilt).sum(1, keepdim=True), alpha=step)
                hidden_bias.add_(hidden.sub_(echo).sum(1, keepdim=True), alpha=step)
        return self
