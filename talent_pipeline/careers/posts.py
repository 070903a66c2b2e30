"""Spells to posts: the spells that have lasted long enough for a move to count.

A stay is a run of spells in one place, and a post a run with one employer there. A stay counts, from its first day,
once it has reached the minimum length. So does a later post in it.
"""

from dataclasses import dataclass

import numpy as np

from talent_pipeline.careers.rules import Rules
from talent_pipeline.careers.runs import Columns, latest, opens, previous
from talent_pipeline.careers.spells import Spells

TOWN, STATE, COUNTRY = range(3)


@dataclass(frozen=True)
class Sites(Columns):
    """Where jobs are. Each is a number, and -1 if unknown. `grain` is STATE or COUNTRY for "elsewhere in" regions."""

    region: np.ndarray
    state: np.ndarray
    country: np.ndarray
    grain: np.ndarray

    def contain(self, other: "Sites") -> np.ndarray:
        within = np.where(self.grain == COUNTRY, self.country == other.country, self.state == other.state)
        return within & (self.grain > other.grain)


@dataclass(frozen=True)
class Posts(Columns):
    """`spell` has made the post count, and `opening` began it. `arrives`: it is the first that counts in its stay."""

    spell: np.ndarray
    opening: np.ndarray
    arrives: np.ndarray


def find_posts(spells: Spells, place: np.ndarray, employer: np.ndarray, rules: Rules) -> Posts:
    opens_stay = opens(spells.person, place)
    stay, post = latest(opens_stay), latest(opens_stay | opens(employer))
    spell = np.flatnonzero(rules.is_long(spells.first_month[stay], spells.last_month))
    arrives = opens(spells.person[spell], place[spell])
    opening = np.where(arrives, stay[spell], post[spell])
    return Posts(spell, opening, arrives)[rules.is_long(spells.first_month[opening], spells.last_month[spell])]


def whereabouts(spells: Spells, sites: Sites, is_remote: np.ndarray, rules: Rules) -> np.ndarray:
    """For each spell, the spell that tells where the person was; -1 if none does.

    A remote job leaves them where they last stayed. So does one known only by a state or country around that place.
    """
    on_site = np.flatnonzero(~is_remote)
    region = sites.region[on_site]
    stays, stays_put = on_site[find_posts(spells[on_site], region, region, rules).spell], is_remote.copy()
    for grain, area in ((COUNTRY, sites.country), (STATE, sites.state)):
        grains, entered = sites.grain[stays], latest(opens(spells.person[stays], area[stays]))
        inside = (grains == grain) & (latest(grains < grain) >= entered)
        stays_put[stays[inside]], stays = True, stays[~inside]
    last_stay = latest(np.bincount(stays, minlength=len(is_remote)) > 0)
    last_stay[spells.person[last_stay] != spells.person] = -1
    return np.where(stays_put, last_stay, np.arange(len(is_remote)))


def are_moves(person: np.ndarray, sites: Sites, employer: np.ndarray) -> np.ndarray:
    """Whether each post is a move from the one before: to another region, or between two known employers in one."""
    before = sites[previous(np.arange(len(person)))]
    new_employer = opens(employer) & (employer >= 0) & (previous(employer) >= 0)
    return ~opens(person) & np.where(opens(sites.region), ~before.contain(sites), new_employer)
