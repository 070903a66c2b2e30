"""Simulated check-ins: people who move between home, work and a few haunts in two towns, and sometimes explore."""

from pathlib import Path

import numpy as np
import pandas as pd

from talent_pipeline.geography import to_degrees, to_vectors
from talent_pipeline.trajectory.sphere import from_plane

DEMO_SIZE = 2400
POINTS_PER_USER = 40
TOWNS = to_vectors(np.array([52.52, -23.55]), np.array([13.40, -46.63]))
DISTRICTS, HAUNTS = 5, 4
# What follows home, work, a haunt and a new place, in that order.
ROUTINE = np.array([[0.05, 0.65, 0.2, 0.1], [0.35, 0.05, 0.4, 0.2], [0.55, 0.2, 0.15, 0.1], [0.4, 0.2, 0.2, 0.2]])


def write(raw: Path, size: int, seed: int) -> None:
    for folder, rows, stream in (("checkins", size, 0), ("checkins_transfer", min(size // 4, 20_000), 1)):
        (raw / folder).mkdir(parents=True, exist_ok=True)
        points = checkins(max(rows, 1), np.random.default_rng([seed, stream]))
        points.to_csv(raw / folder / "simulated_checkins.csv", index=False)


def checkins(size: int, random: np.random.Generator) -> pd.DataFrame:
    users = -(-size // POINTS_PER_USER)
    per_district = max(10, users // 20)

    def scatter(km: float, *shape: int) -> np.ndarray:
        return km * (random.normal(size=shape) + 1j * random.normal(size=shape))

    venues = scatter(5, len(TOWNS), DISTRICTS, 1) + scatter(0.5, len(TOWNS), DISTRICTS, per_district)
    latitude, longitude = to_degrees(from_plane(TOWNS[:, None, None], venues).reshape(-1, 3))

    # Home, work, then the haunts, which lie near home or work.
    town = random.integers(len(TOWNS), size=(users, 1))
    district = town * DISTRICTS + random.integers(DISTRICTS, size=(users, 2))
    own = np.tile(district, 1 + HAUNTS // 2) * per_district + random.integers(per_district, size=(users, 2 + HAUNTS))
    state, visits = np.zeros(users, dtype=int), [own[:, 0]]
    for _ in range(POINTS_PER_USER - 1):
        state = (random.random((users, 1)) > ROUTINE[state].cumsum(axis=1)[:, :-1]).sum(axis=1)
        usual = own[np.arange(users), np.where(state < 2, state, 2 + random.integers(HAUNTS, size=users))]
        new = visits[-1] // per_district * per_district + random.integers(per_district, size=users)
        visits.append(np.where(state == 3, new, usual))
    venue = np.column_stack(visits).ravel()[:size]
    seconds = (600 + random.exponential(8 * 3600, (users, POINTS_PER_USER))).cumsum(axis=1).ravel()[:size]
    return pd.DataFrame(
        {
            "user_id": np.char.add("simulated-", (np.arange(size) // POINTS_PER_USER).astype(str)),
            "time": np.datetime_as_string(np.datetime64("2024-03-04") + seconds.astype("m8[s]"), timezone="UTC"),
            "latitude": latitude[venue].round(6),
            "longitude": longitude[venue].round(6),
            "venue": np.char.add("venue-", venue.astype(str)),
        }
    )
