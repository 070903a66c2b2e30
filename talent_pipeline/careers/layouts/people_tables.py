"""Tables with a row for each person, whose jobs are a list in a cell or columns such as `experience/0/title`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import duckdb

from talent_pipeline.reading.columns import Record, Shape, key
from talent_pipeline.reading.records import RecordTable, open_records
from talent_pipeline.reading.samples import sample
from talent_pipeline.reading.scan import load
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.source import Selection, Source

_NUMBERED = re.compile(r"(.+?)[/._\[](\d+)\]?[/._](.+)")


def as_profiles(
    con: duckdb.DuckDBPyConnection, source: Source, shape: Shape, settings: InputSettings, scratch: Path
) -> list[Source]:
    """The profiles that such a table stands for. Any other table comes back as it is."""
    if source.layout:
        return [source]
    parts = {name: _NUMBERED.fullmatch(name) for name in source.columns}
    numbered = {name: part for name, part in parts.items() if part and key(part[1]) in shape.keys.get("jobs", ())}
    at = shape.match(source.columns).get("jobs")
    if not numbered and (at is None or not any(re.match(r"\[\s*\{", cell) for cell in sample(source, [at])[0])):
        return [source]
    name = next(iter(numbered.values()))[1] if numbered else source.columns[at or 0]
    cells = {f"c{position}": source.text(position, "spaces") for position in range(len(source.columns))}
    table = load(con, "cells", [Selection(source, cells)], list(cells), settings, scratch)
    lines = table.locate(con.sql("SELECT record FROM cells ORDER BY record").fetchnumpy()["record"])["line"].tolist()

    def records() -> Iterator[Record]:
        rows = con.execute("SELECT * EXCLUDE record FROM cells ORDER BY record")
        while batch := rows.fetchmany(1_000):
            for row in batch:
                record = dict(zip(source.columns, row, strict=True))
                jobs: dict[int, Record] = defaultdict(dict)
                for column, part in numbered.items():
                    if (value := record.pop(column)) is not None and part[1] == name:
                        jobs[int(part[2])][part[3]] = value
                in_cell = str(record.get(name)).startswith("[")
                yield record if in_cell else record | {name: [jobs[number] for number in sorted(jobs)]}

    profiles = RecordTable(scratch)
    kind = ", ".join([*source.notes, f"jobs in {name}"])
    open_records(source.name, zip(lines, records(), strict=True), kind, shape, profiles)
    for file, line, reason, malformed in table.all_rejects().itertuples(index=False):
        (profiles.malformed if malformed else profiles.skipped).append((file, line, reason))
    con.execute("DROP VIEW cells; DROP TABLE cells_scan")
    return profiles.finish()
