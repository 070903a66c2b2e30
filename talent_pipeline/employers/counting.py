"""Moves between employers to yearly flows and turnover."""

import logging
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from talent_pipeline.employers import tables
from talent_pipeline.employers.merges import suggest_merges
from talent_pipeline.flows.counting import CELL, counts_sql, define_units, judged_years, prepare
from talent_pipeline.flows.tables import CAREER_DUMP, EMPLOYER_MOVES, EMPLOYER_NAMES, POOLED
from talent_pipeline.flows.years import announce
from talent_pipeline.lake.engine import limited_connection, register
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.table import Stored, Table
from talent_pipeline.settings import Settings

log = logging.getLogger(__name__)

READS = (EMPLOYER_MOVES, EMPLOYER_NAMES, CAREER_DUMP)
LARGEST = """
SELECT
    employer_id, any_value(name) AS name, sum(records) AS records,
    bool_or(list_has_any($always, [lower(name), lower(written)])) AS is_always
FROM employer_names WHERE employer_id IS NOT NULL GROUP BY employer_id
ORDER BY is_always DESC, records DESC, employer_id LIMIT $most
"""
POOLING = """
CREATE VIEW pooled AS
SELECT
    person, year, left_year, weight, is_first,
    CASE WHEN origin IS NOT NULL THEN coalesce(origins.employer_id, 'other') END AS origin,
    CASE WHEN destination IS NOT NULL THEN coalesce(destinations.employer_id, 'other') END AS destination
FROM employer_moves
LEFT JOIN employers AS origins ON origins.employer_id = origin
LEFT JOIN employers AS destinations ON destinations.employer_id = destination;
CREATE VIEW between_employers AS
FROM pooled WHERE origin IS NOT NULL AND destination IS NOT NULL;
"""


def count_employers(careers: Mapping[Table, Stored], settings: Settings, scratch: Path) -> Output:
    """`careers` holds READS. What does not fit in memory spills to `scratch`."""
    always = [name.lower() for name in settings.employers.always]
    with limited_connection(settings.flows.memory_limit, scratch) as connection:
        for table in READS:
            register(connection, table.name, careers[table])
        employers = connection.execute(LARGEST, {"always": always, "most": settings.employers.max_employers}).df()
        if employers.empty:
            log.info("The input names no employers, so the employer tables are empty.")
            return Output({})
        connection.register("employers", employers[["employer_id"]])
        (dump,) = connection.table("career_dump").to_arrow_table().to_pylist()
        connection.execute(POOLING)
        define_units(connection, "employer_moves")
        prepare(connection, "between_employers")
        turnover_sql = Path(__file__).with_name("turnover.sql").read_text(encoding="utf-8")
        flows = connection.sql(counts_sql("between_employers", CELL)).to_arrow_table().to_pandas()
        turnover = (
            connection.sql(turnover_sql, params={"last_year": int(dump["as_of"][:4])}).to_arrow_table().to_pandas()
        )
    pool = pd.DataFrame({"employer_id": [POOLED], "name": "Other employers", "is_always": False})
    return Output(
        {
            tables.EMPLOYERS: pd.concat(
                [employers[pool.columns], pool.head(int(turnover["employer_id"].eq(POOLED).any()))]
            ),
            tables.EMPLOYER_FLOWS: flows,
            tables.EMPLOYER_TURNOVER: turnover,
            tables.EMPLOYER_YEAR_TOTALS: year_totals(flows, turnover, settings, dump),
            tables.EMPLOYER_MERGES: suggest_merges(employers),
        }
    )


def year_totals(flows: pd.DataFrame, turnover: pd.DataFrame, settings: Settings, dump: dict) -> pd.DataFrame:
    """Years are judged by all hires, of which there are more than moves."""
    hires = turnover.loc[turnover["hires"] > 0, ["year", "hires"]].rename(columns={"hires": "flow"})
    years = judged_years(hires, settings.flows, dump)
    announce(years)
    moves = years["year"].map(flows.groupby("year")["flow"].sum()).fillna(0)
    for column in ("estimated_moves", "estimated_lower", "estimated_upper"):
        years[column] *= moves / years["moves"]
    return years.assign(moves=moves.where(years["status"] != "missing"))[tables.EMPLOYER_YEAR_TOTALS.names]
