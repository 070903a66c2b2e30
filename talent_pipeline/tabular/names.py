"""Finding columns by name: those the settings name, and the label."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd

from talent_pipeline.errors import InputError, ask
from talent_pipeline.reading.columns import key
from talent_pipeline.reading.values import is_missing

_MOST_VALUES = 12  # of a label that is found by its name
_DEPARTMENT_NAMES = (
    r"(emp|employee)?(department|dept|abteilung|departamento|département|afdeling|reparto)(name|desc)?|(所属)?部门",
    r"(department|dept)(id|code)|division|businessunit|team|function",
    r"homedepartment|org(ani[sz]ation(al)?)?unit|organisationseinheit|orgeh|bereich",
)

squash = key  # a name as it is compared


def words(name: str) -> list[str]:
    """The words of a name, in lower case: `EmpStatusID` gives `emp`, `status`, `id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names in quotes, for a message."""
    quoted = [f'"{name}"' for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def named(columns: Iterable[str], name: str, setting: str) -> str:
    """The column that `name` means. `setting` says where the name came from, as in `[attrition] label`."""
    columns = list(columns)
    matches = [name] if name in columns else [column for column in columns if squash(column) == squash(name)]
    if len(matches) == 1:
        return matches[0]
    close = matches or difflib.get_close_matches(name, columns, n=3)
    hint = f"Did you mean {listing(close)}?" if close else f"The columns are {listing(columns, 60)}."
    raise InputError(f'{setting} names the column "{name}", which the table does not have. {hint}')


def label_by_name(table: pd.DataFrame, patterns: Sequence[str]) -> list[str]:
    """The columns of few values that match the first of `patterns` to match any. They run from surest to loosest."""
    few = [name for name in table if len(table[name].cat.categories) <= _MOST_VALUES]
    matches = ([name for name in few if re.fullmatch(pattern, squash(name))] for pattern in patterns)
    return next(filter(None, matches), [])


def ask_for_label(table: pd.DataFrame, candidates: Sequence[str], section: str) -> InputError:
    candidates = candidates or [name for name in table if 2 <= len(table[name].cat.categories) <= _MOST_VALUES]
    found = f"Candidates: {listing(candidates, 30)}." if candidates else f"No column has 2 to {_MOST_VALUES} values."
    return ask(f"The label of the {section} table is not obvious. {found}", section, 'label = "..."')


def department_column(table: pd.DataFrame) -> str | None:
    return next((name for names in _DEPARTMENT_NAMES for name in table if re.fullmatch(names, squash(name))), None)


def without_missing(label: pd.Series) -> pd.Series:
    """`NA` or `-` is an empty label, unless the label would be left with one value."""
    missing = label.cat.categories[is_missing(label.cat.categories.to_series())]
    return label.cat.remove_categories(missing) if len(label.cat.categories) - len(missing) > 1 else label
