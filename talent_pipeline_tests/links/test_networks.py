import numpy as np
import pytest
import torch

from talent_pipeline.errors import CannotRun
from talent_pipeline.links import pairs
from talent_pipeline.links.models.recurrent import NETWORKS, Recurrent, has_converged, labelled_batches, node_batches
from talent_pipeline.links.models.recurrent.networks import DDNE
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import from_events

WINDOW = 4


def dense_windows(history):
    """(snapshots + 1) x nodes x WINDOW x nodes: the rows that precede each snapshot."""
    cube = torch.zeros(WINDOW + len(history), history.nodes, history.nodes)
    for t in range(len(history)):
        for i, j in zip(*pairs.decode(history.linked(t, t + 1)), strict=True):
            cube[WINDOW + t, i, j] = 1
    cube = cube if history.directed else cube + cube.transpose(1, 2)
    return torch.stack([cube[t : t + WINDOW].transpose(0, 1) for t in range(len(history) + 1)])


def dense_forward(network, windows):
    """PyTorch's own recurrent layers over every row, empty or not."""
    if isinstance(network, DDNE):
        states = network.onward(windows)[0][:, -1], network.reverse(windows.flip(1))[0][:, -1]
        return network.decoder(torch.cat(states, 1))
    return network.decoder(network.stack(network.encoder(windows).relu())[0][:, -1])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
def test_outputs_loss_and_gradients_equal_the_dense_networks(random_events, name, directed):
    history = from_events(random_events(2, events=70), 24, 1, directed)[0]
    model = Recurrent(name, LinksSettings(window=WINDOW, max_epochs=3, layers=3), 0)
    model.fit(history)
    network, windows = model.network.cpu(), dense_windows(history)

    (labelled,), (nodes,) = labelled_batches(history, WINDOW, 0), node_batches(history, WINDOW, 0)
    inputs, target = windows[1:-1, nodes].flatten(0, 1), windows[2:, nodes, -1].flatten(0, 1)
    expected, found = dense_forward(network, inputs), network(labelled.batch)
    assert len(found) < 0.8 * len(expected)
    torch.testing.assert_close(found[labelled.batch.window], expected)
    losses = labelled.error(found), ((1 + 9 * target) * (target - expected) ** 2).sum(1).mean()
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(loss, list(network.parameters())) for loss in losses))

    keys, scores = model.predict(history)
    following = dense_forward(network, windows[-1]).detach().numpy()
    following = following if directed else (following + following.T) / 2
    np.testing.assert_allclose(scores, following[pairs.decode(keys)], atol=1e-6)


def test_a_network_converges_on_steady_partners_and_takes_in_late_nodes(network):
    snapshots = network(["ab cd"] * 16 + ["ab cd ef", "ac bd"])
    model = Recurrent("E-GRUs-D", LinksSettings(window=2), 0)
    model.fit(snapshots.before(16))
    assert model.converged and model.epochs >= 100
    assert (model.predict(snapshots.before(16)).scores > 0.5).tolist() == [True, False, False, False, False, True]
    model.fit(snapshots)
    assert len(model.predict(snapshots).keys) == 15
    assert model.network.encoder.weight.shape == (128, 6)


def test_convergence_is_a_fall_of_under_a_thousandth_per_epoch():
    assert has_converged([0.5 - 0.0009 * epoch for epoch in range(30)])
    assert not has_converged([0.5 - 0.0011 * epoch for epoch in range(30)])
    assert not has_converged([0.5] * 5)


def test_a_network_refuses_more_work_than_allowed(network):
    with pytest.raises(CannotRun, match="network_work"):
        Recurrent("DDNE", LinksSettings(network_work=1e-6), 0).fit(network(["ab cd"] * 20))
