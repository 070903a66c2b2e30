"""The tables that attrition and evaluation both have, declared for either."""

from talent_pipeline.lake.table import Column, Table
from talent_pipeline.tabular.disclosure import impact_sql

COLUMN_NAME = Column("column_name", "VARCHAR", "A column of the input, by its own name.")


def columns_table(name: str) -> Table:
    """For `Staff.columns`."""
    return Table(
        name,
        "What became of each input column.",
        (
            COLUMN_NAME,
            Column("kind", "VARCHAR", "`number`, `date` or `category`."),
            Column(
                "role",
                "VARCHAR",
                "`feature` (the models may use it), `label`, `id`, `period`, `hire date`, `exit date`, `rater`, or "
                "why it is left out: `leak`, `protected`, `identifier`, `constant`, `empty` or `ignored`.",
            ),
            Column("note", "VARCHAR", "Why a leak is one, or how many values could not be read."),
        ),
        key=("column_name",),
        access="shared",
    )


def drivers_table(name: str, measure: str) -> Table:
    """For `reasons.drivers`. `measure` names what the effects are on."""
    return Table(
        name,
        "The columns that move the predictions most. They describe the model, and need not be causes.",
        (
            Column("rank", "INTEGER", "1 for the strongest."),
            COLUMN_NAME,
            Column("importance", "DOUBLE", f"The mean absolute effect on {measure}."),
            Column("share", "DOUBLE", "Its share of all columns' importance."),
            Column(
                "direction",
                "VARCHAR",
                f"What raises {measure}: `higher` or `lower` values, `mixed`, `by category`, `none`.",
            ),
        ),
        key=("rank",),
        access="shared",
    )


def impact_table(name: str, selected: str) -> Table:
    """For `impact.impact_ratios`. `selected` completes "People who ..."."""
    return Table(
        name,
        "Whether the predictions single out one protected group more than another (the four-fifths rule).",
        (
            Column("attribute", "VARCHAR", "The protected column."),
            Column("group_name", "VARCHAR", "One of its values or bands."),
            Column("people", "BIGINT", "People in the group."),
            Column(
                "selected", "BIGINT", f"People who {selected}. In the warehouse, null when they or the rest are few."
            ),
            Column("selection_rate", "DOUBLE", "selected / people."),
            Column("impact_ratio", "DOUBLE", "The rate over the highest rate among groups of ten and 2% or more."),
            Column("below_four_fifths", "BOOLEAN", "Whether the ratio is under 0.8."),
        ),
        key=("attribute", "group_name"),
        access="shared",
        shared_sql=impact_sql(name),
    )
