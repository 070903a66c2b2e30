"""More training samples for the point GRU, chosen by a contrastive encoder."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, normalize

from talent_pipeline.modelling.training import tensor
from talent_pipeline.trajectory.models.training import BATCH, fit_network

JITTER = 0.05
TRIES = 4
TEMPERATURE = 0.1


def positive_samples(samples: np.ndarray) -> np.ndarray:
    """For each sample, the best of TRIES points near the true track.

    The encoder learns by InfoNCE to match a sample with its jittered copy, against other samples' copies. The best
    copy is the one most like its original and least like any of those negatives.
    """
    real = tensor(samples)
    encoder = nn.Sequential(nn.Linear(real.shape[1], 32), nn.ReLU(), nn.Linear(32, 16))

    def encode(rows: torch.Tensor) -> torch.Tensor:
        return normalize(encoder(rows), dim=-1)

    def loss(rows: torch.Tensor) -> torch.Tensor:
        anchors = real[rows]
        similarity = encode(anchors) @ encode(anchors + JITTER * torch.randn_like(anchors)).T
        return cross_entropy(similarity / TEMPERATURE, torch.arange(len(rows), device=real.device))

    fit_network(encoder, loss, len(real), max_steps=60)
    copies = real[:, None] + JITTER * torch.randn(len(real), TRIES, real.shape[1], device=real.device)
    codes, negatives = encode(copies), encode(real[torch.randint(len(real), (BATCH,))])
    margin = (codes * encode(real)[:, None]).sum(2) - TEMPERATURE * (codes @ negatives.T / TEMPERATURE).logsumexp(2)
    return copies[torch.arange(len(real)), margin.argmax(1)].cpu().numpy()
