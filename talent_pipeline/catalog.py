"""Every table of the product, from each package's `tables.py`."""

from importlib import import_module

from talent_pipeline.lake.table import Table

GROUPS = ("flows", "patterns", "forecast", "employers", "attrition", "evaluation", "trajectory", "links")

TABLES = {
    table.name: table
    for package in (*GROUPS, "lake")
    for table in vars(import_module(f"talent_pipeline.{package}.tables")).values()
    if isinstance(table, Table)
}
