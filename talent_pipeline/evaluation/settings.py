"""The `[evaluation]` section of pipeline.toml."""

from typing import Annotated

from pydantic import Field

from talent_pipeline.tabular.settings import TabularSettings


class EvaluationSettings(TabularSettings):
    grades: tuple[str | float, ...] | None = Field(
        None,
        min_length=2,
        description="Every grade, from worst to best. Default: numbers rise, A is the best letter, and words such as "
        "Bottom, Middle, Top or 差, 中, 良, 优 take their usual order.",
    )
    ungraded: tuple[str | float, ...] = Field(
        (), description="Values of the label that mean no grade, beyond an empty cell, `n/a` and `Not rated`."
    )
    rater: str | None = Field(
        None,
        description='The column of who gave the grade. Default: one named like `Rater` or `Manager`. "" for none.',
    )
    hidden: tuple[Annotated[int, Field(ge=1, le=512)], ...] = Field(
        (16, 10), min_length=1, max_length=4, description="The widths of the belief networks' hidden layers."
    )
