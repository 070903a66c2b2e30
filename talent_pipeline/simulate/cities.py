"""Real cities for the simulated careers, and a gravity model of who moves where."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from talent_pipeline.geography import distance_km
from talent_pipeline.places.gazetteer import gazetteer
from talent_pipeline.places.resolve import resolve

HUBS = (
    "New York", "New York City", "San Francisco", "Seattle", "Boston", "Chicago", "Los Angeles", "Austin", "Toronto",
    "London", "Paris", "Berlin", "Amsterdam", "Madrid", "Dublin", "Stockholm", "Dubai", "Bengaluru", "Singapore",
    "Shanghai", "Beijing", "Tokyo", "Sydney", "São Paulo", "Lagos", "Mexico City",
)  # fmt: skip


@dataclass(frozen=True)
class Cities:
    """`shares` is where careers begin. `pull[era, i]` is the cumulative chance of each destination from city i."""

    labels: list[str]
    shares: np.ndarray
    pull: np.ndarray

    def destinations(self, origins: np.ndarray, progress: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Another city for each origin. As `progress` goes from 0 to 1, the late era replaces the early one."""
        count = len(self.labels)
        row = (random.random(len(origins)) < progress) * count + origins
        ladder = (self.pull.reshape(-1, count) + np.arange(2 * count)[:, None]).ravel()
        return np.searchsorted(ladder, row + random.random(len(origins)), side="right") % count


def pick_cities(count: int, random: np.random.Generator) -> Cities:
    """HUBS, then other large metro centres from the gazetteer, whose labels leave no doubt which town is meant."""
    towns = pd.DataFrame(map(gazetteer().town, range(4 * count + 1_200)))
    towns = towns[towns["id"] == towns["metro"]].drop_duplicates("label", keep=False)
    towns = towns[resolve(towns["label"], [1] * len(towns)).places["region_id"].to_numpy() == towns["region_id"]]
    spread = towns["population"] / (1 + towns.groupby("country").cumcount())  # so no country takes most places
    is_hub = towns["label"].str.split(",").str[0].isin(HUBS) & ~towns["label"].str.split(",").str[0].duplicated()
    towns = towns.loc[(spread + is_hub * 1e9).nlargest(count).index]

    size = towns["population"].to_numpy(float) ** 0.6 * random.lognormal(0, 0.6, len(towns))
    latitude, longitude, country = (towns[name].to_numpy() for name in ("latitude", "longitude", "country"))
    distance = distance_km(latitude[:, None], longitude[:, None], latitude, longitude)
    ease = (1 + 3 * (country[:, None] == country)) / (distance + 300) ** 1.3
    np.fill_diagonal(ease, 0)
    appeal = size * random.lognormal(0, 0.3, len(towns))
    eras = np.stack([ease * appeal, ease * appeal * random.lognormal(0, 0.5, len(towns))]).cumsum(axis=2)
    return Cities(towns["label"].tolist(), size / size.sum(), eras / eras[:, :, -1:])
