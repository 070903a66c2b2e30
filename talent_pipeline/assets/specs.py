"""The policy that all assets share, applied in one place."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from talent_pipeline.catalog import TABLES
from talent_pipeline.lake.step import Step
from talent_pipeline.lake.store import SIDE_FOLDERS
from talent_pipeline.lake.table import Table
from talent_pipeline.lake.versions import code_version

CAREERS_OR_FLOWS = ("careers", "flows")
VALID = "valid"
STUDIES = "_studies"


def declare(
    *outputs: Table | str,
    deps: Sequence[Table | str],
    group: str,
    settings: Sequence[str] = (),
    fed_by: Sequence[str] = (),
    study: bool = False,
) -> dict[str, Any]:
    """The arguments of `dg.multi_asset` for tables and a model (`"pooled_model"`) that are stored together.

    deps: tables, models and folders (`"raw/careers"`). settings: the sections of pipeline.toml that shape the result.
    fed_by: without files in one of these folders, nothing is built. By default, the folders among `deps`, or else
    those that give the flows. A `study` is left out of the yearly run.
    """
    names = [dep if isinstance(dep, str) else dep.name for dep in deps]
    folders = {name.removeprefix("raw/") for name in names if name.startswith("raw/")}.difference(SIDE_FOLDERS)
    specs = [
        describe(output)
        .replace_attributes(
            deps=[name.split("/") for name in names],
            group_name=group + STUDIES * study,
            code_version=code_version(f"assets/{group}.py"),
            skippable=True,
        )
        .merge_attributes(
            metadata={"settings": list(settings), "fed by": sorted(fed_by or folders or CAREERS_OR_FLOWS)}
        )
        for output in outputs
    ]
    check = dg.AssetCheckSpec(
        VALID,
        asset=specs[0].key,
        description="The step's tables have their declared columns, unique keys and finite numbers, and every input "
        "row is accounted for. Checked before anything is stored.",
    )
    return {
        "specs": specs,
        "check_specs": [check],
        "backfill_policy": dg.BackfillPolicy.single_run(),
        "can_subset": True,
    }


def describe(output: Table | str) -> dg.AssetSpec:
    if isinstance(output, str):
        about = f"The trained model in models/{output.removesuffix('_model')}, with its fingerprint, settings and seed."
        return dg.AssetSpec(output, description=about, kinds={"model"})
    schema = dg.TableSchema([dg.TableColumn(c.name, c.type, description=c.meaning) for c in output.columns])
    metadata = {"dagster/column_schema": schema, "key": ", ".join(output.key), "access": output.access}
    return dg.AssetSpec(output.name, description=output.description, metadata=metadata, kinds={"parquet"})


def step_of(assets: dg.AssetsDefinition) -> Step:
    """What the lake needs to know of a declared asset function."""
    outputs, spec = sorted(spec.key.to_user_string() for spec in assets.specs), next(iter(assets.specs))
    return Step(
        name=assets.op.name,
        group=str(spec.group_name).removesuffix(STUDIES),
        inputs=tuple(sorted(dep.asset_key.to_user_string() for dep in spec.deps)),
        outputs=tuple(outputs),
        tables=tuple(table for name, table in TABLES.items() if name in outputs),
        fed_by=tuple(spec.metadata["fed by"]),
        settings=tuple(spec.metadata["settings"]),
        code_version=str(spec.code_version),
        description=(assets.op.description or "").partition("\n")[0],
        study=str(spec.group_name).endswith(STUDIES),
    )
