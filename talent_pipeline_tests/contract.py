"""What every model promises. Each workload's tests hold all of its models to this."""

import copy
import dataclasses

import numpy as np

from talent_pipeline.modelling.model import Model


def assert_same(one, other):
    if dataclasses.is_dataclass(one):
        one, other = dataclasses.astuple(one), dataclasses.astuple(other)
    np.testing.assert_equal(one, other)


def assert_keeps_the_contract(model, data, query):
    """Unfitted `model` fits repeatably, and reloads from files without pickle to predict the same."""
    twin = copy.deepcopy(model)
    assert isinstance(model, Model) and model.fit(data) is model
    files = model.save()
    expected = model.predict(data, query)
    assert {name.rpartition(".")[2] for name in files} <= {"json", "safetensors", "txt", "skops"}
    assert_same(type(model).load(files, model.name).predict(data, query), expected)
    assert_same(twin.fit(data).predict(data, query), expected)
