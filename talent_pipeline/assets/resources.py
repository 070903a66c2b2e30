"""The lake as a Dagster resource, which writes, and as an IO manager, which loads."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd
import pyarrow as pa

from talent_pipeline.assets.raw import observe
from talent_pipeline.assets.records import Events, materializations
from talent_pipeline.assets.specs import VALID, step_of
from talent_pipeline.catalog import TABLES
from talent_pipeline.errors import InputError, is_interrupt, plain_message
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.running import run_step
from talent_pipeline.lake.stamp import read_stamp
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.transaction import transaction
from talent_pipeline.lake.writing import FailedCheck
from talent_pipeline.logs import listening

__all__ = ["Events", "LakeIOManager", "LakeResource"]


class LakeResource(dg.ConfigurableResource):
    """Where the lake is. Each asset opens it anew, and so sees the settings as they are now."""

    root: str

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        """Dagster notes the versions of a step's inputs before the step starts, so raw/ is observed first."""
        if context.run and context.instance:
            observe(context.instance, Lake(self.root))

    @contextmanager
    def open(self, logger: logging.Logger) -> Iterator[Lake]:
        """The locked lake. The product's log goes to the run's, and a user's mistake shows without a traceback."""
        lake = Lake(self.root)
        try:
            with listening(lambda record: logger.log(record.levelno, record.getMessage()), logging.INFO), lake.locked():
                yield lake
        except Exception as error:
            if is_interrupt(error):
                raise dg.DagsterExecutionInterruptedError from None
            if message := str(error) if isinstance(error, FailedCheck) else plain_message(error):
                raise dg.Failure(message, allow_retries=False) from None
            raise

    def materialize(self, context: dg.AssetExecutionContext, build: Callable[[Lake], Output]) -> Events:
        """Stores what `build` returns, as one transaction. It is not called without input, or if nothing has changed.

        An IO manager could not commit several outputs together, and would load them outside the lock.
        """
        step = step_of(context.assets_def)
        check = next(iter(context.selected_asset_check_keys), None)
        with self.open(context.log) as lake:
            before = read_stamp(lake, step.name)
            try:
                stamp = run_step(lake, step, build)
            except FailedCheck as error:
                if check:
                    context.log_event(dg.AssetCheckEvaluation(check.asset_key, VALID, False, description=str(error)))
                raise
            if stamp is None:
                return
            results = list(materializations(context, lake, stamp, before))
        yield from results
        if check:
            yield dg.AssetCheckResult(asset_key=check.asset_key, check_name=VALID, passed=True)


class LakeIOManager(dg.ConfigurableIOManager):
    """Serves your own assets: `def mine(flows: pd.DataFrame)`. The frames that they return go to tables/own."""

    root: str

    def load_input(self, context: dg.InputContext) -> Any:
        """A table as a DataFrame, or as Arrow if so annotated. A model is its files, and a raw folder its paths."""
        lake, name = Lake(self.root), context.asset_key.to_user_string()
        with lake.locked():
            if name.startswith("raw/"):
                return lake.asset_files(name)
            if (own := self.own_file(context)).exists():
                rows = pd.read_parquet(own)
            elif name in TABLES:
                rows = lake.read(TABLES[name])
                if context.has_partition_key and context.has_asset_partitions:
                    rows = rows[rows["year"].isin(map(int, context.asset_partition_keys))]
            elif name.endswith("_model"):
                return lake.read_model(name.removesuffix("_model"))
            else:
                raise InputError(f"The lake holds no table `{name}`.")
        return pa.Table.from_pandas(rows) if context.dagster_type.typing_type is pa.Table else rows

    def handle_output(self, context: dg.OutputContext, obj: pd.DataFrame | pa.Table | None) -> None:
        if obj is None:
            return
        if not isinstance(obj, pd.DataFrame | pa.Table) or context.has_asset_partitions:
            raise InputError("The lake stores unpartitioned DataFrames. Give this asset another `io_manager_key`.")
        lake, rows = Lake(self.root), obj.to_pandas() if isinstance(obj, pa.Table) else obj
        with lake.locked(), transaction(lake.root) as change:
            rows.to_parquet(change.stage(self.own_file(context)))
        context.add_output_metadata({"dagster/row_count": len(rows), "path": str(self.own_file(context))})

    def own_file(self, context: dg.InputContext | dg.OutputContext) -> Path:
        return Lake(self.root).tables / "own" / f"{context.asset_key.to_python_identifier()}.parquet"
