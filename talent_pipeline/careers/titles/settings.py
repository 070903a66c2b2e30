"""The `[titles]` section of pipeline.toml."""

from pydantic import Field

from talent_pipeline.section import Section


class TitleOverride(Section):
    """What is left out stays as coded, and "" means none."""

    job_function: str | None = None
    seniority: str | None = None
    occupation: str | None = None


class TitlesSettings(Section):
    overrides: dict[str, TitleOverride] = Field(
        default={},
        description='Titles and what they mean, as in `"MTS" = { job_function = "Software", seniority = "Senior" }`. '
        'The keys are `job_function`, `seniority` and `occupation`, and `""` means none. Case and spacing do not '
        "matter.",
    )
