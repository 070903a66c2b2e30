"""Small networks that weigh a pair's rough forecasts against each other.

    forecast = sum_k softmax(network(signals))_k * guess_k * exp(a bounded trend)

A weighted mean of past flows times a bounded factor cannot run away after a shock.
"""

import numpy as np
import torch

from talent_pipeline.forecast.models.pooled.examples import Examples
from talent_pipeline.forecast.models.pooled.features import GUESSES
from talent_pipeline.modelling.training import device, tensor, train

MEMBERS = 4
HIDDEN = 32
BATCH = 256
STEPS = 160
RATE = 0.02
DECAY = 1.5
MAX_TREND = 0.5

Weights = dict[str, torch.Tensor]


def mix(weights: Weights, signals: torch.Tensor, guesses: torch.Tensor) -> torch.Tensor:
    """Each member's forecasts, (MEMBERS, pairs), from inputs of shape (MEMBERS, pairs, ...)."""
    hidden = torch.nn.functional.silu(torch.baddbmm(weights["hidden_bias"], weights["hidden"], signals.mT))
    out = torch.baddbmm(weights["out_bias"], weights["out"], hidden)
    logits, trend = out.split(len(GUESSES), dim=1)
    return (logits.softmax(1) * guesses.mT).sum(1) * torch.exp(MAX_TREND * torch.tanh(trend[:, 0] / 5)) + 1e-6


def fit_mixture(signals: np.ndarray, data: Examples, seed: int) -> dict[str, np.ndarray]:
    """Minimises a Poisson deviance that grows slowly for outliers and counts large pairs extra."""
    random = np.random.default_rng(seed)
    start = {
        "hidden": random.uniform(-1, 1, (MEMBERS, HIDDEN, signals.shape[1])) / np.sqrt(signals.shape[1]),
        "out": random.uniform(-0.1, 0.1, (MEMBERS, len(GUESSES) + 1, HIDDEN)) / np.sqrt(HIDDEN),
        "hidden_bias": np.zeros((MEMBERS, HIDDEN, 1)),
        "out_bias": np.tile(np.array([*GUESSES.values(), 0])[:, None], (MEMBERS, 1, 1)),
    }
    weights = {name: tensor(array).requires_grad_() for name, array in start.items()}
    level = data.features.guess("fast").astype(float) + 0.1
    chance = data.weight * level**0.7 * np.sqrt(1 + level / 10)  # drawn more often, and so weighted less
    steps = int(np.clip(len(level) / 20, STEPS / 3, STEPS))
    counts = random.multinomial(steps * MEMBERS * BATCH, chance / chance.sum())
    draws = random.permutation(np.repeat(np.arange(len(level)), counts))
    batches = torch.as_tensor(draws, device=device()).view(steps, -1)
    rows = tensor(np.column_stack([signals, data.features.guesses, data.outcome, level**-0.7, 8 + level / 100]))
    optimizer = torch.optim.AdamW(
        [
            {"params": [weights["hidden"], weights["out"]], "weight_decay": DECAY},
            {"params": [weights["hidden_bias"], weights["out_bias"]], "weight_decay": 0},
        ],
        fused=True,
    )

    def loss(step: int) -> torch.Tensor:
        for group in optimizer.param_groups:
            group["lr"] = RATE * min(1, 2 * (1 - step / steps))
        batch = rows.index_select(0, batches[step]).view(MEMBERS, BATCH, -1)
        inputs, guesses, rest = batch.split([signals.shape[1], len(GUESSES), 3], dim=2)
        outcome, weight, tolerance = rest.unbind(2)
        mean = mix(weights, inputs, guesses)
        deviance = (mean - outcome - outcome * torch.log(mean / (outcome + 1e-9))).clamp(min=0)
        return (weight * tolerance * (torch.sqrt(1 + deviance / tolerance) - 1)).mean()

    train(optimizer, loss, lambda: range(steps), epochs=1)
    return {name: value.detach().cpu().numpy() for name, value in weights.items()}


def apply_mixture(state: dict[str, np.ndarray], signals: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    inputs = (tensor(array).expand(MEMBERS, -1, -1) for array in (signals, guesses))
    return mix({name: tensor(array) for name, array in state.items()}, *inputs).mean(0).cpu().numpy()
