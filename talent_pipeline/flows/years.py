"""When the dump was made, and which of its years can be trusted."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from talent_pipeline.flows.settings import FlowsSettings

log = logging.getLogger(__name__)

STRAY_SHARE = 0.05  # of the dates that the three years before lead one to expect
STRAY_GAP_YEARS = 25
MOST_STRAYS = 0.1  # of all dates, unless the gap alone gives them away


@dataclass(frozen=True)
class DumpDate:
    """Months count from January of year 0.

    as_of: no later start is used. horizon: a job that ends later is still open.
    """

    as_of: int
    horizon: int

    def __str__(self) -> str:
        return month_name(self.as_of)

    @property
    def unfinished_from(self) -> int:
        """The first year that the dump does not cover to its end."""
        return (self.as_of + 1) // 12


def month_name(month: int) -> str:
    return f"{month // 12}-{month % 12 + 1:02}"


def dump_date(starts: pd.DataFrame, ends: pd.DataFrame, setting: str | None) -> DumpDate:
    """From the setting or else the data. The frames have `month`, `bare` (only a year) and `records`."""
    if setting:
        month = int(setting[:4]) * 12 + int(setting[5:7] or 12) - 1
        return DumpDate(month, month)
    as_of = latest(starts)
    return DumpDate(as_of, max(as_of, latest(pd.concat([starts, ends]))))


def latest(dates: pd.DataFrame) -> int:
    """The last month before the stray dates. December, if that year is only ever given bare."""
    counts = dates.groupby("month")["records"].sum()
    months, later = counts.index.to_numpy(int), np.append(counts.to_numpy()[::-1].cumsum()[::-1], 0)

    def between(first: int, last: int) -> int:
        return int(later[np.searchsorted(months, first)] - later[np.searchsorted(months, last + 1)])

    last = int(months[0])
    for month, remaining in zip(months[1:].tolist(), later[1:].tolist(), strict=False):
        monthly = np.median([between(last - back - 11, last - back) for back in (0, 12, 24)]) / 12
        thin = between(month, month + 11) < STRAY_SHARE * monthly * (month - last)
        far = month - last >= 12 * STRAY_GAP_YEARS
        if (thin and remaining <= MOST_STRAYS * later[0]) or (far and remaining <= later[0] / 3):
            break
        last = month
    last_year = dates[dates["month"].between(last - last % 12, last)]
    # A handful of month dates among bare years does not date the dump.
    bare = last_year.loc[last_year["bare"], "records"].sum() > (1 - STRAY_SHARE) * last_year["records"].sum()
    return last - last % 12 + 11 if bare else last


def judge_years(flows: pd.DataFrame, settings: FlowsSettings, unfinished_from: int | None = None) -> pd.DataFrame:
    """The rows of the `years` table."""
    moves = flows.groupby("year")["flow"].sum()
    if moves.empty:
        return pd.DataFrame(columns=["year", "moves", "status"])
    moves = moves.reindex(range(moves.index.min(), moves.index.max() + 1))
    if settings.last_complete_year is not None:
        first = settings.last_complete_year + 1
    else:
        first = first_provisional(moves, settings.provisional_below, unfinished_from or moves.index[-1] + 1)
    status = np.select([moves.isna(), moves.index >= first], ["missing", "provisional"], "complete")
    years = pd.DataFrame({"year": moves.index, "moves": moves.to_numpy(), "status": status})
    announce(years, overridden=settings.last_complete_year is not None)
    return years


def first_provisional(moves: pd.Series, share: float, unfinished_from: int) -> int:
    """Where the longest run of last years starts that all fall under `share` of the best of the three before it."""
    whole = moves.loc[: unfinished_from - 1].dropna()
    for year in whole.index[1:]:
        if whole.loc[year:].max() < share * moves.loc[year - 3 : year - 1].max():
            return int(year)
    return unfinished_from


def announce(years: pd.DataFrame, overridden: bool) -> None:
    def listed(status: str) -> str:
        found = years.loc[years["status"] == status, "year"]
        runs = found.groupby(found - np.arange(len(found))).agg(["min", "max"]).to_numpy().tolist()
        return ", ".join(
            str(first) if first == last else f"{first}{', ' if last == first + 1 else ' to '}{last}"
            for first, last in runs
        )

    if provisional := listed("provisional"):
        cause = "after `last_complete_year`" if overridden else "cut short or under-reported"
        log.warning(
            "Provisional years (%s): %s. They are left out of training, scores and rankings. "
            "To change that, set `last_complete_year` under [flows] in pipeline.toml.",
            cause,
            provisional,
        )
    if missing := listed("missing"):
        log.warning("Years without data: %s. They count as missing, not as zero.", missing)
