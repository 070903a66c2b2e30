"""Training the paper's networks, and predicting with them."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from talent_pipeline.errors import CannotRun
from talent_pipeline.links import pairs
from talent_pipeline.links.models.recurrent.networks import DDNE, ENCODER_UNITS, EncoderRecurrentDecoder, initialise
from talent_pipeline.links.models.recurrent.windows import AdjacencyRows, Batch, padded
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import LinkModel, Ranking, Snapshots
from talent_pipeline.modelling.training import device, seeded, train

NETWORKS = ("E-GRUs-D", "E-LSTM-D", "DDNE")
BETA = 10  # the weight of a true link in the loss
L2 = 5e-4
STEPS, REFIT_STEPS = 80, 20
LEARNING_RATE = 0.01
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
    filled = np.cumsum(AdjacencyRows(history, -window, history.nodes).index > 0, axis=0)
    return int(np.count_nonzero(filled[window + 1 :] - filled[: -window - 1]))


def node_batches(history: Snapshots, width: int, window: int, seed: int) -> list[np.ndarray]:
    """The nodes of each batch. A node's samples stay together, because they share their rows."""
    count = np.clip(math.ceil(busy_windows(history, window) / WINDOWS_PER_BATCH), 1, width)
    return np.array_split(np.random.default_rng(seed).permutation(width), count)


def labelled_batches(history: Snapshots, width: int, window: int, seed: int) -> list[LabelledBatch]:
    """One sample per node and snapshot but the first."""
    rows = AdjacencyRows(history, 1 - window, width)
    spans = np.lib.stride_tricks.sliding_window_view(rows.index, window + 1, axis=0)
    found = []
    for nodes in node_batches(history, width, window, seed):
        samples = spans[:, nodes].reshape(-1, window + 1)
        batch = Batch(rows.matrix, samples[:, :-1], device())
        sample, partner = rows.matrix[samples[:, -1]].tocoo().coords
        found.append(LabelledBatch(batch, torch.as_tensor(batch.window[sample] * width + partner, device=device())))
    return found


def weight_groups(network: nn.Module, l2: float) -> list[dict[str, object]]:
    """For an optimiser: the gradient of `l2` times the squared weights, and no penalty on biases."""
    return [
        {"params": [p for p in network.parameters() if p.ndim == ndim], "weight_decay": decay}
        for ndim, decay in ((2, 2 * l2), (1, 0))
    ]


class Recurrent(LinkModel):
    """One of NETWORKS, as the yearly run has it. A later fit goes on from the last one's weights.

    Its decoder can score newcomers, and a fixed number of Adam's steps trains it.
    """

    shares_weights = True

    def __init__(self, name: str, settings: LinksSettings, seed: int) -> None:
        self.name, self.settings, self.seed = name, settings, seed
        self.network: nn.Module | None = None
        self.nodes, self.epochs = 0, 0
        self.converged: bool | None = None

    def fit(self, history: Snapshots) -> Self:
        self.nodes = max(self.nodes, history.nodes)
        if self.network is None:
            self.hidden = self.settings.hidden_units or round(math.sqrt(ENCODER_UNITS + self.nodes)) + 10
        self.check_cells(history)
        self.check_work(history)
        self.network = self.widened(history)
        self.learn(self.network, labelled_batches(history, self.nodes, self.settings.window, self.seed))
        return self

    def learn(self, network: nn.Module, batches: list[LabelledBatch]) -> None:
        steps = REFIT_STEPS if self.epochs else STEPS
        epochs = min(math.ceil(steps / len(batches)), self.settings.max_epochs)
        optimizer = torch.optim.Adam(weight_groups(network, L2 / 10), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, epochs * len(batches), pct_start=0.11)
        order = np.random.default_rng(self.seed)

        def shuffled() -> Iterator[LabelledBatch]:
            for k in order.permutation(len(batches)):
                yield batches[k]
                schedule.step()

        self.epochs += len(train(optimizer, lambda labelled: labelled.error(network(labelled.batch)), shuffled, epochs))

    def check_cells(self, history: Snapshots) -> None:
        if (nodes := max(self.nodes, history.nodes)) ** 2 * len(history) > MAX_CELLS:
            raise CannotRun(f"it scores every pair in every snapshot, which {nodes:,} nodes make too many to hold")

    def check_work(self, history: Snapshots) -> None:
        window, limit = self.settings.window, self.settings.network_work
        if not limit:
            raise CannotRun("[links] network_work is 0")
        if len(history) < 2 or not len(history.pair):
            raise CannotRun("it needs two snapshots to learn from")
        per_window = window * self.settings.layers * 8 * self.hidden**2 + ENCODER_UNITS * self.nodes
        work = busy_windows(history, window) * per_window / 1e9
        if work > limit:
            raise CannotRun(f"at this size an epoch takes {work / limit:.1f} times what [links] network_work allows")

    def widened(self, history: Snapshots) -> nn.Module:
        """A network for all nodes so far, with what the last one has learnt. Outputs start at the link rate."""
        with seeded(self.seed), torch.no_grad():
            network: DDNE | EncoderRecurrentDecoder
            window = self.settings.window if self.shares_weights else 0
            if self.name == "DDNE":
                network = DDNE(self.nodes, self.hidden, window)
            else:
                kind = nn.GRU if self.name == "E-GRUs-D" else nn.LSTM
                network = EncoderRecurrentDecoder(kind, self.nodes, self.hidden, self.settings.layers, window)
            rate = len(history.pair) / (len(history) * pairs.count(self.nodes, history.directed))
            initialise(network, math.log(BETA * rate / max(1 - rate, 0.1)))
            for name, learnt in self.network.named_parameters() if self.network else ():
                parameter = network.get_parameter(name)
                parameter.copy_(padded(learnt, parameter.shape))
        return network.to(device())

    @torch.no_grad()
    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        assert self.network is not None, "fit comes first"
        self.check_cells(history)
        rows = AdjacencyRows(history, len(history) - self.settings.window, max(self.nodes, history.nodes))
        batch = Batch(rows.matrix, rows.index.T, device())
        predicted = self.network(batch).cpu().numpy()[batch.window]
        keys = pairs.among(np.arange(batch.nodes), history.directed)
        return Ranking(keys, (predicted if history.directed else (predicted + predicted.T) / 2)[pairs.decode(keys)])
