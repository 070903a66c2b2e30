"""Filling the warehouse: each shared table by its own rule."""

from collections.abc import Sequence

from talent_pipeline.catalog import TABLES
from talent_pipeline.flows.tables import POOLED
from talent_pipeline.lake.step import Step
from talent_pipeline.lake.table import Table
from talent_pipeline.publish.networks import EMPLOYERS, REGIONS, share_employers, share_regions
from talent_pipeline.publish.session import Session

REGION_GROUPS = ("flows", "patterns", "forecast")
POOLS = {"regions": "Other (pooled small flows)", "employers": "Other (pooled small employers and flows)"}


def fill_warehouse(session: Session, steps: Sequence[Step]) -> None:
    shared = {table: table.sharing for table in TABLES.values() if table.sharing and table in session.filled}
    step_of = {table: step for step in steps for table in step.tables}
    exact = session.settings.publish.min_cell == 1
    units = dict.fromkeys(POOLS, float(not exact))
    if not exact:
        session.run("rounding")
        for network, share in ((REGIONS, share_regions), (EMPLOYERS, share_employers)):
            if {network.names, network.flows, network.years}.intersection(session.filled):
                units[network.names.name] = share(session)
    for subject, unit in units.items():
        row = [subject, unit * session.settings.publish.min_cell]
        for database in ("restricted", "warehouse"):
            session.connection.execute(f"INSERT INTO {database}.rounding VALUES (?, ?)", row)

    # A small table's own rows could be guessed, so its key comes from all of its group's. A study changes no key.
    keys = {
        group: session.key(t.name for s in steps if s.group == group and not s.study for t in s.tables if t in shared)
        for group in {step_of[table].group for table in shared if table in step_of and not exact}
    }
    session.connection.execute(
        "CREATE TABLE step_keys AS SELECT unnest(?) AS step, unnest(?) AS key",
        [[step.name for step in steps], [keys.get(step.group, "") for step in steps]],
    )
    for table, rule in shared.items():
        group = step_of[table].group if table in step_of else ""
        session.round_by(keys.get(group, ""), units["regions"] if group in REGION_GROUPS else units.get(group, 1))
        copied = exact or (rule.exact_if and session.holds(rule.exact_if))
        insert(session, table, "FROM $table" if copied else rule.query(table.columns))
    for network, listing in ((REGIONS, "flows UNION SELECT destination FROM warehouse.forecasts"), (EMPLOYERS, "")):
        name, (id_column,) = network.names.name, network.names.key
        session.connection.execute(
            f"""INSERT INTO warehouse.{name} ({id_column}, name) SELECT $1, $2
            WHERE $1 IN (SELECT destination FROM warehouse.{listing or network.flows.name}
                UNION SELECT destination FROM warehouse.{network.period_flows.name})
            AND $1 NOT IN (SELECT {id_column} FROM warehouse.{name})""",
            [POOLED, POOLS[name]],
        )


def insert(session: Session, table: Table, query: str) -> None:
    """A column that the query leaves out is null."""
    rows = f"FROM ({table.empty_sql} UNION ALL BY NAME ({query}\n))"
    session.execute(
        f"INSERT INTO warehouse.$table SELECT {table.typed_columns} {rows} {table.order_sql}", table=table.name
    )
