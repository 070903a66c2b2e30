"""One backtest for every model: fit, predict each later snapshot from its past, and score over all pairs."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from talent_pipeline.links import pairs
from talent_pipeline.links.calibration import Calibration, bands
from talent_pipeline.links.models.boosted import Boosted
from talent_pipeline.links.models.recurrent import Recurrent
from talent_pipeline.links.scores import MIN_LINKS, Pool, Tally
from talent_pipeline.links.snapshots import LinkModel, Snapshots
from talent_pipeline.modelling.trials import Trial, attempt

TOO_FEW = f"not scored: the test period has fewer than {MIN_LINKS} links"


class Split(NamedTuple):
    """Models are chosen on `selection` and scored on `test`, leaving out pairs linked in the last `quiet` snapshots."""

    snapshots: Snapshots
    selection: range
    test: range
    quiet: int = 0

    @classmethod
    def of(cls, snapshots: Snapshots) -> "Split":
        """The last quarter of the snapshots is the test, and the last quarter of the links before it the selection.

        Counting links keeps the selection from falling into a night or a holiday. The test starts earlier where that
        quarter holds under a twentieth of the links, as when a few stragglers stretch the time axis.
        """

        def snapshot_of(link: float) -> int:
            return max(int(np.searchsorted(snapshots.offsets, link, "right")) - 1, 1)

        test = min(max(len(snapshots) * 3 // 4, 1), snapshot_of(0.95 * len(snapshots.pair)))
        selection = min(snapshot_of(0.75 * snapshots.offsets[test]), test)
        return cls(snapshots, range(selection, test), range(test, len(snapshots)))

    def excluded(self, t: int) -> np.ndarray:
        return self.snapshots.linked(t - self.quiet, t)

    def tally(self, model: LinkModel, t: int) -> tuple[Tally, Tally]:
        """How the model does in snapshot `t` on the pairs linked before, and on those never seen."""
        history, excluded, links = self.snapshots.before(t), self.excluded(t), self.snapshots.linked(t, t + 1)
        keys, scores = model.predict(history, 0)
        links = links[~pairs.member(links, excluded)]
        linked, seen = pairs.member(keys, links), pairs.member(keys, history.pairs)
        again = seen & ~pairs.member(keys, excluded)
        repeats = int(pairs.member(links, history.pairs).sum())
        unseen = pairs.count(self.snapshots.nodes, history.directed) - len(history.pairs)
        return (
            Tally.of(scores[again], linked[again], repeats, len(history.pairs) - len(excluded)),
            Tally.of(scores[~seen], linked[~seen], len(links) - repeats, unseen),
        )

    def backtest(self, model: LinkModel) -> "Backtest":
        """Fits the model on all before the selection period and runs it there, then does the same for the test."""
        periods = []
        for period in (self.selection, self.test):
            if period:
                model.fit(self.snapshots.before(period.start))
            periods.append([self.tally(model, t) for t in period])
        selection, test = (Pool([tally for both in period for tally in both]) for period in periods)
        new = Pool([unseen for _, unseen in periods[1]])
        scores = {
            **test.scores(MIN_LINKS),
            "average_precision_new": new.scores(MIN_LINKS)["average_precision"],
            "selection_average_precision": selection.scores(MIN_LINKS)["average_precision"],
            "links": len(test.links),
            "new_links": len(new.links),
            **({"epochs": model.epochs, "converged": model.converged} if isinstance(model, Recurrent) else {}),
            **({"status": TOO_FEW} if len(test.links) < MIN_LINKS else {}),
        }
        by_snapshot = [
            {"model": model.name, "snapshot": t, "links": len(Pool(both).links), **Pool(both).scores()}
            for t, both in zip(self.test, periods[1], strict=True)
            if len(test.links) >= MIN_LINKS
        ]
        before, after = Calibration(), Calibration()
        if not isinstance(model, Boosted):  # whose scores are probabilities already
            before, after = Calibration.fit(selection), Calibration.fit(Pool([*selection.tallies, *test.tallies]))
        return Backtest(model, scores, by_snapshot, bands(test, before) if by_snapshot else pd.DataFrame(), after)

    def trial(self, model: LinkModel) -> "Trial[Backtest]":
        return attempt(model.name, partial(self.backtest, model))


@dataclass(frozen=True)
class Backtest:
    """`calibration` is fitted on all held-out snapshots, for the one that follows them."""

    model: LinkModel
    scores: dict[str, Any]
    by_snapshot: list[dict[str, Any]]
    reliability: pd.DataFrame
    calibration: Calibration


def score_row(name: str, trial: Trial[Backtest]) -> dict[str, Any]:
    return {"model": name, "status": trial.status, **(trial.result.scores if trial.result else {})}
