"""From what a user types to a region or an employer, and to a year or a period."""

import difflib
import re
import unicodedata

from talent_pipeline.errors import InputError
from talent_pipeline.report.network import Network, Span
from talent_pipeline.report.page import listed


def folded(text: str) -> str:
    """Without case, accents or punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return " ".join("".join(c if c.isalnum() else " " for c in letters if c not in "'’.").split())


def find_unit(network: Network, text: str) -> str:
    """The id of the one unit that `text` names: by id, whole name, name before its first comma, or words in it."""
    given, kind, wanted = network.names, network.kind, folded(text)
    names = given.map(folded)
    tests = [given.index == text, given == text]
    if wanted:
        tests += [
            (names == wanted) | (given.index.map(folded) == wanted),
            given.map(lambda name: folded(name.partition(",")[0])) == wanted,
            names.map(lambda name: f" {wanted} " in f" {name} "),
        ]
    for test in tests:
        found = given[test.astype(bool)]
        if len(found) == 1:
            return str(found.index[0])
        if len(found):
            options = "; ".join(f"{name} (id {unit})" for unit, name in found[:15].items())
            raise InputError(f"{len(found)} {kind}s match {text!r}. Give the full name or the id: {options}")
    close = [given[names == match].iloc[0] for match in difflib.get_close_matches(wanted, set(names))]
    raise InputError(
        f"The warehouse has no {kind} {text!r}. It leaves out {kind}s with too few people"
        + (", and lists a town under its region." if kind == "region" else ".")
        + (f" Closest names: {listed(close)}." if close else "")
    )


def find_span(network: Network, text: str) -> Span:
    years = re.fullmatch(r"\s*(\d{4})\s*(?:[-–]\s*(\d{4})\s*)?", text)
    if not years or (span := Span(int(years[1]), int(years[2] or years[1]))).first > span.last:
        raise InputError(f"--years takes a year, such as 2023, or a period, such as 2019-2023, and not {text!r}.")
    known = Span(int(network.years["year"].min()), int(network.years["year"].max()))
    if span.first < known.first or span.last > known.last:
        raise InputError(f"The data covers {known.key}. Choose years among those.")
    return span
