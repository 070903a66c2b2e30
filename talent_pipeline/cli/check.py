"""`talent-pipeline check`: how each raw file is read. Nothing is written to the lake."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from talent_pipeline.careers.coding import code_records, distinct
from talent_pipeline.careers.engine import DuckDBEngine
from talent_pipeline.careers.inputs import own_regions
from talent_pipeline.careers.layouts.flows import read_flows
from talent_pipeline.careers.layouts.jobs import load_jobs
from talent_pipeline.careers.layouts.regions import read_regions
from talent_pipeline.careers.outcomes import FIRST_MALFORMED, FIRST_REJECT, WORDING
from talent_pipeline.errors import InputError
from talent_pipeline.lake.engine import limited_connection
from talent_pipeline.lake.store import Lake
from talent_pipeline.links.contacts import contact_rows
from talent_pipeline.places.resolve import Resolution, resolve
from talent_pipeline.reading.frames import Rows, read_frame
from talent_pipeline.reading.rejects import causes, enforce_limit
from talent_pipeline.reading.source import Source
from talent_pipeline.trajectory.checkins import read_points

SHOWN = 15  # files, causes and places in each list

Reading = tuple[Source, dict[str, str]]


def describe(lake: Lake) -> tuple[str, bool]:
    """A text, and whether every folder of raw/ can be read.

    The text has each folder's format, layout, columns, rejects and unresolved places, or its error.
    """
    sections, readable = [], True
    for folder, check in CHECKS.items():
        if paths := lake.raw_files(folder):
            lines = []
            try:
                for line in check(lake, paths):
                    lines.append(line)  # what was found before an error is shown too
            except InputError as error:
                lines.append(f"Error: {error}")
                readable = False
            sections.append("\n  ".join([f"raw/{folder}", *map(_printable, lines)]))
    return "\n\n".join(sections) or f"{lake.raw} holds no input. Its folders are: {', '.join(CHECKS)}.", readable


def _careers(lake: Lake, paths: list[Path]) -> Iterator[str]:
    settings, flows = lake.settings, lake.settings.flows
    with tempfile.TemporaryDirectory() as folder, limited_connection(flows.memory_limit, Path(folder)) as con:
        loaded = load_jobs(con, paths, settings.input, Path(folder), flows.segments)
        yield from _files([(part.source, dict(part.source.taken)) for part in loaded.parts])
        engine, own = DuckDBEngine(con), own_regions(lake)
        listed = own.frame if own else None
        try:
            coding = code_records(engine, loaded, settings, listed)
        except InputError:  # the places may be the cause
            found = distinct(engine, "location")
            yield from _places(resolve(found["text"], found["records"], flows.region_level, settings.places, listed))
            raise
        bad = engine.fetch(f"SELECT record, outcome FROM coded WHERE outcome >= {FIRST_REJECT.value}").to_pandas()
        rejects = loaded.all_rejects(
            bad.assign(reason=bad["outcome"].map(WORDING), malformed=bad["outcome"] >= FIRST_MALFORMED)
        )
    yield from _rejects(rejects, loaded.rows + loaded.unread)
    yield from _places(coding.resolution)
    enforce_limit(rejects, loaded.rows + loaded.unread, settings.input)


def _places(found: Resolution) -> Iterator[str]:
    unresolved = found.places[found.places["region_id"].isna()]
    yield (
        f"Places: {len(found.places):,} strings, {len(found.regions):,} regions at level {found.level}. "
        f"Unresolved: {len(unresolved):,} strings in {unresolved['records'].sum():,} rows."
    )
    for place in unresolved.nlargest(SHOWN, "records").itertuples():
        hint = f"; perhaps {place.suggestions}" if pd.notna(place.suggestions) and place.suggestions else ""
        yield f'  {place.records:>7,}  "{place.location[:80]}": {place.reason}{hint}'


def _table(read: Callable[[Lake, list[Path]], Rows]) -> Callable[[Lake, list[Path]], Iterator[str]]:
    def check(lake: Lake, paths: list[Path]) -> Iterator[str]:
        rows = read(lake, paths)
        yield from _files(rows.readings)
        yield from _rejects(rows.left_out, len(rows.frame) + len(rows.left_out))

    return check


def _files(readings: Sequence[Reading]) -> Iterator[str]:
    """Files that are read alike are shown as one."""
    alike: dict[tuple[str, str], list[str]] = {}
    for source, mapping in readings:
        form = ", ".join(source.notes) + (f"; layout: {source.layout}" if source.layout else "")
        used = [name if name == theirs else f"{name} = {theirs}" for name, theirs in mapping.items()]
        rest = source.unused if source.taken else [n for n in source.columns if n and n not in mapping.values()]
        columns = ", ".join(used or rest) + (f" (not used: {', '.join(rest)})" if used and rest else "")
        alike.setdefault((form, columns), []).append(source.name)
    for (form, columns), names in alike.items():
        yield ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "") + f": {form}"
        yield f"  columns: {columns}"


def _rejects(rejects: pd.DataFrame, rows: int) -> Iterator[str]:
    yield f"Rows: {rows:,}. Rejected: {len(rejects):,}, of which malformed: {rejects['malformed'].sum():,}."
    yield from (f"  {cause}" for cause in causes(rejects, SHOWN))


def _printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)


_employees = _table(lambda lake, paths: read_frame(paths, lake.settings.input))
_checkins = _table(lambda lake, paths: read_points(paths, lake.settings.input)[1])
CHECKS = {
    "careers": _careers,
    "flows": _table(lambda lake, paths: read_flows(paths, lake.settings.input)),
    "regions": _table(lambda lake, paths: read_regions(paths, lake.settings.input)),
    "attrition": _employees,
    "evaluation": _employees,
    "checkins": _checkins,
    "checkins_transfer": _checkins,
    "contacts": _table(lambda lake, paths: contact_rows(paths, lake.settings.input)),
}
