"""Where a column that is not used could change what the jobs mean, the run stops and asks.

`top` holds a table's first rows under the file's names, with NaN for empty cells.
"""

import re
from collections.abc import Sequence

import pandas as pd

from talent_pipeline.careers.layouts.profiles import ENDS, PLACES
from talent_pipeline.errors import InputError, ask
from talent_pipeline.reading.columns import Shape, key
from talent_pipeline.reading.dates import parse_dates
from talent_pipeline.reading.names import lookalikes
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.source import Source

DATE_LIKE = re.compile(r"\b(?:19|20)\d\d(?:\b|\d\d)|\d[-/.]\d+[-/.]\d|[A-Za-z]{3}-\d\d")
_BOOKKEEPING = re.compile(
    "birth|born|dob|creat|updat|modif|scrap|crawl|collect|retriev|fetch|sync|load|ingest|extract|export|dump|stamp|seen"
)
_PERIODS = re.compile("snapshot|asof|^eff|(year|month|period|^fy)$")
_PEOPLE = re.compile(
    "(emp|employee|staff|person|user|profile|resume|cv|candidate|applicant|member|worker|linkedin|full)?"
    "(name|email|url)|(emp|staff|pers|user|profile|resume|cv|cand|appl|member|work|badge).*(id|no|nr|num|number|code|key)"
)


def question(source: Source, shape: Shape, top: pd.DataFrame) -> None:
    """Raises InputError, with the setting that settles it, unless the columns taken are the only reading."""
    unused = top.drop(columns=list(source.taken.values()), errors="ignore").dropna(axis="columns", how="all")
    taken = pd.DataFrame({name: top[theirs] for name, theirs in source.taken.items() if theirs in top}, top.index)
    settled = {*shape.mapped, *["start_date"] * ("hire_date" in shape.mapped)}
    for name, rival in (("person_id", _rival_id), ("start_date", _rival_start), ("end_date", _rival_end)):
        if name not in settled and (other := rival(source, taken, unused)):
            theirs = source.taken.get(name) or (source.taken.get("hire_date") if name == "start_date" else None)
            if theirs:
                cause, other_line = f"{source.name}: {name} could be {theirs} or {other}.", f'"{theirs}"'
            else:
                cause = f"{source.name} has no column {name}, but {other} may be one."
                other_line = '"" if the jobs have no end dates'
            raise ask(cause, "input.columns.careers", f'{name} = "{other}"  # or {other_line}')
    if "city" not in shape.mapped and _is_home(taken):
        raise ask(
            f"{source.name}: {source.taken['city']} may be where people live, as it stays the same when "
            f"{source.taken['location']} changes.",
            "input.columns.careers",
            f'city = ""  # or "{source.taken["city"]}"',
            *(f'{name} = ""' for name in ("state", "country") if name in source.taken),
        )
    if "weight" in source.taken and "weight" not in shape.mapped and "height" in map(key, source.unused):
        raise ask(
            f"{source.name}: beside a height, {source.taken['weight']} may not be a sampling weight.",
            "input.columns.careers",
            f'weight = ""  # or "{source.taken["weight"]}"',
        )


def question_schooling(sources: Sequence[Source], shape: Shape) -> None:
    """Vendors deliver a table of education beside that of the jobs, and it has ids, dates and places too."""
    untitled = [source for source in sources if "title" not in (*source.taken, *shape.mapped)]
    for source in untitled if len(untitled) < len(sources) else ():
        if degree := next((name for name in source.unused if key(name).startswith("degree")), None):
            raise InputError(
                f"{source.name} has {degree} and no job title, so it may list education. Move it out of raw/careers "
                "or, if its rows are jobs, give it a column title."
            )


def _rival_id(source: Source, taken: pd.DataFrame, unused: pd.DataFrame) -> str | None:
    """`employee` may hold names, which strangers share, and an `id` that never repeats may only number the rows."""
    theirs = key(source.taken.get("person_id", "")) if "person_id" in taken else ""
    if theirs in ("person", "user", "employee"):
        names = [name for name in unused if key(name) == "id"]
    elif theirs == "id" and taken["person_id"].dropna().is_unique:
        names = [name for name in unused if _PEOPLE.fullmatch(key(name))]
    else:
        return None
    return next((name for name in names if unused[name].nunique() <= 0.9 * unused[name].count()), None)


def _rival_start(source: Source, taken: pd.DataFrame, unused: pd.DataFrame) -> str | None:
    """A history of changes or of snapshots repeats the date of hire on every row, and is dated by another column."""
    if "hire_date" in source.taken and source.taken.keys().isdisjoint(("start_date", "start_year")):
        names = [name for name in unused if re.search(f"date|since|from|start|{_PERIODS.pattern}", key(name))]
    elif {"person_id", "start_date"} <= set(taken) and not _varies(taken["start_date"], taken["person_id"]):
        names = [name for name in unused if _PERIODS.search(key(name)) or lookalikes("start_date", [name])]
        changes = any(_varies(taken[name], taken["person_id"]) for name in (*PLACES, "employer") if name in taken)
        names = [name for name in names if changes and _varies(unused[name], taken["person_id"])]
    else:
        return None
    return next((name for name in names if _holds_dates(unused[name])), None)


def _rival_end(source: Source, taken: pd.DataFrame, unused: pd.DataFrame) -> str | None:
    """A column of dates that is named like an end or, in any language, whose dates follow each job's start."""
    if not source.taken.keys().isdisjoint((*ENDS, "dates")):
        return None
    for name in lookalikes("end_date", unused):
        if unused[name].str[:30].str.contains(rf"{DATE_LIKE.pattern}|^[2-4]\d{{4}}$").any():
            return name
    starts = next((taken[name] for name in ("start_date", "start_year", "hire_date") if name in taken), None)
    for name in unused if starts is not None else ():
        if _holds_dates(unused[name]) and not _PERIODS.search(key(name)) and not lookalikes("start_date", [name]):
            lengths = (_months(unused[name]) - _months(starts)).dropna()
            if unused[name].nunique() > 1 and (lengths >= 0).mean() > 0.95 and (lengths > 0).mean() > 0.5:
                return name
    return None


def _is_home(taken: pd.DataFrame) -> bool:
    """A site lies in one city. A home stays with the person, and the staff of one site have several."""
    if not {"person_id", "location", "city"} <= set(taken):
        return False
    people, site, city = (taken[name] for name in ("person_id", "location", "city"))
    return _varies(site, people) and not _varies(city, people) and (city.groupby(site).nunique() > 1).mean() > 0.5


def _varies(cells: pd.Series, people: pd.Series) -> bool:
    return bool((cells.groupby(people).nunique() > 1).any())


def _holds_dates(cells: pd.Series) -> bool:
    if _BOOKKEEPING.search(key(str(cells.name))):
        return False
    return bool(cells.dropna().str[:30].str.contains(DATE_LIKE.pattern).mean() > 0.3)  # the rest may be "Present"


def _months(cells: pd.Series) -> pd.Series:
    month_first = cells.str.match(r"\d\d?[-/.](?:1[3-9]|[23]\d)[-/.]").any()
    settings = InputSettings(date_order="month-first" if month_first else "day-first")
    return parse_dates(cells, settings, "date")["month"].astype(float)
