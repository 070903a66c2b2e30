"""Which column says who left, and which of its values mean that they did."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.tabular.names import listing, squash

_LEAVING = (
    r"(employee|emp|staff|has|is|did)?"
    r"(attrition|attrited|left|leaver|leftcompany|turnover|churn|churned|terminated|termd|termed|quit|resigned|exited"
    r"|departed|separated|leaveornot)(flag|status|label|yn|ind)?|(是否)?(离职|流失)"
)
_STAYING = (
    r"(is|still|currently)?(active|employed|current|retained|stayed|stay|retention)(employee)?(flag|status|yn)?"
    r"|(是否)?在职"
)
LABEL_NAMES = (_LEAVING, rf"(employment|employee|emp)?status|{_STAYING}", r"event|label|target|outcome")

_YES = re.compile(r"yes|y|1|true|t|ja|oui|si|sí|sim|wahr|vrai|是")
_NO = re.compile(r"no|n|0|false|f|nein|non|não|falsch|faux|否")
_LEFT = re.compile(
    r"((in)?voluntar(il)?y)?(terminated|termination|termed)(forcause|(in)?voluntar(il)?y)?"
    r"|left|leaver|resigned|quit|exited|departed|separated|attrited|churned|former|exemployee|inactive"
    r"|retired|dismissed|fired|laidoff|已?离职"
)
_STAYED = re.compile(
    r"active|current|currentemployee|employed|stillemployed|stayed|stay|stayer|retained|onleave|leaveofabsence|在职"
)


def read_outcome(label: pd.Series, left: Sequence[str] | None) -> tuple[np.ndarray, list[str]]:
    """1 for left, 0 for stayed and -1 for an empty label, and the values that were taken to mean left.

    `label` is a categorical that bears the column's name.
    """
    values = list(label.cat.categories)
    keys = [_key(value) for value in values]
    found = f'The label "{label.name}" holds {listing(values)}' if values else f'The label "{label.name}" is empty'
    if len(values) < 2:
        raise InputError(
            f"{found}. A model needs both people who left and people who stayed; an empty label means neither, "
            "and only asks for a score."
        )
    if left is not None:
        wanted = {_key(value) for value in left}
        if missing := [value for value in left if _key(value) not in keys]:
            raise InputError(f"{found}, but not {listing(missing)}, which [attrition] left names.")
        meanings: list[bool | None] = [key in wanted for key in keys]
    else:
        # Under a name such as "Active", yes means that the person stayed.
        yes = not re.fullmatch(_STAYING, squash(str(label.name)))
        rules = ((_YES, yes), (_NO, not yes), (_LEFT, True), (_STAYED, False))
        meanings = [next((meaning for words, meaning in rules if words.fullmatch(key)), None) for key in keys]
        if None in meanings:
            unclear = [value for value, meaning in zip(values, meanings, strict=True) if meaning is None]
            raise InputError(
                f"{found}, and it is not plain what {listing(unclear)} means. Under [attrition] in pipeline.toml, set "
                'left = "..." to the value, or list of values, that means the person left. All others count as stayed.'
            )
    if len(set(meanings)) < 2:
        raise InputError(f"{found}, all meaning {'left' if meanings[0] else 'stayed'}. A model needs both kinds.")
    y = np.array([*meanings, -1], dtype=np.int64)[label.cat.codes]
    return y, [value for value, meaning in zip(values, meanings, strict=True) if meaning]


def _key(value: str) -> str:
    """A spreadsheet may save 1 as 1.0 or 1,00. A sign counts, so that -1 is not 1."""
    number = re.fullmatch(r"\s*(-?\d+)([.,]0*)?\s*", value)
    return number[1] if number else squash(value) or value
