"""The published counts of moves between regions and between employers, and the patterns that follow from them.

Each result is a table `published_<name>`, which the rules PUBLISHED_COUNTS and RECOMPUTED read.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from talent_pipeline.employers import tables as employers
from talent_pipeline.employers.patterns import employer_patterns
from talent_pipeline.flows import tables as flows
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.forecast.tables import SEGMENT_FORECASTS
from talent_pipeline.lake.table import Rows, Table
from talent_pipeline.patterns import tables as patterns
from talent_pipeline.patterns.balance import balances
from talent_pipeline.patterns.periods import period_balances
from talent_pipeline.patterns.revisions import revise
from talent_pipeline.patterns.similarity import compare_regions
from talent_pipeline.publish.session import Session


@dataclass(frozen=True)
class Network:
    names: Table
    moves: Table
    flows: Table
    years: Table
    period_flows: Table
    periods: Table


REGIONS = Network(flows.REGIONS, flows.MOVES, flows.FLOWS, flows.YEARS, flows.PERIOD_FLOWS, patterns.REGION_PERIODS)
EMPLOYERS = Network(
    employers.EMPLOYERS,
    flows.EMPLOYER_MOVES,
    employers.EMPLOYER_FLOWS,
    employers.EMPLOYER_YEAR_TOTALS,
    employers.EMPLOYER_PERIOD_FLOWS,
    employers.EMPLOYER_PERIODS,
)

# A name can be someone's own words, so it needs min_cell people. Ready-made counts are taken to be as many people.
NAMED = """
    CREATE OR REPLACE TABLE named AS
    WITH listed AS (SELECT $id AS id FROM $names WHERE id <> 'other'),
    large AS (SELECT DISTINCT unnest([origin, destination]) AS id FROM $flows WHERE people >= $min_cell),
    small AS (FROM listed EXCEPT FROM large),
    ends AS (
        SELECT origin AS id, * FROM $moves SEMI JOIN small ON origin = id
        UNION ALL
        SELECT destination, * FROM $moves SEMI JOIN small ON destination = id WHERE origin IS DISTINCT FROM destination
    )
    FROM listed SEMI JOIN large USING (id) UNION ALL SELECT id FROM ends GROUP BY id HAVING $people >= $min_cell
"""
# Ready-made flows may have fractions, and have no weights.
TYPICAL_WEIGHT = """
    SELECT if(bool_and(people = floor(flow)), 1, median(flow / nullif(people, 0))) FROM yearly WHERE flow > 0
"""
RESULTS = """
    CREATE TABLE published_$names AS FROM $names WHERE $id IN (FROM named);
    CREATE TABLE published_$flows AS
    SELECT first_year AS year, origin, destination, flow FROM shown_cells WHERE first_year = last_year;
    CREATE TABLE published_$period_flows AS
    SELECT * EXCLUDE (people) FROM shown_cells SEMI JOIN periodic USING (first_year, last_year);
    CREATE TABLE published_$years AS
    SELECT year, CASE WHEN moves IS NOT NULL THEN coalesce(total, 0) END AS published
    FROM $years LEFT JOIN (SELECT year, sum(flow) AS total FROM published_$flows GROUP BY year) USING (year);
    CREATE TABLE ${flows}_totals AS FROM year_totals;
"""


def share_regions(session: Session) -> float:
    """Returns the typical weight."""
    settings, filled = session.settings.patterns, session.filled
    unit = share_network(session, REGIONS)
    if flows.SEGMENT_FLOWS in filled:
        session.run("segments")
    else:
        keep(session, {flows.SEGMENT_FLOWS.name: pd.DataFrame()})
    if {patterns.REGION_YEARS, patterns.REGION_CLUSTERS, SEGMENT_FORECASTS}.intersection(filled):
        session.run("regions")
        counts, years = session.read("year_counts"), session.read("years")
    if patterns.REGION_YEARS in filled:
        sources = {
            "region_residents": "resident_counts",
            "segment_flows": "segment_counts",
            "return_flows": "return_counts",
        }
        others = {name: session.read(source) for name, source in sources.items()}
        keep(session, balances(settings, flows=counts, years=years, **others))
    if patterns.REGION_CLUSTERS in filled:
        peers: list[Rows] = [session.read("region_similarity"), session.read("region_clusters")]
        if not session.holds(flows.NOTHING_HIDDEN):
            cells, judged, regions = (each.to_pandas() for each in (counts, years, session.read("regions")))
            history = FlowHistory.from_tables(cells, judged, regions, ("complete", "provisional"))
            peers = list(compare_regions(history, settings))
        keep(session, dict(zip(("region_similarity", "region_clusters"), peers, strict=True)))
    if patterns.REVISIONS in filled:
        dumps = session.read("dump_flows WHERE dump_order >= (SELECT max(dump_order) - 1 FROM dump_flows)")
        keep(session, {"revisions": revise(dumps.to_pandas(), lambda cells: published_totals(session, cells))})
    return unit


def share_employers(session: Session) -> float:
    """Returns the typical weight."""
    unit = share_network(session, EMPLOYERS)
    if employers.EMPLOYER_YEARS in session.filled:
        session.run("employers")
        cells, turnover, years = (
            session.read(name).to_pandas() for name in ("year_counts", "turnover_counts", EMPLOYERS.years.name)
        )
        found = employer_patterns(cells, turnover, years, session.settings.patterns)
        keep(session, {table.name: rows for table, rows in found.items()})
    return unit


def share_network(session: Session, network: Network) -> float:
    names = {role: table.name for role, table in vars(network).items()} | {"id": network.names.key[0]}
    if network.moves in session.filled:
        session.execute(NAMED, **names, people="count(DISTINCT person)")
    else:
        session.execute(NAMED, **names | {"moves": network.flows.name}, people="sum(if(people > 0, people, flow))")
    unit = round_cells(session, network.flows.name, network.period_flows.name)
    session.execute(RESULTS, **names)
    if network.periods in session.filled:
        found = period_balances(session.read("period_counts"), session.settings.patterns, names["id"])
        keep(session, {network.periods.name: found})
    return unit


def round_cells(session: Session, yearly: str, periodic: str) -> float:
    """Runs network.sql, and returns the typical weight. That has two digits, and so is nobody's own."""
    session.execute(
        f"CREATE OR REPLACE VIEW yearly AS FROM {yearly}; CREATE OR REPLACE VIEW periodic AS FROM {periodic}"
    )
    ((typical,),) = session.execute(TYPICAL_WEIGHT).fetchall()
    unit = float(f"{typical or 1:.2g}")
    session.round_by(session.key(["(SELECT year::INTEGER, origin, destination, flow::DOUBLE FROM yearly)"]), unit)
    session.run("network")
    return unit


def published_totals(session: Session, cells: pd.DataFrame) -> pd.DataFrame:
    """The regions' totals as the warehouse of that dump showed them."""
    session.connection.register("dump", cells)
    round_cells(session, "dump", "period_flows WHERE false")
    return session.read("year_totals").to_pandas().rename(columns={"id": "region_id"})


def keep(session: Session, results: Mapping[str, Rows]) -> None:
    for name, rows in results.items():
        session.connection.register(f"published_{name}", rows if len(rows) else session.read(f"{name} LIMIT 0"))
