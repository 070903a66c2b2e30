"""Harmony search and its improved form (Li, Hu, Gu, Zhang), for many independent runs at once."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


def pull_to_best(progress: float) -> float:
    """The improved search's β: falls from 1 to 0.5 in the first third of the run, holds, then falls to 0."""
    return max(1 - 1.5 * progress, min(0.5, 1.5 * (1 - progress)))


@dataclass(frozen=True)
class HarmonySearch:
    """Minimises a function on the unit cube. The defaults are the paper's.

    Each value of a new harmony is drawn from memory with probability `memory_rate`, and is otherwise uniform. The
    plain search then moves a drawn value by up to `bandwidth`, with probability `pitch_rate`. The improved search
    moves every drawn value x to `x + r (best - x)` with probability β, else to `x + r (worst - x)`, with r uniform.
    A new harmony replaces the worst one if it is better.
    """

    improved: bool
    memory: int = 50
    memory_rate: float = 0.9
    pitch_rate: float = 0.25
    bandwidth: float = 0.06
    iterations: int = 100

    @torch.inference_mode()
    def minimise(self, cost: Callable[[Tensor], Tensor], runs: int, size: int, random: torch.Generator) -> Tensor:
        """Return each run's best harmony (runs, size).

        `cost` maps harmonies (runs, any number, size) to their costs (runs, that number).
        """
        memory = torch.rand(runs, self.memory, size, generator=random, device=random.device)
        costs = cost(memory)
        run = torch.arange(runs, device=random.device)
        for iteration in range(self.iterations):
            slot = costs.argmax(1)
            worst = memory[run, slot]
            pick, chance, amount = torch.rand(3, runs, size, generator=random, device=random.device)
            # Where `pick` is below the memory rate it is uniform again, so it also names the member to draw from.
            member = (pick * (self.memory / self.memory_rate)).long().clamp_(max=self.memory - 1)
            drawn = memory.gather(1, member[:, None])[:, 0]
            if self.improved:
                to_best = chance < pull_to_best(iteration / self.iterations)
                drawn.lerp_(torch.where(to_best, memory[run, costs.argmin(1)], worst), amount)
            else:
                drawn.addcmul_(chance < self.pitch_rate, 2 * amount - 1, value=self.bandwidth).clamp_(0, 1)
            new = torch.where(pick < self.memory_rate, drawn, amount)
            new_cost, worst_cost = cost(new[:, None])[:, 0], costs[run, slot]
            memory[run, slot] = torch.where((new_cost < worst_cost)[:, None], new, worst)
            costs[run, slot] = torch.minimum(new_cost, worst_cost)
        return memory[run, costs.argmin(1)]
