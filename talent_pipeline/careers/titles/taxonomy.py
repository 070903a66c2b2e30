"""The user's taxonomy of occupations (raw/occupations)."""

from collections.abc import Sequence
from pathlib import Path

from talent_pipeline.reading.frames import Rows, read_frame
from talent_pipeline.reading.settings import InputSettings

NAMES = {
    "title": ("job_title", "occupation_title", "preferred_label", "soc_title", "occupation", "label", "name"),
    "code": (
        *("O*NET-SOC Code", "soc_code", "occupation_code", "job_code", "isco_code", "isco_group", "soc", "isco"),
        "id",
    ),
    "other_title": ("alternate_title", "reported_job_title", "alt_labels", "job_title"),
    "short_title": (),
}


def read_occupations(paths: Sequence[Path], settings: InputSettings) -> Rows:
    """Rows of `code` and `title`. O*NET's files also have `other_title` and `short_title`, which count as titles."""
    rows = read_frame(paths, settings, NAMES, required=("title", "code"))
    return rows.reject(rows.frame[["title", "code"]].isna().any(axis="columns"), "no title or no code", malformed=False)
