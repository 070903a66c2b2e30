"""Check-ins to next positions and a plan for movable points."""

import logging

import dagster as dg
import pandas as pd

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.trajectory import tables
from talent_pipeline.trajectory.checkins import Checkins, read_checkins

log = logging.getLogger(__name__)

RAW = ("raw/checkins", "raw/checkins_transfer")


@dg.multi_asset(
    **declare(
        tables.SCORES,
        tables.PREDICTIONS,
        tables.PLACES,
        tables.POINTS,
        tables.NEAREST,
        tables.POINT_SCORES,
        tables.INPUT_COUNTS,
        "trajectory_model",
        deps=RAW,
        group="trajectory",
        settings=["trajectory"],
    )
)
def trajectory(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Backtests six models, predicts each user's next positions with the chosen one, and places the movable points."""

    def build(lake: Lake) -> Output:
        checkins = _read(lake)
        found = checkins.accounting | checkins.findings
        log.info("Check-ins: %s.", "; ".join(f"{name}: {count:,}" for name, count in found.items() if count))

        from safetensors.numpy import save

        from talent_pipeline.trajectory.competition import compete

        result = compete(checkins.tracks, checkins.external, lake.settings.trajectory, lake.settings.seed)
        counts = pd.DataFrame(checkins.findings.items(), columns=tables.INPUT_COUNTS.names)
        return Output(
            tables={**result.tables, tables.INPUT_COUNTS: counts},
            model={f"{result.winner}.safetensors": save(result.weights)},
            rejects=checkins.rejects,
            accounting=checkins.accounting,
            input_rows=checkins.input_rows,
            metadata={"published": result.winner, **result.headline, **checkins.findings},
        )

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(tables.ABLATION, deps=RAW, group="trajectory", settings=["trajectory"], study=True))
def trajectory_parts(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Leaves out each part of the paper's model and of the place mixture in turn."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.trajectory.ablation import ablate

        checkins = _read(lake)
        scores = ablate(checkins.tracks, checkins.external, lake.settings.trajectory, lake.settings.seed)
        return Output(tables={tables.ABLATION: scores})

    yield from lake.materialize(context, build)


def _read(lake: Lake) -> Checkins:
    return read_checkins(lake.raw_files("checkins"), lake.raw_files("checkins_transfer"), lake.settings.input)
