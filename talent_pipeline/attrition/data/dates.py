"""Which columns say when people joined and left, and on which day the table was true."""

import logging
import re
from datetime import date

import numpy as np
import pandas as pd

from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.errors import InputError
from talent_pipeline.reading.names import NAMES
from talent_pipeline.tabular.columns import DATE, kind_of
from talent_pipeline.tabular.names import named, squash
from talent_pipeline.tabular.roster import Roster

log = logging.getLogger(__name__)

NO_DATE = np.datetime64("NaT", "D")
_STEMS = {  # from the surest to the loosest
    "hire_date": (r"(?<!re)hir(e|ing)|join|employmentstart|eintritt|入职", r"^start(date|ed|edon)?$"),
    "exit_date": (
        r"terminat|^term|exit|leaving|separat|resign|lastwork|lastday|austritt|离职",
        r"^(employment)?enddate$",
    ),
}
_A_DAY = re.compile(r"date|snapshot|asof")


def service_dates(typed: pd.DataFrame, settings: AttritionSettings) -> tuple[str | None, str | None]:
    """The columns of hire and exit dates. Of several with such a name, the fullest. A label of dates is the exit."""
    ignored = {squash(name) for name in settings.ignore}
    dated = [name for name in typed if kind_of(typed[name]) == DATE and squash(name) not in ignored]
    found: dict[str, str | None] = {}
    for setting, stems in _STEMS.items():
        if given := getattr(settings, setting):
            found[setting] = named(typed, given, f"[attrition] {setting}")
            if found[setting] not in dated:
                raise InputError(f'[attrition] {setting} names the column "{given}", which does not hold dates.')
            continue
        patterns = ("|".join(f"^{squash(name)}$" for name in NAMES[setting]), *stems)
        names = next(filter(None, ([name for name in dated if re.search(p, squash(name))] for p in patterns)), [])
        found[setting] = max(names, key=lambda name: typed[name].count(), default=None)
    if settings.label and (label := named(typed, settings.label, "[attrition] label")) in dated:
        found["exit_date"] = label
    return found["hire_date"], found["exit_date"]


def dates_of(roster: Roster, role: str) -> np.ndarray:
    """Each row's day, or NaT."""
    columns = [roster.typed[name].to_numpy("datetime64[D]") for name in roster.having(role)]
    return columns[0] if columns else np.full(len(roster.person), NO_DATE)


def months_covered(roster: Roster) -> int:
    """The length of a period that is written as its first day, as `2016-01` is; 0 where the rows are of that very day.

    Under a name such as `SnapshotDate` they are, unless they record exits of the weeks that follow.
    """
    days, name = np.asarray(roster.period), roster.having("period")[0]
    months = np.unique(days).astype("datetime64[M]")
    if (np.unique(days) != months).any():
        return 0
    length = int(np.median(np.diff(months).astype(int))) if len(months) > 1 else 1
    ahead = pd.Series(dates_of(roster, "exit date") - days).dt.days.median()
    return length if not _A_DAY.search(squash(name)) or 0 < ahead <= 31 * length else 0


def last_known_day(starts: np.ndarray, exits: np.ndarray) -> np.datetime64:
    """The latest date that has come. Where exits are planned years ahead, they do not say when the table was made."""
    today = np.datetime64(date.today())
    started = np.append(starts[starts <= today], np.datetime64("1900-01-01")).max()
    latest = np.append(exits[exits <= today], started).max()
    if (exits > today).any() and latest - started > np.timedelta64(366, "D"):
        log.warning("Some exit dates lie in the future, so the table counts as of its last hire. Else set as_of.")
        return started
    return latest
