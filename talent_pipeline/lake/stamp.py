"""What the lake remembers of each step's last run."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.transaction import Transaction


class Stamp(BaseModel):
    recipe: str = ""  # a digest of its settings and code; empty until the step has succeeded
    inputs: dict[str, str] = {}  # the version of each asset that it read
    outputs: dict[str, str] = {}  # and of each that it wrote
    built_at: float = 0  # seconds since 1970
    simulated: bool = False
    failed: bool = False
    warnings: list[str] = []  # said again when the work is skipped
    metadata: dict[str, Any] = {}


def stamp_path(lake: Lake, name: str) -> Path:
    return lake.state / "stamps" / f"{name}.json"


def read_stamp(lake: Lake, name: str) -> Stamp:
    path = stamp_path(lake, name)
    return Stamp.model_validate_json(path.read_bytes()) if path.exists() else Stamp()


def stage_stamp(change: Transaction, lake: Lake, name: str, stamp: Stamp) -> None:
    change.stage(stamp_path(lake, name)).write_text(stamp.model_dump_json(), encoding="utf-8")


def stamps_by_asset(lake: Lake) -> dict[str, Stamp]:
    """For each stored table and model, the stamp of the step that wrote it last."""
    paths = sorted((lake.state / "stamps").glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    return {name: stamp for stamp in (read_stamp(lake, path.stem) for path in paths) for name in stamp.outputs}


def simulated_assets(lake: Lake) -> set[str]:
    """The names of the tables and models that come from simulated input."""
    return {name for name, stamp in stamps_by_asset(lake).items() if stamp.simulated}
