"""The tables of the `flows` group."""

from talent_pipeline.lake.table import Column, Table

RESERVED_IDS = {"other": "other (input)"}  # the warehouse pools small flows into the region `other`

YEAR = Column("year", "INTEGER", "Calendar year.")
REGION_ID = Column("region_id", "VARCHAR", "Joins to regions.region_id.")
ORIGIN = Column("origin", "VARCHAR", "The region left. Joins to regions.region_id.")
DESTINATION = Column("destination", "VARCHAR", "The region reached. Joins to regions.region_id.")
COUNTS = (
    Column("flow", "DOUBLE", "Moves, weighted if the input has weights."),
    Column("people", "BIGINT", "Distinct people behind those moves."),
    Column("first_moves", "BIGINT", "Those people for whom this is the year's first move. Sums count nobody twice."),
)

REGIONS = Table(
    "regions",
    "The regions between which people move.",
    (
        Column("region_id", "VARCHAR", "The region's id, the same from dump to dump."),
        Column("name", "VARCHAR", "Its name."),
        Column("country", "VARCHAR", "Its country's ISO 3166 alpha-2 code, where known."),
        Column("latitude", "DOUBLE", "Degrees north, where known."),
        Column("longitude", "DOUBLE", "Degrees east, where known."),
    ),
    key=("region_id",),
    access="shared",
)

PLACES = Table(
    "places",
    "Each distinct location string of the input, and its region.",
    (
        Column("location", "VARCHAR", "The string as written."),
        Column("region_id", "VARCHAR", "Its region; null if unresolved."),
        Column("records", "BIGINT", "Input rows with this string."),
        Column("reason", "VARCHAR", "Why it is unresolved."),
        Column("suggestions", "VARCHAR", "Region ids that it may mean, for the commonest unresolved strings."),
    ),
    key=("location",),
)

YEARS = Table(
    "years",
    "Every year from the first move to the last, and whether it can be trusted.",
    (
        YEAR,
        Column("moves", "DOUBLE", "The sum of the year's flows; null for a missing year."),
        Column("status", "VARCHAR", "`complete`, `provisional` (under-reported) or `missing` (no data)."),
    ),
    key=("year",),
    access="shared",
)

FLOWS = Table(
    "flows",
    "Moves from one region to another. Origin = destination counts changes of employer inside a region.",
    (YEAR, ORIGIN, DESTINATION, *COUNTS),
    key=("year", "origin", "destination"),
    access="shared",
    yearly=True,
)

RESIDENTS = Table(
    "region_residents",
    "How many profiles were in each region. Empty for ready-made flows.",
    (
        YEAR,
        REGION_ID,
        Column("residents", "DOUBLE", "Profiles there when the year began, weighted like flows."),
        Column("people", "BIGINT", "The same, unweighted."),
    ),
    key=("year", "region_id"),
)

SEGMENT_FLOWS = Table(
    "segment_flows",
    "Flows split by each segment column.",
    (
        YEAR,
        Column("segment", "VARCHAR", "The input column, such as occupation."),
        Column("value", "VARCHAR", "Its value in the job moved to."),
        ORIGIN,
        DESTINATION,
        *COUNTS,
    ),
    key=("year", "segment", "value", "origin", "destination"),
    access="shared",
)
