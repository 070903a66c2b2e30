"""Employers that may be one, for the user to confirm."""

import re

import pandas as pd
from rapidfuzz import fuzz, process

SMALL_WORDS = frozenset(("of", "the", "at", "and", "in", "for", "de"))
GENERIC = SMALL_WORDS | {
    "university", "univ", "college", "group", "holding", "holdings", "international", "global", "inc", "llc", "ltd",
    "corp", "corporation", "company", "co", "gmbh", "ag", "plc", "technologies", "com",
}  # fmt: skip
SPELLED_AGAINST = 1_000  # largest employers, with which all others' spelling is compared
SIMILAR = 94  # of 100: one letter more or less in nine, or one other letter in seventeen


def suggest_merges(employers: pd.DataFrame) -> pd.DataFrame:
    """The rows of `employer_merges`, from employer_id, name and records. Each points to a larger employer."""
    employers = employers.sort_values(["records", "employer_id"], ascending=[False, True], ignore_index=True)
    words = [re.findall(r"[^\W_]+", re.sub("[.'’]", "", name.lower())) for name in employers["name"]]
    cores = [" ".join(word for word in name if word not in GENERIC) for name in words]
    found: dict[int, tuple[int, str]] = {}
    by_core: dict[str, int] = {}
    by_initials: dict[str, list[int]] = {}
    for row, (name, core) in enumerate(zip(words, cores, strict=True)):
        if len(initials := "".join(word[0] for word in name if word not in SMALL_WORDS)) >= 3:
            by_initials.setdefault(initials, []).append(row)
        if core and by_core.setdefault(core, row) != row:
            found[row] = by_core[core], "same words"
        elif core:
            match = process.extractOne(
                core, cores[: min(row, SPELLED_AGAINST)], scorer=fuzz.ratio, score_cutoff=SIMILAR
            )
            if match and re.findall(r"\d+", core) == re.findall(r"\d+", match[0]):
                found[row] = match[2], "similar spelling"
    for row, name in enumerate(employers["name"]):
        if name.isupper() and len(meanings := by_initials.get("".join(words[row]), [])) == 1:
            found.setdefault(max(row, *meanings), (min(row, *meanings), "initials"))

    names, has_id = employers["name"], employers["employer_id"].str.startswith("id:")
    rows = [
        (names[row], names[larger], reason, employers["records"][row])
        for row, (larger, reason) in found.items()
        if not (has_id[row] and has_id[larger])  # the vendor has told these apart
    ]
    return pd.DataFrame(rows, columns=["name", "employer", "reason", "records"]).drop_duplicates("name")
