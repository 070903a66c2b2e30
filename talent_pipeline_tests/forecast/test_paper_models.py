import numpy as np
import pytest
import torch
from sklearn.linear_model import Lasso as ReferenceLasso
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from talent_pipeline.errors import CannotRun
from talent_pipeline.forecast.models.autoencoder import ACTIVITY, Autoencoders, pretrain
from talent_pipeline.forecast.models.cnn_rnn import convolution
from talent_pipeline.forecast.models.cnn_rnn import model as network
from talent_pipeline.forecast.models.cnn_rnn.basis import Basis
from talent_pipeline.forecast.models.cnn_rnn.convolution import SparseYears
from talent_pipeline.forecast.models.cnn_rnn.model import CnnRnn
from talent_pipeline.forecast.models.lasso import Lasso, solve_lasso
from talent_pipeline.forecast.models.naive import Naive, ThreeYearMean, Zero
from talent_pipeline.forecast.models.pooled.model import Pooled
from talent_pipeline.forecast.models.svr import Svr, solve_svr
from talent_pipeline.modelling import training
from talent_pipeline.modelling.training import train
from talent_pipeline_tests.contract import assert_keeps_the_contract
from talent_pipeline_tests.forecast.literal import LiteralNetwork, dense
from talent_pipeline_tests.forecast.panels import gravity, panel_of, square


@pytest.mark.parametrize(("regions", "momentum"), [(8, 0.0), (9, 0.9)])
def test_the_target_basis_equals_the_literal_dense_network_under_sgd(regions, momentum, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    whole = panel_of(gravity(1, regions, 12, scale=1))
    panel, model = whole.until(2010), CnnRnn(width=8)
    ours = model.prepare(panel)[0].double()
    for weight in (*ours.encoder.parameters(), *ours.gru.parameters(), *ours.hidden.parameters()):
        weight.data *= 5  # plain SGD barely leaves the usual start in a few steps
    literal = LiteralNetwork(panel.size, width=8).double()
    literal.gru.load_state_dict(ours.gru.state_dict())
    literal.hidden.load_state_dict(ours.hidden[0].state_dict())
    for side, layer in enumerate((literal.rows, literal.columns)):
        layer.weight.data = ours.encoder.weight[side].detach().T.reshape(layer.weight.shape).clone()
        layer.bias.data = ours.encoder.bias[side, 0].detach().clone()

    def inputs(flows):
        logs, centre = np.log1p(flows), model.inputs.centre
        return SparseYears(panel, logs, centre, torch.float64), dense(panel, logs - centre, torch.float64)

    def fit(module, x, y):
        optimizer = torch.optim.SGD(module.parameters(), 12, momentum)
        return train(optimizer, lambda _: ((module(x) - y) ** 2).sum() / len(y) / regions**2, lambda: [0], 60)

    basis, targets = model.targets, panel.flows[5:]
    sparse_years, dense_years = inputs(panel.flows[:-1])
    curve = fit(ours, sparse_years, torch.tensor(basis.coordinates(targets)))
    cells = dense(panel, (targets - basis.centre) / basis.scale, torch.float64).flatten(1)
    np.testing.assert_allclose(curve, fit(literal, dense_years, cells), rtol=1e-9)
    assert curve[-1] < 0.8 * curve[0]

    sparse_years, dense_years = inputs(panel.flows[-5:])
    expected = literal(dense_years).detach().view(panel.size, -1).numpy()
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(square(panel, ours(sparse_years).detach().numpy()[0] @ basis.axes), expected, atol=1e-10)


def test_a_basis_is_orthonormal_and_gives_its_vectors_back():
    vectors = np.random.default_rng(0).poisson(4, (5, 40)).astype(float)[[0, 1, 2, 3, 4, 4]]
    basis = Basis.spanning(vectors)
    np.testing.assert_allclose(basis.axes @ basis.axes.T, np.eye(4), atol=1e-12)
    np.testing.assert_allclose(basis.vectors(basis.coordinates(vectors)), vectors, atol=1e-10)


@pytest.mark.parametrize(
    ("cost", "epsilon", "gamma"), [(0.1, 0.1, 1), (1, 0.5, 0.1), (10, 0.1, 0.3), (100, 0.01, 0.02)]
)
def test_the_batched_svr_matches_scikit_learn(cost, epsilon, gamma):
    rng = np.random.default_rng(2)
    x, targets, new = rng.normal(size=(12, 4)), rng.normal(size=(12, 15)), rng.normal(size=(5, 4))
    dual, intercept = solve_svr(rbf_kernel(x, gamma=gamma), targets, cost, epsilon, tolerance=1e-7)
    expected = [SVR(C=cost, epsilon=epsilon, gamma=gamma, tol=1e-8).fit(x, y).predict(new) for y in targets.T]
    np.testing.assert_allclose((rbf_kernel(new, x, gamma=gamma) @ dual + intercept).T, expected, atol=1e-3)


def test_the_svr_forecast_is_one_svr_per_cell_on_the_flattened_matrices():
    panel = panel_of(gravity(3, 4, 12, scale=30))
    model = Svr(lags=3).fit(panel)
    runs = np.array([panel.flows[start : start + 3].ravel() for start in range(10)])
    expected = []
    for y in panel.flows[3:].T:
        reference = SVR(C=10, gamma=model.gamma, tol=1e-8).fit(runs[:-1], (y - y.mean()) / y.std())
        expected.append(y.mean() + y.std() * reference.predict(runs[-1:])[0])
    np.testing.assert_allclose(model.predict(panel, [2012])[0], expected, rtol=2e-3)


@pytest.mark.parametrize("penalty", [0.01, 0.1, 0.6])
def test_the_batched_lasso_matches_scikit_learn(penalty):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(14, 6, 20)) + rng.normal(size=(14, 1, 20))
    x[:, 5, :4] = 0
    y = x[:, 0] - x[:, 1] / 2 + rng.normal(size=(14, 20))
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    expected = [ReferenceLasso(penalty, tol=1e-12, max_iter=10**5).fit(x[..., c], y[:, c]).coef_ for c in range(20)]
    np.testing.assert_allclose(solve_lasso(x, y, penalty, tolerance=1e-9).T, expected, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        CnnRnn(),
        CnnRnn(units=0, width=64),
        CnnRnn(kernels=0),
        CnnRnn(kernels=0, units=0),
        Autoencoders(width=64, rate=0.02),
        Svr(width=1),
        Lasso(penalty=0.01),
    ],
    ids=["cnn_rnn", "cnn_only", "rnn_only", "dense_only", "autoencoders", "svr", "lasso"],
)
def test_each_model_learns_alternating_years_and_says_when_it_cannot_run(model):
    even, odd = gravity(5, 6, 1, scale=20)[0], gravity(6, 6, 1, scale=20)[0]
    panel = panel_of([even, odd] * 6)
    forecast = model.fit(panel).predict(panel, [2012, 2013])
    for found, expected in zip(forecast, (even, odd), strict=True):
        assert np.abs(square(panel, found) - expected).sum() < 0.1 * np.abs(even - odd).sum()
    with pytest.raises(CannotRun, match="needs 7 complete years to learn from, and has 6"):
        model.fit(panel.until(2005))


@pytest.mark.parametrize(
    "model", [Naive(), ThreeYearMean(), Zero(), Pooled(), CnnRnn(epochs=3), Autoencoders(epochs=3), Svr(), Lasso()]
)
def test_each_model_keeps_the_contract(model):
    assert_keeps_the_contract(model, panel_of(gravity(regions=5, years=8)), [2008, 2009])


def test_pretraining_rebuilds_the_input_from_sparse_codes():
    torch.manual_seed(0)
    values, layer = torch.randn(12, 6), torch.nn.Sequential(torch.nn.Linear(6, 32), torch.nn.Sigmoid())
    curve = pretrain(layer, values, sparsity=3)
    assert curve[-1] < curve[0] / 3
    assert ACTIVITY / 2 < layer(values).mean() < 0.3  # it starts at 0.5


def test_the_network_puts_everything_on_the_chosen_device(monkeypatch):
    """Torch's `meta` device stands in for a GPU: it too refuses to mix with tensors on the CPU."""
    for module in (training, convolution, network):
        monkeypatch.setattr(module, "device", lambda: torch.device("meta"))
    panel = panel_of(gravity())
    net, years, targets = CnnRnn().prepare(panel)
    assert all(t.is_meta for t in (*net.parameters(), years.matrix, years.transposed, targets))
