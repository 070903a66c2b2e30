"""Files of contacts to source, target and time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.reading.events import with_seconds
from talent_pipeline.reading.frames import Rows, read_frame
from talent_pipeline.reading.names import names
from talent_pipeline.reading.rejects import summary
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.values import any_holds, clean_ids

MAX_CONTACTS = 50_000_000
REQUIRED = ("source", "target", "time")
RECIPIENTS = ("target", "cc", "bcc")
NOBODY = ["[]", "undisclosed-recipients:;", "Undisclosed recipients:;"]
COLUMNS = names(*REQUIRED, "date", "cc", "bcc")
NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?"
DATE = r".*\d[-/.:]\d+[-/.:]\d.*|.*\d:\d\d.*"
UNIX_TIME = r"(?:[6-9]|1\d|2[01])\d{8}(?:\d{3})*(?:\.\d*)?"
ADDRESS = re.compile(r"[\w][^\s<>,;:|\"()\[\]]*@[\w.-]*\w")


class Contacts(NamedTuple):
    """`frame` has source, target and time (seconds). `accounting` counts every input row once."""

    frame: pd.DataFrame
    rejects: pd.DataFrame
    accounting: dict[str, int]


def contact_rows(paths: Sequence[Path], settings: InputSettings) -> Rows:
    """The rows with a source, a recipient and a readable time, which is added as `seconds`."""
    rows = read_frame(paths, settings, COLUMNS, REQUIRED, headerless=layout)
    if len(rows.frame) > MAX_CONTACTS:
        raise InputError(f"raw/contacts has {len(rows.frame):,} rows; the limit is {MAX_CONTACTS:,}.")
    recipients = [name for name in RECIPIENTS if name in rows.frame]
    rows = rows.with_ids("source", *recipients)
    rows = replace(rows, frame=rows.frame.assign(**rows.frame[recipients].replace(NOBODY, None)))
    nobody = rows.frame["source"].isna() | rows.frame[recipients].isna().all(axis="columns")
    return with_seconds(rows.reject(nobody, "no source or no target", malformed=False), "contacts")


def read_contacts(paths: Sequence[Path], settings: InputSettings, directed: bool) -> Contacts:
    return contacts_in(contact_rows(paths, settings), directed)


def contacts_in(rows: Rows, directed: bool) -> Contacts:
    """A contact that is listed twice counts once: in overlapping exports or, if undirected, from both sides."""
    target = pd.concat([rows.frame[name].dropna() for name in RECIPIENTS if name in rows.frame])
    target = _nodes(target.sort_index(kind="stable"), rows.frame["source"].drop_duplicates())
    source = _nodes(rows.frame["source"], None).loc[target.index]
    frame = pd.DataFrame({"source": source.array, "target": target.array, "row": target.index})
    if not directed:
        in_order, (source, target) = frame["source"] <= frame["target"], (frame["source"], frame["target"])
        frame = frame.assign(source=source.where(in_order, target), target=target.where(in_order, source))
    between = frame.assign(time=rows.frame["seconds"].loc[frame["row"]].array)[frame["source"] != frame["target"]]
    distinct = between.drop_duplicates(list(REQUIRED), ignore_index=True)
    if distinct.empty:
        raise InputError(f"raw/contacts holds no contact between two different nodes. {summary(rows.left_out)}".strip())
    used, with_others = distinct["row"].nunique(), between["row"].nunique()
    accounting = {
        "used": used,
        "duplicate": with_others - used,
        "contact with oneself": len(rows.frame) - with_others,
        "rejected": len(rows.rejects),
    }
    return Contacts(distinct.drop(columns="row"), rows.rejects, accounting)


def layout(cells: pd.DataFrame) -> Sequence[str | None]:
    """The columns of a file without a header: SocioPatterns `t i j ...`, SNAP `i j t` or KONECT `i j weight t`."""
    cells = cells.dropna(axis="columns", how="all")
    if list(cells.columns[:3]) != [0, 1, 2]:
        raise InputError("a contact needs three columns: source, target and time.")

    def holding(pattern: str) -> list[int]:
        return [column for column in cells if cells[column].dropna().head(1_000).str.fullmatch(pattern).mean() > 0.9]

    def with_time_in(time: int) -> list[str | None]:
        ids = iter(["source", "target"])
        return ["time" if column == time else next(ids, None) for column in range(max(time, 2) + 1)]

    if len(stamps := holding(DATE) or holding(UNIX_TIME)) == 1 or stamps == [2, 3]:  # or a start and an end
        return with_time_in(stamps[0])
    numbers, last = holding(f"{NUMBER}|{DATE}"), 3 if 3 in cells else 2
    if (0 in numbers) != (last in numbers):
        return with_time_in(0 if 0 in numbers else last)
    # The two columns of ids draw on the same values, and a column of times does not. But weights may look like ids.
    first, second, third = (pd.Index(clean_ids(cells[column].dropna()).unique()) for column in range(3))
    before, after = (len(second.intersection(other)) / len(second.union(other)) for other in (first, third))
    differ = abs(before - after) > 0.2 or max(before, after) > 0.03 + 5 * min(before, after)
    all_numbers = cells.shape[1] == 4 and len(numbers) == 4  # SocioPatterns' extra columns are words, and two
    if (differ and before > after) or (all_numbers and not differ):
        return with_time_in(last)
    if differ and not all_numbers:
        return with_time_in(0)
    rising = [n for n in (0, last) if pd.to_numeric(cells[n], errors="coerce").is_monotonic_increasing]
    if all_numbers and len(rising) == 1 and cells[rising[0]].nunique() >= cells[last - rising[0]].nunique():
        return with_time_in(rising[0])
    raise InputError(
        "it has no header, and its values do not show which column is the time. "
        "Add a first line that names the columns source, target and time."
    )


def _nodes(cells: pd.Series, senders: pd.Series | None) -> pd.Series:
    """The node in each cell or, given the `senders`, each of several. An address is a node, whatever its case or name.

    A name may have a comma, as `Roe, Ann` does. So one mark parts all recipients, and none that a sender's name has.
    """
    odd = cells.str.contains("[@,;|]")
    if not odd.any():
        return cells
    marks = [] if senders is None else [m for m in ";|," if any_holds(cells[odd], m) and not any_holds(senders, m)]

    def nodes(cell: str) -> list[str]:
        pieces = cell.strip("[]").split(marks[0]) if marks else [cell]
        found = [address.lower() for address in ADDRESS.findall(cell)] or [piece.strip(" '\"") for piece in pieces]
        return ([*filter(None, found)] or [cell])[: 1 if senders is None else None]

    lists = {cell: nodes(cell) for cell in cells[odd].unique()}
    return pd.concat([cells[~odd], cells[odd].map(lists).explode().astype("str")]).sort_index(kind="stable")
