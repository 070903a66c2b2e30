"""A table of employees, ready for a backtest: who each row is, what it may be judged by, and its fold."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.reading.frames import Rows
from talent_pipeline.reading.values import is_missing
from talent_pipeline.tabular.columns import categories, type_columns
from talent_pipeline.tabular.encoding import FeatureTable
from talent_pipeline.tabular.folds import Folds, make_folds
from talent_pipeline.tabular.groups import fingerprints, group_rows
from talent_pipeline.tabular.leaks import find_leaks
from talent_pipeline.tabular.names import find_id, find_label, listing, named, squash
from talent_pipeline.tabular.periods import find_period, in_time_order
from talent_pipeline.tabular.protected import is_protected
from talent_pipeline.tabular.roles import mostly_empty, names_a_person, unusable
from talent_pipeline.tabular.settings import TabularSettings

log = logging.getLogger(__name__)

MOST_ROWS = 500_000
MOST_COLUMNS = 300


@dataclass(frozen=True)
class Problem:
    """What sets one group's table apart."""

    #: The section of pipeline.toml, for messages.
    section: str
    #: How to find the label; see `names.find_label`.
    label_names: Sequence[str]
    #: The label (a categorical of text, bearing its column's name) -> classes from 0, and -1 where it is empty.
    classify: Callable[[pd.Series], np.ndarray]
    #: Whether class 1 is a person's leaving; see `leaks.find_leaks`.
    leaving: bool = False
    #: Whether rows with equal values are taken for copies, and share a fold. Rows with one id always do.
    link_equal_rows: bool = False
    #: The period column; None to look for one when ids repeat, "" for none.
    period: str | None = ""


@dataclass(frozen=True)
class Staff:
    """Every frame and array has the same rows, in the file's order. A person may have several."""

    people: pd.DataFrame  # employee_id, file, line
    y: np.ndarray
    period: np.ndarray | None  # increases with time
    typed: pd.DataFrame  # every column, as numbers, dates or categoricals
    features: FeatureTable  # the columns that models may use
    protected: pd.DataFrame  # the protected columns of `typed`, used or not
    folds: Folds
    columns: pd.DataFrame  # for `tables.columns_table`
    label: str
    rejects: pd.DataFrame
    input_rows: int

    @property
    def accounting(self) -> dict[str, int]:
        """Where the `input_rows` went."""
        labelled = int((self.y >= 0).sum())
        return {"labelled": labelled, "without a label": len(self.y) - labelled, "rejected": len(self.rejects)}


def prepare(rows: Rows, problem: Problem, settings: TabularSettings, seed: int) -> Staff:
    """From `read_frame(paths, settings, others=True)`. Tells the user, through the log, what it found and left out.

    Rows with an empty id or period, and exact repeats of a row that has an id, are rejected.
    """
    section, input_rows = problem.section, len(rows.frame) + len(rows.left_out)
    if len(rows.frame) > MOST_ROWS or rows.frame.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"The {section} table has {len(rows.frame):,} rows and {rows.frame.shape[1]} columns. "
            f"The limits are {MOST_ROWS:,} and {MOST_COLUMNS}."
        )
    text = pd.DataFrame({name: categories(rows.frame[name]) for name in sorted(rows.frame.columns, key=squash)})
    chosen = {
        setting: [named(text.columns, name, f"[{section}] {setting}") for name in getattr(settings, setting)]
        for setting in ("same_person", "ignore", "keep", "protected")
    }
    label = find_label(text, settings.label, section, problem.label_names)
    id_column = find_id(text.drop(columns=label), settings.id, section)
    period_column = find_period(text, id_column, problem.period, section)
    # Ids stay as written, since some systems tell aB1 from Ab1. Such look-alikes only share a fold.
    ids = rows.frame[id_column] if id_column else pd.Series(np.arange(1, len(text) + 1), text.index)

    for column in filter(None, (id_column, period_column)):
        rows = rows.reject(text[column].isna(), f'"{column}" is empty')
    if id_column:
        repeats = text.assign(**{id_column: ids}).loc[rows.frame.index].duplicated()
        rows = rows.reject(repeats, "repeats an earlier row", malformed=False)
    text = text.loc[rows.frame.index].apply(lambda column: column.cat.remove_unused_categories())
    people = rows.origin.assign(employee_id=ids[text.index].astype("str")).reset_index(drop=True)
    person = text[id_column].cat.codes.to_numpy(np.intp) if id_column else np.arange(len(text))

    log.info(
        'The label is "%s", and %s.', label, f'the id is "{id_column}"' if id_column else "row numbers serve as ids"
    )
    if (count := people["employee_id"].nunique()) < len(people):
        log.info("%s rows describe %s people.", f"{len(people):,}", f"{count:,}")
    y = problem.classify(_without_missing(text[label]))
    typed, notes = type_columns(rows, text, as_text=[label, *chosen["ignore"], *filter(None, [id_column])])
    period = in_time_order(typed[period_column]) if period_column else None
    if period_column:
        log.info('The backtest runs forward in "%s".', period_column)

    roles = dict.fromkeys(chosen["ignore"], "ignored")
    roles |= {name: role for name, role in ((period_column, "period"), (id_column, "id"), (label, "label")) if name}
    others = [name for name in typed if name not in roles]
    roles |= {
        name: role for name in others if name not in chosen["keep"] and (role := unusable(typed[name], person, y))
    }
    protected = [name for name in others if name in chosen["protected"] or is_protected(name, typed[name])]
    if not settings.use_protected:
        roles |= {name: "protected" for name in protected if name not in chosen["keep"]}

    # A copy may bear another row number or name, so those columns do not count.
    content = fingerprints(typed[[name for name in others if roles.get(name) != "identifier"]])
    likely = [content] if problem.link_equal_rows else []
    if not id_column:
        likely.append(fingerprints(typed[[name for name in others if names_a_person(typed[name])]]))
    groups = group_rows([person, fingerprints(typed[chosen["same_person"]])], likely)
    order = np.lexsort((y, content, person) if id_column else (y, content))
    folds = make_folds(y, groups, settings.folds, seed, period, order)

    suspects = [name for name in others if name not in roles and name not in chosen["keep"]]
    leaks = find_leaks(typed[suspects], y, folds, problem.leaving)
    roles |= dict.fromkeys(leaks, "leak")
    roles |= {name: "empty" for name in typed if name not in roles and mostly_empty(typed[name][y >= 0])}
    used = [name for name in typed if name not in roles]
    _tell(roles, leaks, section)
    if not used:
        why = "; ".join(
            f"{role}: {listing(n for n in roles if roles[n] == role)}" for role in sorted(set(roles.values()))
        )
        raise InputError(f"No column of the {section} table is left to predict from ({why}).")
    columns = pd.DataFrame(
        {
            "column_name": typed.columns,
            "kind": [{"f": "number", "M": "date"}.get(typed[name].dtype.kind, "category") for name in typed],
            "role": [roles.get(name, "feature") for name in typed],
            "note": pd.array([leaks.get(name, notes.get(name)) for name in typed], dtype="str"),
        }
    )
    features = FeatureTable.of(typed[used])
    return Staff(people, y, period, typed, features, typed[protected], folds, columns, label, rows.rejects, input_rows)


def _without_missing(label: pd.Series) -> pd.Series:
    """`NA` or `-` is an empty label, unless the label would be left with one value."""
    missing = label.cat.categories[is_missing(label.cat.categories.to_series())]
    return label.cat.remove_categories(missing) if len(label.cat.categories) - len(missing) > 1 else label


def _tell(roles: dict[str, str], leaks: dict[str, str], section: str) -> None:
    for name, why in leaks.items():
        log.warning(
            'Left out "%s", which gives the label away: %s. To use it, list it in [%s] keep.', name, why, section
        )
    for role, what in (("protected", "protected attributes"), ("identifier", "identifiers or free text")):
        if names := [name for name in roles if roles[name] == role]:
            log.info("Left out as %s: %s.", what, listing(names, 30))
