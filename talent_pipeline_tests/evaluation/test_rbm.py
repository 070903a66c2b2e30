from itertools import product

import numpy as np
import pytest
import torch

from talent_pipeline.evaluation.models.harmony import HarmonySearch
from talent_pipeline.evaluation.models.rbm import RBM


def generator(seed=0):
    return torch.Generator().manual_seed(seed)


def states(units):
    return np.array(list(product((0.0, 1.0), repeat=units)))


def joint(machine, run):
    """P(v, h) of every pair of states, from the energy alone."""
    w, a, b = (tensor[run].double().numpy() for tensor in machine)
    weight = np.array([[np.exp(a[0] @ v + b[0] @ h + v @ w @ h) for h in states(w.shape[1])] for v in states(len(w))])
    return weight / weight.sum()


@pytest.mark.parametrize("seed", range(5))
def test_conditionals_equal_exact_enumeration(seed):
    random = generator(seed)
    machine = RBM(*(2 * torch.randn(shape, generator=random) for shape in ((2, 4, 3), (2, 1, 4), (2, 1, 3))))
    hidden = machine.hidden_given(torch.tensor(states(4)).float().expand(2, -1, -1))
    visible = machine.visible_given(torch.tensor(states(3)).float().expand(2, -1, -1))
    for run in range(2):
        p = joint(machine, run)
        np.testing.assert_allclose(hidden[run], p @ states(3) / p.sum(1, keepdims=True), atol=1e-6)
        np.testing.assert_allclose(visible[run], p.T @ states(4) / p.sum(0)[:, None], atol=1e-6)


def test_one_update_worked_by_hand():
    # The hidden bias keeps the unit on, so the sample is certain: the reconstruction is sigmoid(0) = 1/2.
    machine = RBM(torch.zeros(1, 2, 1), torch.zeros(1, 1, 2), torch.full((1, 1, 1), 50.0))
    data = torch.tensor([[[1.0, 0.0], [1.0, 0.5]]])
    machine.train(data, epochs=1, batch=2, rate=0.4, random=generator())
    assert machine.weights.flatten().tolist() == pytest.approx([0.2, -0.1])
    assert machine.visible_bias.flatten().tolist() == pytest.approx([0.2, -0.1])
    assert data.flatten().tolist() == [1.0, 0.0, 1.0, 0.5]


def test_training_moves_the_exact_distribution_onto_the_data():
    data = torch.tensor([[1.0, 1, 0, 0], [0, 0, 1, 1]]).repeat(20, 1).expand(3, -1, -1)
    machine = RBM.start(data, 3, None, generator()).train(data, 150, 10, 0.5, generator())
    for run in range(3):
        assert joint(machine, run).sum(1)[[0b1100, 0b0011]].sum() > 0.9  # chance is 1/8


@pytest.mark.parametrize("improved", [False, True])
def test_a_searched_start_reconstructs_better_than_a_random_one(improved):
    data = torch.rand(100, 3, generator=generator()).round().repeat(1, 2).expand(10, -1, -1)
    searched = RBM.start(data, 4, HarmonySearch(improved), generator()).reconstruction_error(data)
    assert searched.mean() < RBM.start(data, 4, None, generator()).reconstruction_error(data).min()
