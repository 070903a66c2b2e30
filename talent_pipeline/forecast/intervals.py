"""Medians and 80% intervals, from the errors that the same model made in earlier years."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from talent_pipeline.forecast.backtest import Backtest, Plan
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.forecast.scores import score

LEVELS = np.array([0.1, 0.5, 0.9])
MEASURES = ("inflow", "outflow", "net_flow")
GROUP = 80  # the fewest errors behind one set of quantiles
RELATIVE_ERROR = 0.1
UNTESTED_RELATIVE_ERROR = 0.2
COVERAGE_FLOOR = 5


def measures(panel: Panel, flows: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For pairs and for each region measure: its value, and the size that its error grows with."""
    inflow, outflow = panel.inflow(flows), panel.outflow(flows)
    return {
        "pair": (flows, flows),
        "inflow": (inflow, inflow),
        "outflow": (outflow, outflow),
        "net_flow": (inflow - outflow, inflow + outflow),
    }


def usual_error(size: np.ndarray, unit: float, relative: float = RELATIVE_ERROR) -> np.ndarray:
    """Counting noise, plus an error in proportion to size."""
    return np.sqrt(unit * size + (relative * size) ** 2)


@dataclass(frozen=True)
class Intervals:
    """For each measure, one row per group of similar sizes: log size, share of zeros, and error quantiles."""

    groups: dict[str, np.ndarray]

    @classmethod
    def before(cls, panel: Panel, plan: Plan, tested: Backtest, year: int, steps: int) -> "Intervals":
        """From the errors before `year` at `steps` years ahead, or else at the longest horizon that has any."""
        rows = [panel.years.index(earlier) for earlier in plan.before(year)]
        for ahead in range(steps, 0, -1):
            made = {row: tested.forecasts.get(panel.years[row - ahead + 1]) for row in rows if row >= ahead}
            if past := [(means[ahead - 1], panel.flows[row]) for row, means in made.items() if means is not None]:
                break
        return cls.learn(panel, panel.until(year - 1, 1).unit, past, np.sqrt(steps / ahead))

    @classmethod
    def learn(cls, panel: Panel, unit: float, past: list[tuple[np.ndarray, np.ndarray]], stretch: float) -> "Intervals":
        """From earlier (forecast, actual) years. `stretch` widens errors that were made at a shorter horizon.

        A few years in which the total ran above its forecast say little about the next. So each year counts
        twice: as it was, and with the total's error reversed. Net flows' errors count with both signs.
        """
        samples: dict[str, list[np.ndarray]] = {name: [np.empty((3, 0))] for name in ("pair", *MEASURES)}
        for forecast, actual in past:
            found = actual[forecast > 0].sum()
            surprise = np.clip(found / forecast.sum(), 2 / 3, 3 / 2) if found else 1
            expected = measures(panel, forecast)
            for sign, outcome in ((1, actual), (-1, actual / surprise**2)):
                for name, (value, _) in measures(panel, outcome).items():
                    kept = expected[name][1] > 0
                    mean, size, value = expected[name][0][kept], expected[name][1][kept], value[kept]
                    error = stretch * (value - mean) / usual_error(size, unit) * (sign if name == "net_flow" else 1)
                    samples[name].append(np.array([np.log(size / unit), value == 0, error]))
        return cls({name: group_errors(np.hstack(parts)) for name, parts in samples.items()})

    def bounds(self, name: str, mean: np.ndarray, size: np.ndarray, unit: float, whole: bool) -> np.ndarray:
        """The lower end, the median and the upper end, (3, len(mean)). `whole` rounds them to counts."""
        groups, positive = self.groups[name], np.maximum(size, 1e-9 * unit)
        if len(groups):
            zeros, *errors = (np.interp(np.log(positive / unit), groups[:, 0], column) for column in groups.T[1:])
            bounds = mean + np.array(errors) * usual_error(size, unit)
            bounds[(zeros >= LEVELS[:, None]) & (name != "net_flow") & (np.log(positive / unit) < groups[-1, 0])] = 0
        else:  # too few past errors: a gamma distribution, made symmetric for net flows
            shape = (positive / usual_error(positive, unit, UNTESTED_RELATIVE_ERROR)) ** 2
            errors_ = gammaincinv(shape, LEVELS[:, None]) * size / shape - size
            bounds = mean + ((errors_ - errors_[::-1]) / 2 if name == "net_flow" else errors_)
        bounds[0] = np.minimum(bounds[0], mean)
        bounds[2] = np.where(mean >= 2 * unit, np.maximum(bounds[2], mean), bounds[2])
        if name != "net_flow":
            bounds = np.maximum(bounds, 0)
        return np.sort(np.round(bounds) + 0.0 if whole else bounds, axis=0)


def group_errors(samples: np.ndarray) -> np.ndarray:
    """Cuts the samples by size, from the largest down, into groups that span a factor of 1.4 or hold 2 * GROUP."""
    samples = samples[:, np.argsort(samples[0], kind="stable")]
    rows, stop = [], samples.shape[1]
    while stop >= GROUP / 2:
        start = min(stop - 2 * GROUP, int(np.searchsorted(samples[0], samples[0, stop - 1] - np.log(1.4))))
        start = int(np.searchsorted(samples[0], samples[0, start])) if start >= GROUP else 0  # keeps ties together
        size, zero, error = samples[:, start:stop]
        rows.append([size.mean(), zero.mean(), *np.quantile(error, LEVELS)])
        stop = start
    return np.array(rows[::-1]).reshape(-1, 2 + len(LEVELS))


def interval_scores(panel: Panel, plan: Plan, tested: Backtest, year: int) -> dict[str, object]:
    if year not in tested.forecasts:
        return {}
    last, mean, actual = panel.until(year - 1, 1), tested.forecasts[year][0], panel.flows[panel.years.index(year)]
    intervals = Intervals.before(panel, plan, tested, year, 1)
    lower, median, upper = intervals.bounds("pair", mean, mean, last.unit, last.whole)
    inside = ((lower <= actual) & (actual <= upper))[mean >= COVERAGE_FLOOR]
    return {
        "median_mae": score(panel, year, median)["mae"],
        "coverage": float(inside.mean()) if len(inside) else None,
        "coverage_pairs": len(inside),
    }
