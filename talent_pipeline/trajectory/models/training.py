"""How this package's small networks are trained."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from talent_pipeline.errors import CannotRun
from talent_pipeline.modelling.training import device, train
from talent_pipeline.trajectory.tracks import Tracks, at_most

BATCH = 96
MIN_MOVES = 30
MIN_STEPS = 30


def training_origins(tracks: Tracks, limit: int, seed: int) -> np.ndarray:
    """A sample of the points that have a next one."""
    origins = np.flatnonzero(tracks.after > 0)
    if len(origins) < MIN_MOVES:
        raise CannotRun(f"needs {MIN_MOVES} pairs of consecutive points to train on")
    return at_most(origins, limit, seed)


def fit_network(
    network: torch.nn.Module,
    loss: Callable[[torch.Tensor], torch.Tensor],
    samples: int,
    max_steps: int,
    decay: float = 0.05,
) -> None:
    """One cycle of AdamW on random batches of sample numbers: ten passes, within MIN_STEPS to `max_steps`."""
    steps = min(max_steps, max(MIN_STEPS, 10 * samples // BATCH))
    optimizer = torch.optim.AdamW(network.to(device()).parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.02, total_steps=steps, pct_start=0.15)

    def batches() -> Iterator[torch.Tensor]:
        for batch in torch.randint(samples, (steps, BATCH)).to(device()):
            yield batch
            schedule.step()

    train(optimizer, loss, batches, epochs=1)
    network.eval().requires_grad_(False)
