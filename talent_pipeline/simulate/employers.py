"""Invented employers and titles for the simulated careers."""

from dataclasses import dataclass

import numpy as np

HEADS = ("Al", "Bren", "Cal", "Dor", "El", "Fen", "Gal", "Hol", "Is", "Jor", "Kel", "Lun", "Mar", "Nor", "Or", "Pel")
TAILS = ("vexa", "dovia", "mirex", "tavo", "quend", "zorin", "thura", "brask", "lyth", "noxa", "wyck", "sivo", "garn")
SECTORS = ("Software", "Bank", "Health", "Motors", "Retail")
SPELLINGS = ("{}", "{}, Inc.", "{} Ltd")
OCCUPATIONS = ("Engineering", "Sales", "Finance", "Research", "Operations")
# For each occupation, from the first job up.
LADDERS = (
    ("Junior Software Engineer", "Software Engineer", "Senior Software Engineer", "Engineering Manager",
     "VP of Engineering"),
    ("Sales Associate", "Account Executive", "Senior Account Executive", "Sales Manager", "Director of Sales"),
    ("Junior Accountant", "Financial Advisor", "Senior Financial Analyst", "Finance Manager",
     "Chief Financial Officer"),
    ("Research Assistant", "Research Scientist", "Senior Scientist", "Principal Scientist", "Head of Research"),
    ("Operations Assistant", "Operations Analyst", "Logistics Specialist", "Operations Manager",
     "Director of Operations"),
)  # fmt: skip
SIDE_TITLES = ("Board Member", "Strategic Adviser", "Volunteer", "Adjunct Professor")
TITLES = (*(title for ladder in LADDERS for title in ladder), *SIDE_TITLES)
STAY_IN_SECTOR = 0.7


@dataclass(frozen=True)
class Employers:
    """Employer n is in sector n modulo their count. `pull[era, sector]` is the cumulative chance of each of its own."""

    names: list[str]
    pull: np.ndarray

    def hiring(self, last: np.ndarray, progress: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Another employer for each. As `progress` goes from 0 to 1, the late era replaces the early one."""
        count, (_, sectors, size) = len(last), self.pull.shape
        sector = np.where(random.random(count) < STAY_IN_SECTOR, last % sectors, random.integers(0, sectors, count))
        row = (random.random(count) < progress) * sectors + sector
        ladder = (self.pull.reshape(-1, size) + np.arange(2 * sectors)[:, None]).ravel()
        new = np.searchsorted(ladder, row + random.random(count), side="right") % size * sectors + sector
        return np.where(new == last, (new + sectors) % len(self.names), new)


def invent_employers(per_sector: int, random: np.random.Generator) -> Employers:
    """A few are large and most are small. Some rise over the years, and others fall."""

    def name(n: int) -> str:
        series = n // (len(HEADS) * len(TAILS))
        plain = f"{HEADS[n % len(HEADS)]}{TAILS[n % len(TAILS)]} {SECTORS[n % len(SECTORS)]}"
        return f"{plain} {series}" if series else plain

    size = np.arange(1, per_sector + 1) ** -1.3 * random.lognormal(0, 0.5, (2, len(SECTORS), per_sector))
    pull = size.cumsum(axis=2)
    return Employers([name(n) for n in range(per_sector * len(SECTORS))], pull / pull[:, :, -1:])
