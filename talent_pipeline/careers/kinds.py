"""Telling side roles, secondary jobs and remote work by their words. Each function takes distinct texts."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from talent_pipeline.flows.settings import FlowsSettings

SECONDARY_TITLES = (
    "part time", "parttime", "freelance", "freelancer", "freelancing", "self employed", "intern", "internship",
    "teilzeit", "werkstudent", "werkstudentin", "working student", "praktikant", "praktikantin", "praktikum",
    "freiberuflich", "selbstständig", "minijob", "stagiaire", "temps partiel", "becario", "becaria", "prácticas",
    "tiempo parcial", "jornada parcial", "media jornada", "autónomo", "estagiário", "estagiária", "estágio",
    "meio período", "deeltijd", "兼职", "实习", "实习生",
)  # fmt: skip
# In a title these may mean something else, as in "Stage Manager" and "Seasonal Buyer".
SECONDARY_TYPES = (*SECONDARY_TITLES, "selfemployed", "seasonal", "casual", "on call", "volunteer", "stage", "pt")
REMOTE = (
    "remote", "remotely", "work from home", "wfh", "home office", "homeoffice", "home based", "telecommute", "remoto",
    "en remoto", "teletrabajo", "à distance", "télétravail", "da remoto", "op afstand", "удаленно", "удалённо", "远程",
)  # fmt: skip
PARTLY = ("hybrid", "hybride", "híbrido", "not", "non", "partly", "partially")
YES = ("true", "t", "yes", "y", "1", "1.0")


def has_phrase(texts: pa.Array, phrases: Sequence[str]) -> np.ndarray:
    """Whether each text holds any of the phrases as whole words, with any punctuation between them."""
    spellings = ["[^a-z]+".join(map(re.escape, phrase.lower().split())) for phrase in phrases if phrase.strip()]
    pattern = f"(^|[^a-z])({'|'.join(spellings)})([^a-z]|$)" if spellings else "a^"
    return pc.match_substring_regex(pc.utf8_lower(texts), pattern).to_numpy(zero_copy_only=False)


def side_roles(titles: pa.Array, settings: FlowsSettings) -> np.ndarray:
    return has_phrase(titles, settings.side_roles) & ~has_phrase(titles, settings.main_roles)


def secondary_titles(titles: pa.Array) -> np.ndarray:
    return has_phrase(titles, SECONDARY_TITLES)


def secondary_types(employment_types: pa.Array) -> np.ndarray:
    return has_phrase(employment_types, SECONDARY_TYPES)


def remote_places(locations: pa.Array) -> np.ndarray:
    return has_phrase(locations, REMOTE) & ~has_phrase(locations, PARTLY)


def remote_types(workplace_types: pa.Array) -> np.ndarray:
    return remote_places(workplace_types) | np.isin(pc.utf8_lower(workplace_types).to_pylist(), YES)
