"""Which rows belong together, so that a model is never tested on a person that it was trained on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from talent_pipeline.tabular.features import as_floats


def fingerprints(frame: pd.DataFrame) -> np.ndarray:
    """Codes that are equal for equal rows, and do not depend on the rows' order. Rows of blanks equal nothing."""
    if frame.columns.empty:
        return np.arange(len(frame))
    numbers = pd.DataFrame({name: as_floats(frame[name]) for name in frame})
    codes = pd.factorize(pd.util.hash_pandas_object(numbers, index=False), sort=True)[0]
    return np.where(numbers.isna().all(axis=1), len(frame) + np.arange(len(frame)), codes)


def group_rows(certain: Sequence[np.ndarray], likely: Sequence[np.ndarray] = ()) -> np.ndarray:
    """Group numbers such that rows which share a code in any key share a group.

    A `likely` key is passed over if it would put a twentieth of the table into one group: such rows match because the
    key is coarse, not because they are one person's.
    """
    groups = _link(certain)
    for key in likely:
        joined = _link([groups, key])
        if np.bincount(joined).max() <= max(len(groups) / 20, 4):
            groups = joined
    return groups


def _link(keys: Sequence[np.ndarray]) -> np.ndarray:
    rows = len(keys[0])
    starts = rows + np.cumsum([0, *(key.max() + 1 for key in keys)])
    ends = np.concatenate([key + start for key, start in zip(keys, starts[:-1], strict=True)])
    edges = coo_array((np.ones(len(ends)), (np.tile(np.arange(rows), len(keys)), ends)), shape=(starts[-1],) * 2)
    return connected_components(edges, directed=False)[1][:rows]
