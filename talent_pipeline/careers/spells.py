"""Overlapping jobs to spells: the unbroken times for which one job was the main one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from talent_pipeline.careers.rules import MAX_OVERLAPS, NEVER, Rules
from talent_pipeline.careers.runs import (
    SPAN,
    Columns,
    closes,
    following,
    in_company,
    latest,
    opens,
    running_max,
    soonest,
)


@dataclass(frozen=True)
class Jobs(Columns):
    """`row` points into the batch. A date is the range of months that it may mean: twelve for a bare year, else one."""

    row: np.ndarray
    person: np.ndarray
    start_min: np.ndarray
    start_max: np.ndarray
    end_min: np.ndarray
    end_max: np.ndarray

    def in_order(self) -> "Jobs":
        """By person, start, end and then as given. All that follows relies on this order."""
        return self[
            np.argsort((self.person.astype(np.int64) * SPAN + self.start_min) * SPAN + self.end_max, stable=True)
        ]


@dataclass(frozen=True)
class Spells(Columns):
    """In each person's order. `dated` is the start, as 201903, or 201900 for a bare year."""

    row: np.ndarray
    person: np.ndarray
    dated: np.ndarray
    first_month: np.ndarray
    last_month: np.ndarray


class Crowded(Exception):
    """Finding returns is quadratic in one person's jobs. The argument is the row of a person who is past the limit."""


def duplicates(jobs: Jobs, *alike: np.ndarray) -> np.ndarray:
    """Whether each job repeats an earlier one's dates, and its values in the batch's columns `alike`."""
    tied = in_company(jobs.person, jobs.start_min, jobs.end_max)
    some, repeats = jobs[tied], np.zeros(len(jobs.row), bool)
    keys = [some.person, some.start_min, some.start_max, some.end_min, some.end_max, *(key[some.row] for key in alike)]
    repeats[tied] = pd.DataFrame(np.column_stack(keys)).duplicated()
    return repeats


def beside_full_time(jobs: Jobs, is_secondary: np.ndarray, rules: Rules) -> np.ndarray:
    """Whether each job is a secondary one that starts while a full-time job runs."""
    full_time, together = ~is_secondary, soonest(closes(jobs.person, jobs.start_min))
    until_min, until_max = (
        running_max(np.where(full_time & (end < NEVER), end, 0), jobs.person)[together]
        for end in (jobs.end_min, jobs.end_max)
    )
    main = latest(full_time & rules.is_long(jobs.start_min, jobs.end_max))[together]  # it closes earlier open jobs
    in_open_job = (main >= 0) & (jobs.person[main] == jobs.person) & (jobs.end_max[main] == NEVER)
    return is_secondary & (in_open_job | (until_min > jobs.start_max) | (until_max >= jobs.end_max))


def find_spells(jobs: Jobs, rules: Rules) -> Spells:
    """The main job is the latest-started one that still runs. A short job does not cut short the one before it."""
    jobs, rank = ranked(jobs)
    is_long, is_last = rules.is_long(jobs.start_min, jobs.end_max), closes(jobs.person)
    leaves = np.where(jobs.start_min < jobs.start_max, jobs.start_max, jobs.start_min - 1)  # to the job before
    cutoff = np.where(is_last, NEVER, following(leaves))[soonest(is_last | following(is_long))]

    job, after, ended_min, ended_max = resumptions(jobs, rank, is_long, rules)
    position, at = np.arange(len(rank)), after + 1
    job, after = np.insert(position, at, job), np.insert(position, at, after)
    end, cutoff = jobs.end_max[job], cutoff[after]
    return Spells(
        jobs.row[job],
        jobs.person[job],
        dated=np.insert(date_of(jobs.start_min, jobs.start_max), at, date_of(ended_min, ended_max)),
        first_month=np.insert(jobs.start_min, at, ended_min + 1),
        last_month=np.where(end <= cutoff + 1, end, cutoff),
    )


def date_of(month_min: np.ndarray, month_max: np.ndarray) -> np.ndarray:
    year = month_max // 12
    return year * 100 + (month_min == month_max) * (month_max - year * 12 + 1)


def ranked(jobs: Jobs) -> tuple[Jobs, np.ndarray]:
    """The jobs by the month that they rank as, and that month. A bare year goes after its jobs that end before it."""
    year = jobs.start_min // 12
    tied = in_company(jobs.person, year)
    group = opens(jobs.person[tied], year[tied]).cumsum()
    by_end = tied[np.lexsort((jobs.row[tied], jobs.end_max[tied], group))]
    start, rank, order = jobs.start_min[by_end], jobs.start_min.copy(), np.arange(len(year))
    rank[by_end] = np.where(start < jobs.start_max[by_end], running_max(start, group), start)
    order[tied] = by_end[np.argsort(group * SPAN + rank[by_end], stable=True)]
    return jobs[order], rank[order]


def resumptions(jobs: Jobs, rank: np.ndarray, is_long: np.ndarray, rules: Rules) -> tuple[np.ndarray, ...]:
    """A job resumes wherever all the jobs that started after it have ended, and it has not.

    Returns, in order: that job, the last job to start before it resumes, and the range in which the others ended.
    """
    is_last, next_end = closes(jobs.person), following(jobs.end_max)
    next_start = np.where(is_last, NEVER, following(rank))
    outlasts = jobs.end_min > np.where(next_end == NEVER, next_start, next_end)
    outer = np.flatnonzero(~is_last & np.where(jobs.end_max == NEVER, ~following(is_long), outlasts))
    if (counts := np.bincount(jobs.person[outer], minlength=1)).max() > MAX_OVERLAPS:
        raise Crowded(jobs.row[jobs.person == counts.argmax()].min())

    # Each such job is paired with every later one that starts before it ends.
    floor = jobs.person.astype(np.int64) * SPAN
    sizes = (np.searchsorted(floor + rank, floor[outer] + jobs.end_max[outer], "right") - outer - 1) * rules.returns
    job = np.repeat(outer, sizes)
    step = np.arange(len(job)) - np.repeat(sizes.cumsum() - sizes, sizes)
    later = job + 1 + step
    is_open = jobs.end_max[later] == NEVER
    ended_min, ended_max = (running_max(np.where(is_open, 0, end[later]), job) for end in (jobs.end_min, jobs.end_max))
    rival = latest(is_long[later])
    has_rival = (rival >= 0) & (job[rival] == job)  # a long job closes an open one, and an open one never ends
    resumes = ~(has_rival & (is_open[rival] | (jobs.end_max[job] == NEVER))) & (ended_max > 0)
    resumes &= ended_max < np.minimum(np.minimum(jobs.end_min[job], next_start[later] - 1), rules.horizon)
    kept = np.flatnonzero(resumes)
    kept = kept[np.lexsort((ended_max[kept], later[kept]))]
    return job[kept], later[kept], ended_min[kept], ended_max[kept]
