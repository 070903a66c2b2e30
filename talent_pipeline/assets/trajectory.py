"""Check-ins to next positions and a plan for movable points."""

from typing import TYPE_CHECKING

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.trajectory import tables

if TYPE_CHECKING:
    from talent_pipeline.trajectory.checkins import Checkins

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
        from talent_pipeline.trajectory.results import predict_trajectories

        return predict_trajectories(_read(lake), lake.settings.trajectory, lake.settings.seed)

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(tables.ABLATION, deps=RAW, group="trajectory", settings=["trajectory"], study=True))
def trajectory_parts(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Leaves out each part of the paper's model and of the place mixture in turn."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.trajectory.studies import ablate

        checkins = _read(lake)
        return ablate(checkins.tracks, checkins.external, lake.settings.trajectory, lake.settings.seed)

    yield from lake.materialize(context, build)


def _read(lake: Lake) -> "Checkins":
    from talent_pipeline.trajectory.checkins import read_checkins

    return read_checkins(lake.raw_files("checkins"), lake.raw_files("checkins_transfer"), lake.settings.input)
