"""Which edition of the results the databases and the reports were last built from."""

from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.transaction import Transaction


def receipt(lake: Lake, name: str) -> str:
    path = lake.state / name
    return path.read_text(encoding="utf-8") if path.exists() else ""


def stage_receipt(change: Transaction, lake: Lake, name: str, edition: str) -> None:
    change.stage(lake.state / name).write_text(edition, encoding="utf-8")
