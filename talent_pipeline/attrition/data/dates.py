"""Which columns say when people joined and left, and on which day the table was true."""

import logging
import re
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import pdtr

from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.errors import InputError
from talent_pipeline.reading.date_words import fold
from talent_pipeline.reading.names import NAMES
from talent_pipeline.tabular.columns import DATE, kind_of
from talent_pipeline.tabular.names import named, squash
from talent_pipeline.tabular.roster import Roster

log = logging.getLogger(__name__)

NO_DATE = np.datetime64("NaT", "D")
_STEMS = {  # from the surest to the loosest
    "hire_date": (
        r"(?<!re)hir(e|ing)|join|employmentstart|^do[jh]$|eintritt|embauche|ingreso|contratac|admissao|assunzione"
        r"|indienst|入职|入社",
        r"^(start(date|ed|edon)?|entry(date)?|dateofentry|begda|validfrom)$|commence|entree|(fecha|fechade)alta",
    ),
    "exit_date": (
        r"terminat|^term|exit|leaving|separat|lastwork|lastday|^(dol|lwd|left|lefton)$|departure|austritt|sortie"
        r"|egreso|salida|baja|demissao|desligamento|cessazione|uitdienst|离职|退職|退社",
        r"resign|^((employment)?end(date)?|endda|validto)$",
    ),
}
_REHIRE = re.compile(r"(last|latest)?(re(hire|join)d?(date)?|dateofre(hire|joining)|wiedereintritt(sdatum)?)")
_A_DAY = re.compile(r"date|snapshot|asof")
_YEAR = 365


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
        names = next(filter(None, ([n for n in dated if re.search(p, fold(squash(n)))] for p in patterns)), [])
        found[setting] = max(names, key=lambda name: typed[name].count(), default=None)
    if settings.label and (label := named(typed, settings.label, "[attrition] label")) in dated:
        found["exit_date"] = label
    return found["hire_date"], found["exit_date"]


def rehire_column(roster: Roster) -> str | None:
    return next((n for n in roster.others if kind_of(roster.typed[n]) == DATE and _REHIRE.fullmatch(squash(n))), None)


def dates_of(roster: Roster, role: str) -> np.ndarray:
    """Each row's day, or NaT. Of a hire and a rehire, the later."""
    columns = [roster.typed[name].to_numpy("datetime64[D]") for name in roster.having(role)]
    return np.fmax.reduce([np.full(len(roster.person), NO_DATE), *columns])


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
    """The latest date that has come. Planned and mistyped dates do not say when the table was made."""
    today = np.datetime64(date.today())
    started = np.append(starts[starts <= today], np.datetime64("1900-01-01")).max()
    latest = np.append(exits[exits <= today], started).max()
    if (exits > today).any() and latest - started > np.timedelta64(366, "D"):
        log.warning("Some exit dates lie in the future, so the table counts as of its last hire. Else set as_of.")
        return started
    if (day := _end_of_pace(starts[starts <= today], exits[exits <= today])) is not None:
        log.warning("The few dates after %s are taken for planned or mistyped ones. Else set as_of.", day)
        return day
    return latest


def _end_of_pace(starts: np.ndarray, exits: np.ndarray) -> np.datetime64 | None:
    """The day after which hires and exits thin out, if they do. In a hiring freeze the exits keep their pace."""
    if not len(starts):
        return None
    starts, exits = np.sort(starts).astype(int), np.sort(exits).astype(int)
    anchor, days = starts[len(starts) * 9 // 10], np.sort(np.r_[starts, exits])
    exits = exits if len(exits) else starts  # a list of the current staff
    # A day's usual number, from the quieter of two years, so that one wave does not set it.
    both, leaving = (np.histogram(each, anchor - _YEAR * np.arange(3)[::-1])[0].min() / _YEAR for each in (days, exits))
    days = days[days >= anchor]
    end = days[np.argmax(np.arange(len(days)) - 0.4 * both * days)]
    for span in (days[-1] - end, min(days[-1] - end, _YEAR // 2)):
        found, usual = ((end < exits) & (exits <= end + span)).sum(), leaving * span
        if span <= 31 or found > 0.6 * usual or pdtr(found, usual) > 0.01:
            return None
    return np.datetime64(int(end), "D")
