"""Net gain, diversity, rankings and partners (Xu et al. 2019, doi:10.7544/issn1000-1239.2019.20180674)."""

from pathlib import Path

import pyarrow as pa

from talent_pipeline.flows.tables import RESIDENTS, RETURN_FLOWS, SEGMENT_FLOWS
from talent_pipeline.lake.engine import connect, register
from talent_pipeline.lake.table import Stored
from talent_pipeline.patterns.settings import PatternsSettings

RESULTS = ("region_years", "region_partners", "region_segments", "pattern_years")


def balances(settings: PatternsSettings, **tables: Stored) -> dict[str, pa.Table]:
    """The RESULTS, from the tables flows and years, and optionally region_residents, segment_flows and return_flows.

    The pool `other` counts in its partners' totals, and is itself no region and no partner.
    """
    with connect(threads="1") as connection:  # sums of fractions then come out the same in every run
        for name, rows in tables.items():
            register(connection, name, rows)
        for table in (RESIDENTS, SEGMENT_FLOWS, RETURN_FLOWS):
            if table.name not in tables:
                connection.execute(f"CREATE VIEW {table.name} AS {table.empty_sql}")
        connection.execute("SET VARIABLE min_moves = ?::DOUBLE", [settings.min_moves])
        connection.execute("SET VARIABLE partners = ?", [settings.partners])
        connection.execute(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
        return {name: connection.table(name).to_arrow_table() for name in RESULTS}
