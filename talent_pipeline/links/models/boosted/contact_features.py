"""What the past says about a pair of people: their own contacts, each one's activity, shared partners and rhythm."""

import numpy as np
from scipy import sparse

from talent_pipeline.links import pairs
from talent_pipeline.links.models.closure import Closure
from talent_pipeline.links.snapshots import Snapshots

HALF_LIVES = (0.01, 1, 4, 16, 128)  # in snapshots; the first is the last snapshot alone
PERIODS = {"day": 86_400, "week": 604_800}
KERNELS = ("last", "1", "4", "16", "128", *PERIODS)
NEVER = 1e5  # the age, in snapshots, of what has not happened


def rhythm(history: Snapshots, period: float, back: int = 0) -> np.ndarray:
    """Weights on the snapshots that lie whole periods before the next one (moved `back` snapshots), or zeros."""
    lag = (np.arange(len(history), 0, -1) - back) * history.seconds
    cycles = np.round(lag / period)
    spread = max(history.seconds / 4, period / 72 if period <= 86_400 else 1800)
    distance = np.abs(lag - cycles * period) / spread
    weights = np.where((cycles >= 1) & (distance < 3), np.exp(-(distance.clip(max=3) ** 2) / 2), 0)
    weights *= 0.9 ** cycles.clip(0, 200)
    return weights / max(weights.sum(), 1e-20)


class ContactFeatures:
    """Features for the snapshot after `history`. None grows with the length of the history, except ages."""

    def __init__(self, history: Snapshots) -> None:
        self.history = history
        now, nodes = len(history), history.nodes
        kernels = np.column_stack([history.decay(*HALF_LIVES), *(rhythm(history, p) for p in PERIODS.values())])
        self.presence = history.sums(kernels)
        self.volume = history.sums(kernels[:, [0, 2, 4]], history.weight)
        latest = history.span(now - 1, now)
        self.closing = np.zeros(len(history.pairs), np.float32)
        self.closing[history.pair[latest]] = history.closing[latest]

        age = (now - history.snapshot).astype(np.float32)
        self.idle, self.known = np.full_like(self.closing, NEVER), np.zeros_like(self.closing)
        np.minimum.at(self.idle, history.pair, age - history.last)
        np.maximum.at(self.known, history.pair, age - history.first)

        ends = np.column_stack(history.ends).ravel()
        incidence = sparse.csc_array(
            (np.ones(len(ends), np.float32), ends, np.arange(0, len(ends) + 1, 2)), (nodes, len(history.pairs))
        )
        fresh = 1 / (1 + self.known / 4) ** 2
        self.activity = incidence @ self.presence
        self.node = incidence @ np.column_stack([self.closing, fresh, self.volume[:, 1], np.ones_like(fresh)])
        self.node_idle, self.node_known = np.full(nodes, NEVER, np.float32), np.zeros(nodes, np.float32)
        for end in history.ends:
            np.minimum.at(self.node_idle, end, self.idle)
            np.maximum.at(self.node_known, end, self.known)

        self.closures = {
            "now": Closure(history, np.exp(-self.idle.clip(max=50) * 1.5), 0.02),
            "recent": Closure(history, np.sqrt(self.presence[:, 2]), 0.05),
            "ever": Closure(history, np.sqrt(self.presence[:, 4]), 0),
        }
        links = np.diff(history.offsets)
        level = links @ kernels
        usual = level[4] + 1
        self.overall = {"all_last": level[0] / usual, "all_trend": (level[0] + 1) / (level[2] + 1)}
        self.overall["all_closing"] = (self.closing.sum() + 0.15) / (self.volume[:, 0].sum() + 1)
        for column, (name, period) in enumerate(PERIODS.items(), len(HALF_LIVES)):
            cycled = kernels[:, column].any()
            earlier = links @ rhythm(history, period, back=1)
            self.overall[f"all_{name}"] = level[column] / usual if cycled else 1.0
            self.overall[f"all_{name}_rise"] = (level[column] + 0.1 * usual) / (earlier + 0.1 * usual)
            if not cycled:
                self.presence[:, column], self.activity[:, column] = self.presence[:, 4], self.activity[:, 4]

    def candidates(self, least: int = 0) -> np.ndarray:
        """The pairs worth scoring: past partners, partners of partners, and all pairs of the most active nodes."""
        history = self.history
        usual = len(history.pair) // len(history)
        limit = max(least, 3_000, min(20 * usual, 10_000), 2 * usual)
        active = pairs.largest(self.activity[:, 1:].sum(axis=1), int(np.sqrt(limit * (2 - history.directed))) + 2)
        met = history.pairs[pairs.largest(self.presence[:, 2:].sum(axis=1), 2 * limit)]
        replies = [pairs.encode(*pairs.decode(met)[::-1])] if history.directed else []
        closing = (closure.strongest(limit // 3) for closure in self.closures.values())
        return pairs.union(met, pairs.among(active, history.directed), *replies, *closing)

    def rough_chance(self, keys: np.ndarray) -> np.ndarray:
        """A rough guess at each pair's chance. Training keeps more of the promising pairs that stayed apart."""
        source, target = pairs.decode(keys)
        own = pairs.take(self.presence[:, 1:].mean(axis=1), pairs.find(self.history.pairs, keys))
        activity = self.activity[:, 1:4].mean(axis=1)
        return own + activity[source] * activity[target] / (activity.sum() + 1e-9)

    def table(self, keys: np.ndarray) -> dict[str, np.ndarray]:
        """Non-negative features by name. A name ends in + or - where more of it can only raise or lower the chance."""
        source, target = pairs.decode(keys)
        at = pairs.find(self.history.pairs, keys)
        presence, volume = pairs.take(self.presence, at), pairs.take(self.volume, at)
        columns = {f"pair_{name}+": presence[:, k] for k, name in enumerate(KERNELS) if k}
        columns |= {f"contacts_{name}+": volume[:, k] for k, name in enumerate(("last", "4", "128"))}
        columns |= {
            "closing+": pairs.take(self.closing, at),
            "idle-": pairs.take(self.idle, at, NEVER),
            "known": pairs.take(self.known, at),
        }
        per_node = {f"activity_{name}": self.activity[:, k] for k, name in enumerate(KERNELS)}
        per_node |= {name: self.node[:, k] for k, name in enumerate(("closing", "new_partners", "contacts"))}
        per_node |= {"idle": self.node_idle, "known": self.node_known}
        per_node["loyalty"] = self.activity[:, 4] / (self.node[:, 3] + 1)
        for name, values in per_node.items():
            one, other = values[source], values[target]
            if not self.history.directed:
                one, other = np.minimum(one, other), np.maximum(one, other)
            columns |= {f"one_{name}": one, f"other_{name}": other}
        for k in (2, 4):
            both = np.sqrt(self.activity[source, k] * self.activity[target, k]) + 1e-6
            columns[f"share_{KERNELS[k]}+"] = presence[:, k] / both
        while_both = np.minimum(self.node_known[source], self.node_known[target]).clip(max=128)
        columns["rate+"] = presence[:, 4] * min(len(self.history), 128) / (while_both + 2)
        for name, closure in self.closures.items():
            columns[f"shared_{name}+"], columns[f"alike_{name}+"] = closure.of(source, target)
        if self.history.directed:
            back = pairs.find(self.history.pairs, pairs.encode(target, source))
            columns |= {f"reverse_{KERNELS[k]}+": pairs.take(self.presence[:, k], back) for k in (1, 2, 4)}
            columns["reverse_idle-"] = pairs.take(self.idle, back, NEVER)
        return columns | {name: np.full(len(keys), value) for name, value in self.overall.items()}
