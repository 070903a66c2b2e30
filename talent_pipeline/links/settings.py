"""The `[links]` section of pipeline.toml."""

from pydantic import Field

from talent_pipeline.section import Section


class LinksSettings(Section):
    snapshot_seconds: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="The width of a snapshot. Default: 320 equal snapshots, but none finer than the input's clock.",
    )
    directed: bool = Field(False, description="Whether a contact from A to B differs from one from B to A.")
    link_lifetime_seconds: float = Field(
        0,
        ge=0,
        allow_inf_nan=False,
        description="How long a contact keeps its link alive. Snapshots then overlap, which flatters every score.",
    )
    top_pairs: int = Field(
        10_000, ge=1, le=1_000_000, description="How many of the likeliest pairs, and corridors, are published."
    )
    top_partners: int = Field(5, ge=1, le=20, description="How many new partners are listed for each person.")
    quiet_years: int = Field(3, ge=1, description="A corridor is closed after this many years without a flow.")
    window: int = Field(10, ge=1, le=100, description="How many snapshots the networks read.")
    layers: int = Field(2, ge=1, le=8, description="Stacked recurrent layers in E-GRUs-D and E-LSTM-D.")
    hidden_units: int | None = Field(
        None, ge=1, le=2048, description="Width of a recurrent layer. Default: sqrt(128 + nodes) + 10."
    )
    max_epochs: int = Field(400, ge=1, description="The most epochs that a network trains for in one fit.")
    network_work: float = Field(
        10,
        ge=0,
        description="A network runs only if an epoch takes at most this many billion multiply-adds (corridors: a "
        "tenth of it). 0 leaves the networks out, which saves some seconds.",
    )
