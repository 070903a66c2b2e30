"""Who was employed when, which row described them, and when they left. Time is counted in months up to `as_of`."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from talent_pipeline.attrition.data.dates import NO_DATE, dates_of, last_known_day
from talent_pipeline.attrition.data.outcome import has_gone
from talent_pipeline.errors import InputError
from talent_pipeline.tabular.roster import Roster

log = logging.getLogger(__name__)

NOW = 600  # the month of `as_of`
NEVER = 10_000
_LOOK_BACK = (60, 120)  # months of history to learn from: the first, or up to the second for enough leavers
_ENOUGH_LEAVERS = 300
_STALE = np.timedelta64(92, "D")


@dataclass(frozen=True)
class Timeline:
    """One entry for each row up to `as_of`, by person and then in time. Nothing after month `now` is looked at."""

    days: np.ndarray  # the day on which each month ends
    snapshots: np.ndarray | None  # the months in which the whole staff was listed; None if that is known for any month
    resolution: int  # how many months apart exits can be told
    row: np.ndarray  # in the roster
    person: np.ndarray
    start: np.ndarray  # from this month the row describes the person
    until: np.ndarray  # and in this month it no longer does
    leaves: np.ndarray  # the month of their next exit, or NEVER
    recorded: np.ndarray  # the month in which the table first showed that exit, or NEVER
    last_listed: np.ndarray  # the last snapshot before one that lacks the person, or NEVER
    now: int = NOW

    @cached_property
    def lost(self) -> np.ndarray:
        """The last month in which they were listed, if they vanished without an exit; else NEVER."""
        return np.where(self.recorded <= self.now, NEVER, self.last_listed)

    def as_known_in(self, month: int) -> "Timeline":
        return replace(self, now=month, leaves=np.where(self.recorded <= month, self.leaves, NEVER))

    def employed(self, month: int) -> np.ndarray:
        return np.flatnonzero((self.start <= month) & (month < self.until))

    def outcomes(self, at: np.ndarray, begin: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """Those of the entries who are still there after `begin` and whose fate by `end` is known, and who left."""
        at = at[(self.leaves[at] > begin) & (self.lost[at] >= end)]
        return at, self.leaves[at] <= end

    def first(self, horizon: int) -> int:
        """Where the usable history begins. A roster may list hires of years from which it lists no leavers."""
        exits = np.sort(
            self.leaves[(self.leaves <= self.now) & (self.leaves == self.until) & (self.start < self.until)]
        )
        enough = self.now - exits[-_ENOUGH_LEAVERS] if len(exits) >= _ENOUGH_LEAVERS else NEVER
        earliest = self.now - max(int(np.clip(enough, *_LOOK_BACK)), 3 * horizon)
        if self.snapshots is not None:
            return int(self.snapshots[self.snapshots >= earliest].min(initial=self.now))
        if not len(exits):
            return self.now
        # Nor do a few stray exits make a history. It begins where they reach a quarter of their recent pace.
        pace = np.histogram(exits, self.now + 0.5 - np.array([24, 12, 0]))[0].min() / 12
        begin = max(int(np.argmax(pace / 4 * exits - np.arange(len(exits)))), (len(exits) - 1) // 50)
        return max(earliest, int(exits[begin]) - 1)

    def cutoff(self, month: int) -> int:
        """The latest month up to this one in which the staff is known; -1 if there is none."""
        return month if self.snapshots is None else int(self.snapshots[self.snapshots <= month].max(initial=-1))

    def leavers(self, begin: int, end: int) -> int:
        return len(np.unique(self.person[(self.start < self.until) & (begin < self.leaves) & (self.leaves <= end)]))

    def without(self, entries: np.ndarray) -> "Timeline":
        """As if the entries in this mask had never been employed."""
        return replace(self, until=np.where(entries, self.start, self.until))


def has_snapshots(roster: Roster) -> bool:
    return roster.period is not None and roster.period.dtype.kind == "M" and bool(roster.having("id"))


def read_timeline(
    roster: Roster, y: np.ndarray, as_of: np.datetime64 | None, covered: int, some_exits: bool
) -> Timeline:
    """`y` is 1 where a label says left, 0 for stayed, else -1. `covered` is from `dates.months_covered`.

    With `some_exits`, only the exits of people who are labelled as left count as leaving.
    """
    panel, hired, exits = has_snapshots(roster), dates_of(roster, "hire date"), dates_of(roster, "exit date")
    seen = np.asarray(roster.period) if panel else hired
    if panel and covered:
        seen = (seen.astype("datetime64[M]") + covered).astype("datetime64[D]") - 1
    person = pd.factorize(roster.people["employee_id"], sort=True)[0]
    counts = np.isin(person, person[y == 1]) | (not some_exits)
    y = np.where(has_gone(roster, y), 1, y)
    row = np.lexsort(((y == 1) | ~np.isnat(exits), seen, person))
    person, seen, hired, exits, counts, y = (values[row] for values in (person, seen, hired, exits, counts, y))
    exits = _own_exits(person, seen, hired, exits, y, panel, some_exits)

    listed = _snapshot_days(person, seen, exits) if panel else None
    if listed is not None:
        listed = listed if as_of is None else listed[listed <= as_of]
        if not len(listed):
            raise InputError(f"The attrition table lists nobody as employed by {as_of or 'its last snapshot'}.")
        as_of = listed[-1]
    days = _month_ends(last_known_day(seen, exits) if as_of is None else as_of, listed)
    known = ~(seen > days[NOW])
    row, person, seen, exits, counts, y = (values[known] for values in (row, person, seen, exits, counts, y))
    start = np.where(np.isnat(seen), NOW, np.searchsorted(days, seen))
    exit = np.where(exits <= days[NOW], np.searchsorted(days, exits), NEVER)
    unplaced = (y == 1) & np.isnat(exits) & (not panel)

    following = np.where(_is_last(person), NEVER, np.roll(start, -1))
    snapshots = None if listed is None else np.searchsorted(days, listed)
    due = np.full(len(row), NEVER)  # the next snapshot, in which the person should be listed again
    if snapshots is not None:
        due = np.r_[snapshots, NEVER][np.searchsorted(snapshots, start, side="right")]
        weekly = pd.Series((following == start) & (np.roll(seen, -1) > seen)).groupby(start).transform("mean") > 0.3
        due = np.where(weekly & (seen < days[start]) & np.isin(start, snapshots), start, due)
    # Where only vanishing tells who left, someone who comes back has stayed.
    ends_spell = _is_last(person) | ((following > due) & bool(roster.having("label") or roster.having("exit date")))
    spell = np.cumsum(ends_spell) - ends_spell
    vanishes, last_listed = due[ends_spell][spell], start[ends_spell][spell]
    if snapshots is not None and len(snapshots) > 1 and not some_exits:
        unmarked = np.where(_is_last(person) & (exit > vanishes), vanishes, NEVER)
        exit = np.where(_left_by_vanishing(unmarked, exit[_is_last(person)], start, snapshots, days), vanishes, exit)
    own = pd.DataFrame({"exit": exit, "recorded": np.maximum(exit, start)})[exit < NEVER].reindex(range(len(exit)))
    later, recorded = own.groupby(person).bfill().fillna(NEVER).to_numpy(np.intp, copy=True).T
    # A later row's exit cannot reach back to a month in which this row showed the person as employed.
    exit = np.where(exit < NEVER, exit, np.maximum(later, start + 1))
    recorded[exit > vanishes], exit[exit > vanishes] = NEVER, NEVER
    last_listed = np.where(vanishes < NEVER, last_listed, NEVER)
    until = np.where(unplaced, start, np.minimum.reduce([following, exit, due]))
    if ((last_listed < NEVER) & (exit == NEVER))[ends_spell].sum() > ends_spell.sum() / 100:
        log.warning("Some people vanish from the snapshots without an exit. They count as neither current nor leavers.")

    resolution = 1
    if snapshots is not None and len(snapshots) > 1:
        resolution = 1 if roster.having("exit date") else int(np.gcd.reduce(np.diff(snapshots)))
        # An exit without a date fell anywhere since the snapshot before. Where gaps differ, its month is drawn.
        gap = pd.Series(np.diff(snapshots) // resolution, snapshots[1:]).reindex(exit, fill_value=1).to_numpy()
        draw = pd.util.hash_pandas_object(roster.people["employee_id"], index=False).to_numpy()[row] >> 1
        undated = ~np.isin(person, person[~np.isnat(exits)])
        exit = exit - undated * resolution * (draw.astype(np.int64) % gap)
        until = np.minimum(until, exit)
    leaves = np.where(counts, exit, NEVER)
    return Timeline(days, snapshots, resolution, row, person, start, until, leaves, recorded, last_listed)


def _left_by_vanishing(
    vanishes: np.ndarray, exits: np.ndarray, start: np.ndarray, snapshots: np.ndarray, days: np.ndarray
) -> np.ndarray:
    """Nobody did, unless that is the usual way out. Nor does one mass vanishing count, as when a unit is sold."""
    vanished, recorded = (np.histogram(months, snapshots + 0.5)[0] for months in (vanishes, exits))
    if (vanished > recorded).sum() <= (vanished < recorded).sum():
        return np.zeros(len(start), bool)
    share = vanished / np.histogram(start, snapshots - 0.5)[0]
    rate = share / np.diff(snapshots)
    mass = (share > 0.2) & (rate > 5 * np.sort(rate)[-2]) if len(rate) > 2 else np.zeros(len(rate), bool)
    for month in snapshots[1:][mass & (share > 0.5)]:
        raise InputError(
            f"Most of the staff vanish for good in the snapshot of {days[month]}. If it is incomplete, replace it. "
            "If the ids changed, write them alike throughout, or remove the snapshots before it."
        )
    return (vanishes < NEVER) & ~np.isin(vanishes, snapshots[1:][mass])


def _is_last(person: np.ndarray) -> np.ndarray:
    return np.diff(person, append=-1) != 0


def _own_exits(
    person: np.ndarray,
    seen: np.ndarray,
    hired: np.ndarray,
    exits: np.ndarray,
    y: np.ndarray,
    panel: bool,
    some_exits: bool,
) -> np.ndarray:
    """The exit that each row itself records, by its date or, in a snapshot, by its label."""
    last = _is_last(person)
    rehired = (exits < hired) | ((y == 0) & (not some_exits) & ((exits < seen - _STALE) | (not panel)))
    exits = np.where(rehired, NO_DATE, exits)
    if not panel:  # one job that ends as the next begins is a transfer
        return np.where(~last & (np.roll(hired, -1) > hired) & (np.roll(hired, -1) <= exits + 31), NO_DATE, exits)
    # Where nobody's label ever turns, it was copied to all of a leaver's rows.
    turns = (~last & (y == 0) & (np.roll(y, -1) == 1)).any()
    return np.where((y == 1) & np.isnat(exits) & (turns | last), seen, exits)


def _snapshot_days(person: np.ndarray, seen: np.ndarray, exits: np.ndarray) -> np.ndarray | None:
    """The last day in each month on which the staff was listed. None where people's rows come at their own times."""
    month, present = seen.astype("datetime64[M]"), ~(exits <= seen)
    listed = pd.Series(seen[present]).groupby(month[present]).agg(["max", "size"])
    listed = listed[listed["size"] >= listed["size"].median() / 10]  # not a few stray rows
    gaps = np.diff(np.searchsorted(listed.index.to_numpy("datetime64[M]"), month))[~_is_last(person)[:-1]]
    return listed["max"].to_numpy("datetime64[D]") if (gaps > 1).sum() <= 0.2 * len(gaps) else None


def _month_ends(as_of: np.datetime64, listed: np.ndarray | None) -> np.ndarray:
    """The same day of each month up to `as_of`, or that month's snapshot."""
    months = as_of.astype("datetime64[M]") + np.arange(-NOW, 1)
    firsts, lasts = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]") - 1
    days = lasts if as_of == lasts[NOW] else np.minimum(firsts + (as_of - firsts[NOW]), lasts)
    if listed is not None:
        days[np.searchsorted(months, listed.astype("datetime64[M]"))] = listed
    return days
