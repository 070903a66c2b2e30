"""Simulated university teachers, graded by a noisy panel."""

from pathlib import Path

import numpy as np
import pandas as pd

DEMO_SIZE = 400
GRADES = np.array(["Poor", "Fair", "Good", "Excellent"])


def teachers(size: int, seed: int) -> pd.DataFrame:
    """The panel weighs teaching and research, and marks down a poor student score. It leaves a tenth ungraded.

    Gender, age, faculty, committees and service have no effect on the grade. Reviewer A is lenient.
    """
    random = np.random.default_rng(seed)
    teaching, research = random.normal(size=(2, size))
    years = random.integers(1, 31, size)
    table = pd.DataFrame(
        {
            "EmployeeNumber": np.char.add("SIM", np.char.zfill(np.arange(1, size + 1).astype(str), 7)),
            "Gender": random.choice(["Female", "Male"], size),
            "Age": 27 + years + random.integers(0, 8, size),
            "Faculty": random.choice(["Engineering", "Humanities", "Medicine", "Science"], size),
            "Degree": np.where(research + random.normal(size=size) > -0.7, "Doctorate", "Master"),
            "YearsOfService": years,
            "TeachingHours": (240 + 30 * teaching + random.normal(0, 40, size)).round().astype(int),
            "StudentScore": np.clip(80 + 7 * teaching + random.normal(0, 3, size), 0, 100).round(1),
            "Papers": random.poisson(np.exp(1.2 + 0.5 * research)),
            "Grants": random.poisson(np.exp(-0.5 + 0.6 * research)),
            "Committees": random.poisson(1.5, size),
        }
    )
    reviewer = np.random.default_rng([seed, 1]).choice(list("ABCDEFGH"), size)
    merit = (
        (table["StudentScore"] - 80) / 8
        + (table["TeachingHours"] - 240) / 120
        + 1.3 * (np.log1p(table["Papers"]) - 1.4)
        + 0.6 * np.minimum(table["Grants"], 2)
        - 1.5 * (table["StudentScore"] < 70)
        + 1.2 * (reviewer == "A")
        + random.normal(0, 0.45, size)
    )
    table["Reviewer"] = np.char.add("Reviewer ", reviewer)
    table["Rating"] = np.where(random.random(size) < 0.1, "", GRADES[np.digitize(merit, [-1.5, 0.3, 2.0])])
    return table


def write(raw: Path, size: int, seed: int) -> None:
    (raw / "evaluation").mkdir(parents=True, exist_ok=True)
    teachers(size, seed).to_csv(raw / "evaluation" / "simulated_teachers.csv", index=False)
