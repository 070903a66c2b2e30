"""The `patterns` group."""

from talent_pipeline.flows.tables import FLOWS, REGIONS, RESIDENTS, SEGMENT_FLOWS, YEARS
from talent_pipeline.lake.stamp import read_stamp
from talent_pipeline.lake.step import Output, step
from talent_pipeline.lake.store import Lake
from talent_pipeline.patterns import tables

BALANCES = (tables.REGION_YEARS, tables.REGION_PARTNERS, tables.REGION_SEGMENTS, tables.PATTERN_YEARS)


@step(group="patterns", reads=(FLOWS, YEARS, RESIDENTS, SEGMENT_FLOWS), writes=BALANCES, settings=("patterns",))
def gains(lake: Lake) -> Output:
    """Net gain, diversity, rankings and top partners, for every region and year."""
    from talent_pipeline.patterns.balance import balances

    results = balances(lake.settings.patterns, **{table.name: lake.read_arrow(table) for table in gains.reads})
    return Output({table: results[table.name] for table in BALANCES})


@step(
    group="patterns",
    reads=(FLOWS, YEARS, REGIONS),
    writes=(tables.REGION_SIMILARITY, tables.REGION_CLUSTERS),
    settings=("patterns",),
)
def peers(lake: Lake) -> Output:
    """Similarity between regions' flows, and the clusters that follow from it."""
    from talent_pipeline.flows.matrices import FlowHistory
    from talent_pipeline.patterns.similarity import compare_regions

    history = FlowHistory.from_tables(
        lake.read(FLOWS), lake.read(YEARS), lake.read(REGIONS), ("complete", "provisional")
    )
    return Output(dict(zip(peers.writes, compare_regions(history, lake.settings.patterns), strict=True)))


@step(group="patterns", reads=(FLOWS,), writes=(tables.REVISIONS,), model="previous_dump", settings=("publish",))
def revised(lake: Lake) -> Output:
    """Past figures that differ from the previous dump's, whose totals are kept as this step's model."""
    from talent_pipeline.patterns.revisions import revise
    from talent_pipeline.publish.suppression import suppress_flows

    _, totals = suppress_flows(lake.read(FLOWS), lake.settings.publish.min_cell)
    saved = lake.read_model("previous_dump") if read_stamp(lake, revised.name).fingerprint else {}
    table, files = revise(totals.drop(columns="hidden_pairs"), read_stamp(lake, "talent_flows").raw, saved)
    return Output({tables.REVISIONS: table}, model=files)
