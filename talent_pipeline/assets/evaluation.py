"""The evaluation group: grades for every row, and the paper's experiments as a study."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.evaluation import tables
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.reading.frames import Rows, read_frame


@dg.multi_asset(
    **declare(*tables.TABLES, "evaluation_model", deps=["raw/evaluation"], group="evaluation", settings=["evaluation"])
)
def evaluation(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Backtests the grading models, then grades and explains every row with the winner."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.evaluation.results import grade

        return grade(_rows(lake), lake.settings.evaluation, lake.settings.seed)

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(
        tables.RUNS,
        tables.CURVES,
        tables.SHAPES,
        deps=["raw/evaluation"],
        group="evaluation",
        settings=["evaluation"],
        study=True,
    )
)
def evaluation_study(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Ten runs of each of the paper's models, their convergence, and the search over depth and widths."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.evaluation.studies import study

        return study(_rows(lake), lake.settings.evaluation, lake.settings.seed)

    yield from lake.materialize(context, build)


def _rows(lake: Lake) -> Rows:
    return read_frame(lake.raw_files("evaluation"), lake.settings.input, others=True)
