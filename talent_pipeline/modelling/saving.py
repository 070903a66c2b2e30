"""Fitted models as files, without pickle.

`NAME.json` holds the attributes, and refers to arrays in `NAME.safetensors`, to LightGBM's own text files and to
skops files of scikit-learn's estimators. Loading makes objects of the product's classes and torch's layers only, and
calls no function that a file names.
"""

import json
import sys
from collections import OrderedDict
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
import safetensors.numpy

from talent_pipeline.errors import InputError

TRUSTED = ("talent_pipeline.", "torch.nn.modules.")
TRUSTED_IN_SKOPS = ["sklearn.tree._tree.Tree"]
SEQUENCES: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, OrderedDict)}


def save(value: object, name: str) -> dict[str, bytes]:
    """`value` may nest arrays, containers, the product's objects, torch modules, boosters and estimators."""
    files: dict[str, bytes] = {}
    arrays: dict[str, np.ndarray] = {}

    def array(values: np.ndarray) -> str:
        arrays[key := str(len(arrays))] = np.array(values, order="C")
        return key

    def file(suffix: str, content: bytes) -> str:
        files[key := f"{name}.{len(files)}.{suffix}"] = content
        return key

    def encode(item: Any) -> Any:
        kind, library = type(item), type(item).__module__.partition(".")[0]
        if isinstance(item, np.ndarray | np.generic):
            if item.dtype.kind in "OUT":
                return {"texts": encode(item.tolist()), "dtype": item.dtype.str}
            return {"array": array(np.asarray(item)), "scalar": isinstance(item, np.generic)}
        if item is None or isinstance(item, bool | int | float | str):
            return item
        if kind in SEQUENCES.values():
            return {"sequence": kind.__name__, "items": [encode(each) for each in item]}
        if kind in MAPPINGS.values():
            return {"mapping": kind.__name__, "items": [[encode(key), encode(each)] for key, each in item.items()]}
        if library == "torch" and isinstance(item, sys.modules["torch"].Tensor):
            return {"tensor": array(item.detach().cpu().numpy()), "parameter": kind.__name__ == "Parameter"}
        if library == "lightgbm":
            return {"booster": file("txt", item.model_to_string().encode())}
        if library == "sklearn":
            return {"estimator": file("skops", import_module("skops.io").dumps(item))}
        if kind.__module__.startswith(TRUSTED) and not isinstance(item, type):
            state = tuple(item) if isinstance(item, tuple) else item.__getstate__()
            return {"module": kind.__module__, "class": kind.__name__, "state": encode(state)}
        raise TypeError(f"{name} holds a {kind.__module__}.{kind.__name__}, which cannot be saved.")

    outline = json.dumps(encode(value)).encode()
    return files | {f"{name}.json": outline, f"{name}.safetensors": safetensors.numpy.save(arrays)}


def load(files: Mapping[str, bytes], name: str) -> Any:
    if not {f"{name}.json", f"{name}.safetensors"} <= files.keys():
        raise InputError("The stored model is from another release. `talent-pipeline run` trains it again.")
    arrays = safetensors.numpy.load(files[f"{name}.safetensors"])

    def decode(item: dict[str, Any]) -> Any:
        match item:
            case {"array": key, "scalar": scalar}:
                return arrays[key][()] if scalar else arrays[key]
            case {"texts": texts, "dtype": dtype}:
                return np.array(texts, dtype)
            case {"sequence": kind, "items": items}:
                return SEQUENCES[kind](items)
            case {"mapping": kind, "items": items}:
                return MAPPINGS[kind](items)
            case {"tensor": key, "parameter": parameter}:
                from talent_pipeline.modelling.training import device, torch

                tensor = torch.tensor(arrays[key], device=device())
                return torch.nn.Parameter(tensor) if parameter else tensor
            case {"booster": file}:
                from talent_pipeline.modelling.trees import Booster

                return Booster(model_str=files[file].decode())
            case {"estimator": file}:
                return import_module("skops.io").loads(files[file], trusted=TRUSTED_IN_SKOPS)
        return rebuild(item["module"], item["class"], item["state"])

    return json.loads(files[f"{name}.json"], object_hook=decode)


def rebuild(module: str, name: str, state: Any) -> object:
    kind = getattr(import_module(module), name, None) if module.startswith(TRUSTED) else None
    if not isinstance(kind, type) or kind.__module__ != module:
        raise InputError(f"The stored model holds a {module}.{name}, which this release lacks. Run its group again.")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, state)
    item: Any = object.__new__(kind)
    if hasattr(item, "__setstate__"):
        item.__setstate__(state)
    else:
        vars(item).update(state or {})
    return item
