"""Whether several files are the parts of one delivery, and not successive dumps or strangers with the same ids.

The people who are in two files tell. In parts, their jobs differ and follow one another. In successive dumps, their
jobs come again, some of them revised. Where ids collide, they lead two careers: at once, or many years apart.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from talent_pipeline.errors import InputError, ask
from talent_pipeline.reading.dates import parse_dates
from talent_pipeline.reading.scan import Loaded

SAMPLE_ROWS = 100_000
ENOUGH_PEOPLE = 30  # or a fifth of the smaller file's: among many parts, a few people are odd by chance
AT_ONCE = 0.6  # of the shorter career
APART_MONTHS = 96
NEARLY_ALL = 0.8


class Job(NamedTuple):
    """Months count from year 0. An open job ends with the latest date of all."""

    start: int
    end: int
    is_open: bool
    location: str
    employer: str


def refuse_mixed_ids(fetch: Callable[[str], pd.DataFrame], loaded: Loaded) -> None:
    """Raises InputError unless the files can be read as one table. `fetch` runs a query on the view `records`."""
    if loaded.settings.person_ids:
        return
    _refuse_stand_ins(fetch)
    spans = [
        (part.first + first, name)
        for part in loaded.parts
        for first, name in part.source.files or [(0, part.source.name)]
    ]
    if len(spans) < 2:
        return
    rows = fetch(
        "SELECT record, person_id, start_date, end_date, location, employer FROM records "
        f"WHERE hash(person_id) % {loaded.rows // SAMPLE_ROWS + 1} = 0 AND person_id IS NOT NULL"
    )
    rows["file"] = np.searchsorted([first for first, _ in spans], rows["record"], side="right") - 1
    _refuse_lost_zeros(rows, [name for _, name in spans])
    sizes = rows.groupby("file")["person_id"].nunique()
    shared = rows[rows.groupby("person_id")["file"].transform("nunique") > 1]
    for (one, other), people in _careers_by_pair(shared, rows, loaded).items():
        smaller = min(sizes[one], sizes[other])
        if len(people) >= max(2, min(ENOUGH_PEOPLE, smaller / 5)):
            _judge(spans[one][1], spans[other][1], people, "end_date" in loaded.columns, len(people) / smaller)


def _refuse_stand_ins(fetch: Callable[[str], pd.DataFrame]) -> None:
    """Systems write 0 or -1 for an unknown person, but also number people from 0."""
    busiest = "SELECT person_id, count(*) AS jobs FROM records WHERE person_id {} GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
    for person, jobs in fetch(busiest.format("IN ('0', '-1')")).query("jobs >= 10").itertuples(index=False):
        if jobs > 3 * fetch(busiest.format("NOT IN ('0', '-1')"))["jobs"].max():
            raise ask(
                f"The id {person} has {jobs:,} jobs, far more than any other, so it may stand for unknown people. "
                "Empty those cells or, if it is one person, say so.",
                "input",
                'person_ids = "shared"',
            )


def _refuse_lost_zeros(rows: pd.DataFrame, files: list[str]) -> None:
    """A spreadsheet turns the id 007 into 7, and the person's jobs in that file would be a stranger's."""
    ids = rows[["person_id", "file"]].drop_duplicates().astype({"person_id": "str"})
    padded = ids[ids["person_id"].str.fullmatch(r"0+[1-9]\d*")]
    plain = ids[~ids["file"].isin(padded["file"])]
    both = padded.assign(person_id=padded["person_id"].str.lstrip("0")).merge(plain, on="person_id")
    if len(both):
        raise ask(
            f"{files[both['file_x'][0]]} has ids like 007, and {files[both['file_y'][0]]} has the same without their "
            "zeros. If they are the same people, save the ids alike, as text. If not, say so.",
            "input",
            'person_ids = "per-file"  # or "shared", where 007 is not 7',
        )


def _careers_by_pair(
    shared: pd.DataFrame, rows: pd.DataFrame, loaded: Loaded
) -> dict[tuple[int, int], list[tuple[set[Job], set[Job]]]]:
    """Each person's jobs in one file and in the next file that has any."""
    pairs = defaultdict(list)
    if len(shared):
        months = {}
        for name, other in (("start_date", "end_date"), ("end_date", "start_date")):
            texts = rows[name].dropna().unique()
            try:
                dates = parse_dates(texts, loaded.settings, name, rows[other].dropna().unique())
            except InputError:  # the whole column may settle what this sample does not
                dates = parse_dates(texts, loaded.settings.model_copy(update={"date_order": "day-first"}), name)
            months[name] = shared[name].map(dates.set_index("text")["month"].astype(float)).astype(float)
        start, end = months.values()
        careers: dict[str, dict[int, set[Job]]] = defaultdict(lambda: defaultdict(set))
        latest = pd.concat([start, end]).max() + 12
        table = shared.assign(start=start, end=end.fillna(latest), is_open=end.isna()).dropna(subset="start")
        table = table.astype({"start": int, "end": int, "location": "str", "employer": "str"})
        for person, file, *job in table[["person_id", "file", *Job._fields]].fillna("").itertuples(index=False):
            careers[person][file].add(Job(*job))
        for files in careers.values():
            for first, second in pairwise(sorted(files)):
                pairs[first, second].append((files[first], files[second]))
    return pairs


def _judge(one: str, other: str, people: list[tuple[set[Job], set[Job]]], has_ends: bool, share: float) -> None:
    """`share` is how much of the smaller file these people are."""
    again = [(first, second) for first, second in people if _marks(first) & _marks(second)]
    if 2 * len(again) > len(people):
        if any(_is_revised(first, second) for first, second in again):
            raise ask(
                f"{one} and {other} look like two dumps of the same people: their jobs come twice, some revised. "
                "Put each dump in a folder of its own, such as raw/careers/dump=2024-06/, or remove the older one. "
                "If the files are rather meant to be read together, say so.",
                "input",
                'person_ids = "shared"',
            )
        return
    starts = [[job.start for person in people for job in person[side]] for side in (0, 1)]
    by_period = max(starts[0]) <= min(starts[1]) or max(starts[1]) <= min(starts[0])
    if has_ends:
        strangers = 2 * sum(_are_two_careers(*person) for person in people) > len(people)
    else:  # then all that tells is that a person's jobs have much in common within a file, and nothing across
        within = _alike(pair for person in people for jobs in person for pair in combinations(sorted(jobs)[:9], 2))
        across = _alike(pair for a, b in people for pair in product(sorted(a)[:9], sorted(b)[:9]))
        strangers = within > 0.5 and across < within / 4
        strangers |= share > NEARLY_ALL and _are_two_worlds(people)  # or else nearly all went from one to the other
    if strangers and not by_period:
        raise ask(
            f"{one} and {other} use the same ids for what look like different people: most of those ids have one "
            "career in each file.",
            "input",
            'person_ids = "per-file"  # or "per-folder", or "shared" if they are the same people',
        )


def _marks(jobs: set[Job]) -> set[tuple[int, str]]:
    """What stays the same in a revised job: its start, with its place or its employer."""
    return {(job.start, text) for job in jobs for text in (job.location, job.employer) if text}


def _is_revised(first: set[Job], second: set[Job]) -> bool:
    return bool(first - second and second - first)


def _alike(pairs: Iterable[tuple[Job, Job]]) -> float:
    """The share of the pairs that have the same place or the same employer."""
    same = [a.location == b.location != "" or a.employer == b.employer != "" for a, b in pairs]
    return sum(same) / max(len(same), 1)


def _are_two_worlds(people: list[tuple[set[Job], set[Job]]]) -> bool:
    """Whether the places, or failing those the employers, recur within each file and never across them."""
    one, other = ([job.location or job.employer for person in people for job in person[side]] for side in (0, 1))
    return set(one).isdisjoint(other) and all(2 * len(set(texts)) <= len(texts) for texts in (one, other))


def _are_two_careers(first: set[Job], second: set[Job]) -> bool:
    one, other = ({month for job in jobs for month in range(job.start, job.end)} for jobs in (first, second))
    gap = max(min(job.start for job in a) - max(job.end for job in b) for a, b in ((first, second), (second, first)))
    return gap > APART_MONTHS or len(one & other) > AT_ONCE * max(min(len(one), len(other)), 1)
