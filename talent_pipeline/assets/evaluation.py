"""The evaluation group: grades for every row, and the paper's experiments as a study."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.evaluation import tables
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake


@dg.multi_asset(
    **declare(*tables.TABLES, "evaluation_model", deps=["raw/evaluation"], group="evaluation", settings=["evaluation"])
)
def evaluation(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Backtests the grading models, then grades and explains every row with the winner."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.evaluation.grading import grade
        from talent_pipeline.evaluation.people import read_people

        settings = lake.settings
        staff, grades = read_people(lake.raw_files("evaluation"), settings.input, settings.evaluation, settings.seed)
        result = grade(staff, grades, settings.evaluation, settings.seed)
        return Output(result.tables, result.model, staff.rejects, staff.accounting, staff.input_rows, result.summary)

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
        from talent_pipeline.evaluation.people import read_people
        from talent_pipeline.evaluation.study import compare, search_shapes

        settings = lake.settings
        staff, _ = read_people(lake.raw_files("evaluation"), settings.input, settings.evaluation, settings.seed)
        scores, curves = compare(staff, settings.evaluation.hidden, settings.seed)
        return Output({tables.RUNS: scores, tables.CURVES: curves, tables.SHAPES: search_shapes(staff, settings.seed)})

    yield from lake.materialize(context, build)
