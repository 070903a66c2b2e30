"""The settings as the values that the SQL files take, and the limits."""

import re
from collections.abc import Sequence

from talent_pipeline.careers.outcomes import FIRST_REJECT, Outcome
from talent_pipeline.flows.counting import WEIGHT_UNIT
from talent_pipeline.flows.settings import FlowsSettings
from talent_pipeline.flows.years import DumpDate
from talent_pipeline.lake.engine import literal

NEVER = 32_000  # the end month of an open job; months are SMALLINT
MAX_OVERLAPS = 500  # jobs of one person that outlast a later one


def sql_values(settings: FlowsSettings, date: DumpDate, weighted: bool) -> dict[str, object]:
    return {
        **{outcome.name.lower(): outcome.value for outcome in Outcome},
        "first_reject": FIRST_REJECT.value,
        "never": NEVER,
        "max_overlaps": MAX_OVERLAPS,
        "as_of": date.as_of,
        "horizon": date.horizon,
        "min_stay": settings.min_stay_months,
        "returns": settings.returns,
        "side_roles": any_phrase(settings.side_roles),
        "main_roles": any_phrase(settings.main_roles),
        "weight_unit": WEIGHT_UNIT,
        "weight": f"CASE WHEN records.weight IS NULL THEN {WEIGHT_UNIT} ELSE weights.units END"
        if weighted
        else WEIGHT_UNIT,
        **{f"{job}_segments": segment_list(job, len(settings.segments)) for job in ("left_job", "new_job")},
        "weights_join": "LEFT JOIN weights ON weights.text = records.weight" if weighted else "",
    }


def segment_list(job: str, count: int) -> str:
    return f"[{', '.join(f'{job}.segment_{number}' for number in range(count))}]" if count else "NULL"


def any_phrase(phrases: Sequence[str]) -> str:
    """A SQL string: a pattern for any of the phrases as whole words, with any punctuation between them."""
    spellings = ["[^a-z]+".join(map(re.escape, phrase.lower().split())) for phrase in phrases if phrase.strip()]
    return literal(f"(^|[^a-z])({'|'.join(spellings)})([^a-z]|$)" if spellings else "a^")
