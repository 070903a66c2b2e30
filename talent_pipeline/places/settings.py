"""The `[places]` section of pipeline.toml."""

from pydantic import Field

from talent_pipeline.section import Section


class PlacesSettings(Section):
    overrides: dict[str, str] = Field(
        default={},
        description='Location strings and where they are, as in `"Cambridge" = "us-ma-cambridge"`. The right side is a '
        'region id, a place written in full, or `""` to leave the string unresolved. Case and spacing do not matter.',
    )
    own_region_km: float = Field(
        default=50,
        ge=0,
        le=20_000,
        description="A town joins the nearest region of raw/regions within this distance. With 0, only strings that "
        "are a listed region's id or name join it.",
    )
