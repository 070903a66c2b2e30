"""What is known about each pair at the end of a year.

Past years are first scaled to the last year's total, and counted in the panel's unit. So the features describe
shares, and a learner cannot tell years apart by their growth, of which it has only a dozen examples.
"""

from dataclasses import dataclass

import numpy as np

from talent_pipeline.forecast.models.pooled.neighbours import low_rank, nearby_origins
from talent_pipeline.forecast.models.pooled.total import levels
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.geography import distance_km

LOOKBACK = 10
SIZEABLE = 20  # units in and out. A region this busy has no empty year by chance.

# Rough forecasts of a pair, and the logit that each starts with in the mixture.
GUESSES = {
    "last": 2, "second": 0, "third": -1, "fast": 1, "slow": 0, "regional_fast": 1, "regional_slow": 0,
    "reverse_fast": -1, "reverse_last": -1, "low_rank": -2, "median": -1, "nothing": -2,
}  # fmt: skip


@dataclass(frozen=True)
class Features:
    columns: np.ndarray  # the pairs described, as in Panel.columns
    signals: np.ndarray  # (pairs, signals)
    guesses: np.ndarray  # (pairs, GUESSES)

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(self.columns[rows], self.signals[rows], self.guesses[rows])

    def guess(self, name: str) -> np.ndarray:
        return self.guesses[:, list(GUESSES).index(name)]

    @property
    def base(self) -> np.ndarray:
        """A positive forecast that needs no training: the last year for large pairs, averages for small ones."""
        trust = 0.8 * self.guess("fast") / (self.guess("fast") + 30)
        averages = (self.guess("fast") + self.guess("slow") + self.guess("regional_fast")) / 3
        return trust * self.guess("last") + (1 - trust) * averages + 0.02


def describe(panel: Panel) -> Features:
    """Features of the pairs with a flow in either direction in the last LOOKBACK years, whose regions still exist."""
    panel = panel.until(panel.years[-1], LOOKBACK)
    past, alive = mended(panel)
    origin, destination, back = panel.origin, panel.destination, panel.reverse
    lags = [past[min(lag, len(past) - 1)] for lag in range(4)]
    fast, slow = smooth(past, 0.5), smooth(past, 0.8)
    outflow, inflow = panel.outflow(slow), panel.inflow(slow)

    # Each past year, as it would be had its two regions had their latest totals.
    margins = [((panel.outflow(year) + 10)[origin] * (panel.inflow(year) + 10)[destination]) for year in past]
    regional = past * np.clip(margins[0] / np.array(margins), 0.4, 2.5, dtype=np.float32)
    guesses = {
        "last": lags[0],
        "second": lags[1],
        "third": lags[2],
        "fast": fast,
        "slow": slow,
        "regional_fast": smooth(regional, 0.6),
        "regional_slow": smooth(regional, 0.9),
        "reverse_fast": fast[back],
        "reverse_last": lags[0][back],
        "low_rank": np.minimum(low_rank(panel, slow), 5 * slow + 5),
        "median": np.median(past[:5], axis=0),
        "nothing": np.full(len(fast), 0.01),
    }
    both_ways = [
        *(ratio(year, fast) for year in (*lags[:3], slow)),
        *(
            ratio(new, old, 30)
            for new, old in (lags[:2], lags[1:3], (fast, slow), (lags[0], np.mean(lags[1:], axis=0)))
        ),
        np.maximum(ratio(lags[0], guesses["median"], 5) - 0.3, 0),  # a spike, which people return from
        smooth(past > 0, 0.8),
    ]
    shared_both_ways, shared = shared_growth(panel, lags, slow)
    both_ways += shared_both_ways
    signals = [
        *both_ways,
        *(signal[back] for signal in both_ways),
        *shared,
        *(ratio(other, fast) for other in (lags[3], fast[back], guesses["regional_fast"], guesses["regional_slow"])),
        np.log(fast + 0.1),
        np.log1p(fast / 30),
        lags[0] > 0,
        np.log(0.1 + smooth((past - slow) ** 2, 0.8) / (slow + 0.2 + 0.01 * slow**2)),  # volatility
        ratio(guesses["low_rank"], slow, 0.1),
        ratio(outflow[origin] * inflow[destination] / slow.sum(), slow, 0.1),  # gravity
        *(ratio(inflow, outflow, 10)[end] for end in (origin, destination)),
        np.log1p(outflow)[origin],
        np.log1p(inflow)[destination],
        slow / (outflow + 1)[origin],
        slow / (inflow + 1)[destination],
        log_distance(panel),
        *(pattern[end] for pattern in panel.patterns[-1].T for end in (origin, destination)),
    ]
    columns = (np.array(rows, np.float32).T[alive] for rows in (signals, [guesses[name] for name in GUESSES]))
    return Features(panel.columns[alive], *columns)


def mended(panel: Panel) -> tuple[np.ndarray, np.ndarray]:
    """The scaled years, newest first, and which pairs join regions that still exist.

    A sizeable region's empty years are not zeros. Those before it appeared take its next year's flows.
    If they run to the end, the region is gone. A spike that is over is cut down, or it would swell averages for years.
    """
    past = (panel.flows / (levels(panel)[:, None] * panel.unit))[::-1].astype(np.float32)
    gross = np.array([panel.outflow(year) + panel.inflow(year) for year in past])
    gone = (gross[0] == 0) & (gross[(gross > 0).argmax(axis=0), np.arange(panel.size)] >= SIZEABLE)
    for age in range(1, len(past)):
        absent = (gross[age] == 0) & (gross[age - 1] >= SIZEABLE)
        gross[age, absent] = gross[age - 1, absent]
        np.copyto(past[age], past[age - 1], where=absent[panel.origin] | absent[panel.destination])
    np.minimum(past, 3 * np.maximum(past[0], np.sort(past[:5], axis=0)[(len(past[:5]) - 1) // 2]) + 10, out=past)
    return past, ~(gone[panel.origin] | gone[panel.destination])


def shared_growth(panel: Panel, lags: list[np.ndarray], slow: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The growth of other pairs: those with the same origin, the same destination, or neighbouring ones.

    The first list is also of use for the opposite direction.
    """
    periods = np.stack([lags[0], lags[1], (lags[2] + lags[3]) / 2, slow], axis=1)
    periods /= np.sqrt(1 + slow / 10)[:, None]  # so that no single large pair speaks for its region
    periods *= periods[:, 0].sum() / periods.sum(axis=0)

    def changes(sums: np.ndarray, prior: float) -> list[np.ndarray]:
        logs = np.log(np.maximum(sums, 0) + prior)
        return [logs[:, new] - logs[:, old] for new, old in ((0, 1), (1, 2), (0, 3))]

    leaving = np.array([panel.outflow(period) for period in periods.T], np.float32).T[panel.origin] - periods
    arriving = np.array([panel.inflow(period) for period in periods.T], np.float32).T[panel.destination] - periods
    spread = nearby_origins(panel, slow)
    from_nearby, to_nearby = spread @ periods, (spread @ periods[panel.reverse])[panel.reverse]
    return (
        [*changes(leaving, 10), *changes(arriving, 10), *changes(spread @ to_nearby, 2.5)],
        [*changes(from_nearby, 2.5), *changes(to_nearby, 2.5), ratio(4 * from_nearby[:, 3], periods[:, 3])],
    )


def log_distance(panel: Panel) -> np.ndarray:
    """Centred, with zero where a coordinate is unknown."""
    logs = np.log1p(distance_km(*panel.coordinates[panel.origin].T, *panel.coordinates[panel.destination].T))
    known = ~np.isnan(logs)
    return np.where(known, logs - logs[known].sum() / max(known.sum(), 1), 0)


def smooth(past: np.ndarray, decay: float) -> np.ndarray:
    weights = decay ** np.arange(len(past), dtype=np.float32)
    return weights / weights.sum() @ past


def ratio(new: np.ndarray, old: np.ndarray, prior: float = 1) -> np.ndarray:
    """A log ratio, shrunk toward zero where the counts are small next to `prior`."""
    return np.log((new + prior) / (old + prior))
