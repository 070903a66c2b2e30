"""Training the paper's networks, and predicting with them."""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from talent_pipeline.errors import CannotRun
from talent_pipeline.links import pairs
from talent_pipeline.links.models.recurrent.networks import DDNE, ENCODER_UNITS, EncoderRecurrentDecoder, initialise
from talent_pipeline.links.models.recurrent.windows import Batch, Rows
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import LinkModel, Ranking, Snapshots
from talent_pipeline.modelling.training import device, seeded, train

NETWORKS = ("E-GRUs-D", "E-LSTM-D", "DDNE")
BETA = 10  # the weight of a true link in the loss
L2 = 5e-4
MIN_EPOCHS = 100
PATIENCE = 10
TOLERANCE = 1e-3
WINDOWS_PER_BATCH = 1_500
MAX_CELLS = 200_000_000  # nodes² x snapshots: a network scores every pair, and the backtest keeps the scores


class LabelledBatch(NamedTuple):
    """A batch, and the flat positions of its true links in the network's output."""

    batch: Batch
    links: Tensor

    def error(self, predicted: Tensor) -> Tensor:
        """The mean over samples of `sum_j w_j (y_j - p_j)²`, with w = BETA on links and 1 elsewhere."""
        linked = predicted.view(-1).index_select(0, self.links)
        as_if_empty = self.batch.repeats @ (predicted * predicted).sum(1)
        return (as_if_empty + (BETA * (1 - linked) ** 2 - linked**2).sum()) / len(self.batch.window)


def busy_windows(history: Snapshots, window: int) -> int:
    """How many samples have a link in their window or their target."""
    filled = np.cumsum(Rows(history, -window, history.nodes).index > 0, axis=0)
    return int(np.count_nonzero(filled[window + 1 :] - filled[: -window - 1]))


def node_batches(history: Snapshots, window: int, seed: int) -> list[np.ndarray]:
    """The nodes of each batch. A node's samples stay together, because they share their rows."""
    count = np.clip(math.ceil(busy_windows(history, window) / WINDOWS_PER_BATCH), 1, history.nodes)
    return np.array_split(np.random.default_rng(seed).permutation(history.nodes), count)


def labelled_batches(history: Snapshots, window: int, seed: int) -> list[LabelledBatch]:
    """One sample per node and snapshot but the first."""
    rows = Rows(history, 1 - window, history.nodes)
    spans = np.lib.stride_tricks.sliding_window_view(rows.index, window + 1, axis=0)
    found = []
    for nodes in node_batches(history, window, seed):
        samples = spans[:, nodes].reshape(-1, window + 1)
        batch = Batch(rows.matrix, samples[:, :-1], device())
        sample, partner = rows.matrix[samples[:, -1]].tocoo().coords
        found.append(
            LabelledBatch(batch, torch.as_tensor(batch.window[sample] * history.nodes + partner, device=device()))
        )
    return found


def optimizer_for(network: nn.Module) -> torch.optim.Optimizer:
    """Adadelta, with L2 on the weights. At its usual eps of 1e-6 the steps would start ten times smaller."""
    groups = [
        {"params": [p for p in network.parameters() if p.ndim == ndim], "weight_decay": decay}
        for ndim, decay in ((2, 2 * L2), (1, 0))
    ]
    return torch.optim.Adadelta(groups, eps=1e-4)


def has_converged(curve: list[float]) -> bool:
    """Whether the loss has lately fallen by under 0.001 an epoch. Above 1 that is 0.1%, as it grows with the degree."""
    if len(curve) <= PATIENCE:
        return False
    earlier, lately = min(curve[:-PATIENCE]), min(curve[-PATIENCE:])
    return earlier - lately < PATIENCE * TOLERANCE * max(lately, 1)


class Recurrent(LinkModel):
    """One of NETWORKS, over the nodes that its training has seen. A later fit goes on from the last one's weights."""

    def __init__(self, name: str, settings: LinksSettings, seed: int) -> None:
        self.name, self.settings, self.seed = name, settings, seed
        self.network: nn.Module | None = None
        self.epochs = 0

    def fit(self, history: Snapshots) -> Self:
        if self.network is None:
            self.hidden = self.settings.hidden_units or round(math.sqrt(ENCODER_UNITS + history.nodes)) + 10
            self.check_size(history)
        network = self.network = self.widened(history)
        batches, done = labelled_batches(history, self.settings.window, self.seed), self.epochs
        order = np.random.default_rng(self.seed)
        weights = [p for p in network.parameters() if p.ndim > 1]

        def loss(labelled: LabelledBatch) -> Tensor:
            with torch.no_grad():  # the optimiser's weight decay is this term's gradient
                penalty = L2 * nn.utils.parameters_to_vector(weights).square().sum()
            return labelled.error(network(labelled.batch)) + penalty

        def stop(curve: list[float]) -> bool:
            return done + len(curve) >= MIN_EPOCHS and has_converged(curve)

        def shuffled() -> list[LabelledBatch]:
            return [batches[k] for k in order.permutation(len(batches))]

        curve = train(optimizer_for(network), loss, shuffled, self.settings.max_epochs, stop)
        self.epochs, self.converged = done + len(curve), stop(curve)
        return self

    def check_size(self, history: Snapshots) -> None:
        nodes, window, limit = history.nodes, self.settings.window, self.settings.network_work
        if not limit:
            raise CannotRun("[links] network_work is 0")
        if len(history) < 2 or not len(history.pair):
            raise CannotRun("it needs two snapshots to learn from")
        if nodes**2 * len(history) > MAX_CELLS:
            raise CannotRun(f"it scores every pair in every snapshot, which {nodes:,} nodes make too many to hold")
        per_window = window * self.settings.layers * 8 * self.hidden**2 + ENCODER_UNITS * nodes
        work = busy_windows(history, window) * per_window / 1e9
        if work > limit:
            raise CannotRun(f"at this size an epoch takes {work / limit:.1f} times what [links] network_work allows")

    def widened(self, history: Snapshots) -> nn.Module:
        """A network for the nodes of `history`, with what the last one has learnt. Outputs start at the link rate."""
        self.nodes = history.nodes
        with seeded(self.seed), torch.no_grad():
            network: DDNE | EncoderRecurrentDecoder
            if self.name == "DDNE":
                network = DDNE(self.nodes, self.hidden)
            else:
                kind = nn.GRU if self.name == "E-GRUs-D" else nn.LSTM
                network = EncoderRecurrentDecoder(kind, self.nodes, self.hidden, self.settings.layers)
            rate = len(history.pair) / (len(history) * pairs.count(self.nodes, history.directed))
            initialise(network, math.log(BETA * rate / max(1 - rate, 0.1)))
            for name, learnt in self.network.named_parameters() if self.network else ():
                network.get_parameter(name)[tuple(map(slice, learnt.shape))].copy_(learnt)
        return network.to(device())

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        assert self.network is not None, "fit comes first"
        rows = Rows(history, len(history) - self.settings.window, self.nodes)
        batch = Batch(rows.matrix, rows.index.T, device())
        with torch.no_grad():
            predicted = self.network(batch).cpu().numpy()[batch.window]
        keys = pairs.among(np.arange(self.nodes), history.directed)
        return Ranking(keys, (predicted if history.directed else (predicted + predicted.T) / 2)[pairs.decode(keys)])
