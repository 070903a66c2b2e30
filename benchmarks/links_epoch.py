"""One epoch on Infectious: the product's networks against plain dense PyTorch, from the same weights and batches."""

import copy
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import cpu_seconds, show
from benchmarks.links import load
from talent_pipeline.links.networks import EncoderRecurrentDecoder
from talent_pipeline.links.recurrent import BETA, deal, lessons, optimizer_for
from talent_pipeline.links.snapshots import Snapshots, from_contacts
from talent_pipeline.modelling.training import train

WINDOW, LAYERS, HIDDEN = 10, 2, 32


def dense_batches(history: Snapshots) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Views of one dense array: nodes x snapshots x window x nodes inputs, and their targets."""
    adjacency = np.zeros((history.nodes, len(history) + WINDOW - 1, history.nodes), np.float32)
    source, target = (end[history.pair] for end in history.ends)
    adjacency[source, history.snapshot + WINDOW - 1, target] = adjacency[
        target, history.snapshot + WINDOW - 1, source
    ] = 1
    groups = [torch.from_numpy(adjacency[nodes]) for nodes in deal(history, WINDOW, seed=0)]
    return [(rows[:, :-1].unfold(1, WINDOW, 1).transpose(2, 3), rows[:, WINDOW:]) for rows in groups]


def dense_forward(network: EncoderRecurrentDecoder, windows: torch.Tensor) -> torch.Tensor:
    return network.decoder(network.stack(network.encoder(windows.flatten(0, 1)).relu())[0][:, -1])


def compare(history: Snapshots, kind: type[torch.nn.GRU] | type[torch.nn.LSTM]) -> dict[str, object]:
    torch.manual_seed(0)
    ours = EncoderRecurrentDecoder(kind, history.nodes, HIDDEN, LAYERS)
    plain = copy.deepcopy(ours)
    sparse, dense = lessons(history, WINDOW, seed=0), dense_batches(history)

    def dense_loss(batch: tuple[torch.Tensor, torch.Tensor]) -> torch.Tensor:
        target = batch[1].flatten(0, 1)
        return ((1 + (BETA - 1) * target) * (dense_forward(plain, batch[0]) - target) ** 2).sum(1).mean()

    ours_seconds = cpu_seconds(partial(train, optimizer_for(ours), lambda b: b.error(ours(b.batch)), lambda: sparse, 1))
    plain_seconds = cpu_seconds(partial(train, optimizer_for(plain), dense_loss, lambda: dense, 1))
    with torch.no_grad():
        gap = (ours(sparse[0].batch)[sparse[0].batch.window] - dense_forward(plain, dense[0][0])).abs().max()
    return {
        "cells": kind.__name__,
        "ours s": ours_seconds,
        "dense s": plain_seconds,
        "speed-up": plain_seconds / ours_seconds,
        "largest gap in outputs after it": float(gap),
    }


def run(data: Path) -> None:
    history = from_contacts(load(data, "Infectious"))[0].before(240)
    compare(history.before(20), torch.nn.GRU)  # PyTorch loads parts of itself on first use
    show(compare(history, kind) for kind in (torch.nn.GRU, torch.nn.LSTM))
