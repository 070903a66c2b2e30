"""Career records to moves."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from talent_pipeline.careers.coding import code_records
from talent_pipeline.careers.engine import Engine
from talent_pipeline.careers.outcomes import FIRST_MALFORMED, FIRST_REJECT, UNREAD, WORDING, Outcome
from talent_pipeline.careers.rules import MAX_OVERLAPS
from talent_pipeline.careers.statements import statements
from talent_pipeline.errors import InputError
from talent_pipeline.flows import tables
from talent_pipeline.flows.counting import WEIGHT_UNIT
from talent_pipeline.lake.output import Output
from talent_pipeline.reading.scan import Loaded
from talent_pipeline.settings import Settings

log = logging.getLogger(__name__)

WARN_UNPLACED = 0.1  # share of the rows


def derive_moves(
    engine: Engine, loaded: Loaded, settings: Settings, own_regions: pd.DataFrame | None, folder: Path
) -> Output:
    """The moves may not fit in memory, and come as a file in `folder`."""
    log.info("Read %s career records. Resolving their places and dates.", f"{loaded.rows:,}")
    coding = code_records(engine, loaded, settings, own_regions)
    regions, segments = coding.resolution.regions, list(settings.flows.segments)
    source = "`as_of`" if settings.flows.as_of else "the latest start; `as_of` under [flows] overrides it"
    log.info("Deriving moves between %s regions as of %s (%s).", f"{len(regions):,}", coding.date, source)
    engine.run_by_person(
        statements("moves", coding.values) + statements("totals", coding.values),
        keep=["moves", "resident_totals", "outcome_totals", "rejected", "crowded"],
    )
    engine.run(statements("results", coding.values))
    refuse_crowded(engine, loaded)
    counts = {Outcome(row["outcome"]): row["records"] for row in engine.fetch("SELECT * FROM outcomes").to_pylist()}
    rejects = list_rejects(engine, loaded, counts)
    accounting = account(counts, loaded)

    engine.save(f"SELECT {tables.MOVES.typed_columns} FROM named_moves", moves := folder / "moves.parquet")
    dump = str(coding.date), coding.date.unfinished_from, coding.resolution.level, segments, coding.dates_digest
    return Output(
        {
            tables.MOVES: moves,
            tables.CAREER_DUMP: pd.DataFrame([dump], columns=tables.CAREER_DUMP.names),
            tables.CAREER_REGIONS: regions,
            tables.CAREER_PLACES: coding.resolution.places[tables.PLACES.names],
            tables.RESIDENTS: residents(engine, regions, coding.date.horizon // 12),
        },
        rejects=rejects,
        accounting=accounting,
        input_rows=loaded.rows + loaded.unread,
    )


def refuse_crowded(engine: Engine, loaded: Loaded) -> None:
    if records := engine.fetch("SELECT person FROM crowded ORDER BY person LIMIT 1")["person"].to_pylist():
        file, line = loaded.locate(records).iloc[0]
        raise InputError(
            f"{file}, line {line}: this person has more than {MAX_OVERLAPS} overlapping jobs, which is the limit. "
            "Do many people share that id? Remove its rows, or map the right column to person_id."
        )


def list_rejects(engine: Engine, loaded: Loaded, counts: dict[Outcome, int]) -> pd.DataFrame:
    """File, line and reason. Raises InputError if too many rows are malformed."""
    select = "SELECT record, outcome FROM rejected"
    if engine.max_rejects and sum(n for outcome, n in counts.items() if outcome >= FIRST_REJECT) > engine.max_rejects:
        malformed = {WORDING[outcome]: count for outcome, count in counts.items() if outcome >= FIRST_MALFORMED}
        ragged = int(loaded.all_rejects()["malformed"].sum())
        if sum(malformed.values()) + ragged > loaded.settings.max_malformed * (loaded.rows + loaded.unread):
            causes = ", ".join(
                f"{cause} ({count:,})" for cause, count in {**malformed, UNREAD: ragged}.items() if count
            )
            raise InputError(
                f"More rows of raw/careers are malformed than max_malformed under [input] allows: {causes}."
            )
        log.warning("Only %s rejected rows are listed. The accounting counts all.", f"{engine.max_rejects:,}")
        select += f" ORDER BY outcome DESC, record LIMIT {engine.max_rejects}"
    rows = engine.fetch(select).to_pandas()
    return loaded.rejects(
        rows.assign(reason=rows["outcome"].map(WORDING), malformed=rows["outcome"] >= FIRST_MALFORMED)
    )


def account(counts: dict[Outcome, int], loaded: Loaded) -> dict[str, int]:
    if not counts[Outcome.MAIN_JOB]:
        causes = ", ".join(f"{WORDING[outcome]} ({count:,})" for outcome, count in counts.items() if count)
        raise InputError(f"No row of raw/careers is a usable job: {causes}.")
    if (share := counts.get(Outcome.NO_PLACE, 0) / loaded.rows) > WARN_UNPLACED:
        log.warning("%.0f%% of the jobs have no usable place. The table `places` lists the strings.", 100 * share)
    if late := counts.get(Outcome.AFTER_AS_OF):
        log.warning(
            "%s jobs start after the dump's date, and are left out. `as_of` under [flows] sets it.", f"{late:,}"
        )
    accounting = {WORDING[outcome]: count for outcome, count in sorted(counts.items())}
    return {name: count for name, count in {**accounting, UNREAD: loaded.unread}.items() if count}


def residents(engine: Engine, regions: pd.DataFrame, last_year: int) -> pd.DataFrame:
    changes = engine.fetch(f"SELECT * FROM resident_changes WHERE year <= {last_year}").to_pandas()
    if changes.empty:
        return pd.DataFrame(columns=tables.RESIDENTS.names)
    first_year = int(changes["year"].min())
    grid = np.zeros((last_year - first_year + 1, len(regions), 2), np.int64)
    grid[changes["year"] - first_year, changes["region"]] = changes[["residents", "people"]]
    grid = grid.cumsum(axis=0)
    year, region = grid[:, :, 1].nonzero()
    weight, people = grid[year, region].T
    ids = regions["region_id"].to_numpy()[region]
    return pd.DataFrame(
        {"year": year + first_year, "region_id": ids, "residents": weight / WEIGHT_UNIT, "people": people}
    )
