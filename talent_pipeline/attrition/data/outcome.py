"""Which column says who left, and which of its values mean that they did."""

import logging
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from talent_pipeline.attrition.data.dates import dates_of
from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.errors import InputError
from talent_pipeline.reading.date_words import fold
from talent_pipeline.tabular.columns import DATE, kind_of
from talent_pipeline.tabular.leaks import EXIT_NAME
from talent_pipeline.tabular.names import ask_for_label, label_by_name, listing, named, squash, without_missing
from talent_pipeline.tabular.roster import Roster

log = logging.getLogger(__name__)

_LEAVING = (
    r"(employee|emp|staff|has|is|did)?"
    r"(attrition|attrited|left|leaver|leftcompany|turnover|churn|churned|terminated|termd|termed|quit|resigned|exited"
    r"|departed|separated|leaveornot)(flag|status|label|yn|ind)?|(是否)?(离职|流失)"
)
_STAYING = (
    r"(is|still|currently)?(active|employed|current|retained|stayed|stay|retention)(employee)?(flag|status|yn)?"
    r"|(是否)?在职"
)
_STATUS = r"(employment|employee|emp|work|worker|hr)?(status|state)(id|code|flag)?|statut|estado"
LABEL_NAMES = (_LEAVING, rf"(employment|employee|emp|worker)?status|statut|estado|{_STAYING}", r"event")

_YES = re.compile(r"yes|y|1|true|t|ja|oui|si|sim|wahr|vrai|是")
_NO = re.compile(r"no|n|0|false|f|nein|non|nao|falsch|faux|否")
_LEFT = re.compile(
    r"((in)?voluntar(il)?y)?(terminated|termination|termed)(forcause|(in)?voluntar(il)?y)?"
    r"|left|leaver|resigned|quit|exited|departed|separated|attrited|churned|former|exemployee|inactive"
    r"|retired|dismissed|fired|laidoff|withdrawn|ausgetreten|ausgeschieden|sortie?|baja|desligad[oa]|uitdienst|已?离职"
)
_STAYED = re.compile(
    r"active|current|currentemployee|employed|stillemployed|stayed|stay|stayer|retained|onleave|leaveofabsence|在职"
    r"|(full|part)time|permanent|temporary|contractor|onboarding|probation|aktiv|ruhend|actif|ac?tiv[oa]|indienst"
)


def find_outcome(
    roster: Roster, settings: AttritionSettings, exit: str | None, snapshots: bool
) -> tuple[str | None, dict[str, int]]:
    """The label, and by the `_key` of each of its values 1 for left or 0 for stayed.

    Exit dates make do without a label, and so do snapshots, from which leavers vanish.
    """
    text, insisted = (
        roster.text[[name for name in roster.others if name != exit]],
        bool(settings.label or settings.left),
    )
    found = (
        [named(roster.text, settings.label, "[attrition] label")]
        if settings.label
        else label_by_name(text, LABEL_NAMES)
    )
    if found == [exit] or (snapshots and not insisted and all(_marks_nobody(text[name]) for name in found)):
        return None, {}
    try:
        if len(found) != 1:
            error = ask_for_label(text, found, "attrition")
            if dated := [name for name in text if kind_of(roster.typed[name]) == DATE]:
                error = InputError(f'{error}\nOr set hire_date = "..." and exit_date = "..." from {listing(dated)}.')
            raise error
        meanings = read_outcome(without_missing(roster.text[found[0]]), settings.left)
    except InputError:
        if exit and not insisted:
            return None, {}
        raise
    left = [value for value in roster.text[found[0]].cat.categories if meanings.get(_key(value))]
    log.info('Taking %s in "%s" to mean that the person left.', listing(left), found[0])
    return found[0], meanings


def require_known_outcome(roster: Roster, roles: Mapping[str, str]) -> None:
    """A roster to be scored that marks its leavers under another name would have them scored as current staff."""
    own = [name for name in roles if roles[name] in ("label", "exit date")]
    text = roster.text[[name for name in roster.having("ignored") if roster.text[name].count()]]
    marks = [name for name in label_by_name(text, LABEL_NAMES) if not _marks_nobody(text[name])]
    marks += [name for name in text if EXIT_NAME.search(squash(name)) and text[name].nunique() > 1]
    if own and marks and not any(name in roster.text for name in own):
        raise InputError(
            f"The attrition model knows leavers by {listing(own)}, and this file has {listing(marks)} instead. "
            "Rename it, or remove it and any leavers."
        )


def labels_of(roster: Roster, meanings: dict[str, int], by_exit: bool = False) -> np.ndarray:
    """1 for left, 0 for stayed and -1 for neither. Without a label, `by_exit` takes an exit date for left."""
    for name in roster.having("label"):
        label = roster.text[name].cat
        return np.array([meanings.get(_key(value), -1) for value in (*label.categories, "")])[label.codes]
    return (~np.isnat(dates_of(roster, "exit date"))).astype(np.intp) if by_exit else np.full(len(roster.person), -1)


def has_gone(roster: Roster, y: np.ndarray) -> np.ndarray:
    """Whether each row is of a leaver, or its label plainly says that the person went in another way.

    `Retired` does, where only resignations count or a stored model never met it. `Inactive` may be a leave of absence.
    """
    keys = (_key(value) for name in roster.having("label") for value in roster.text[name].cat.categories)
    return (y == 1) | (labels_of(roster, {key: 1 for key in keys if _LEFT.fullmatch(key) and key != "inactive"}) == 1)


def read_outcome(label: pd.Series, left: Sequence[str] | None) -> dict[str, int]:
    """`label` is a categorical that bears the column's name."""
    values = list(label.cat.categories)
    keys = [_key(value) for value in values]
    found = f'The label "{label.name}" holds {listing(values)}' if values else f'The label "{label.name}" is empty'
    if keys in (["x"], ["yes"], ["y"], ["1"]) and label.hasnans and re.fullmatch(_LEAVING, squash(str(label.name))):
        return {keys[0]: 1, "": 0}  # ticks and blanks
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
        rules = [(_LEFT, True), (_STAYED, False)]
        if not re.fullmatch(_STATUS, squash(str(label.name))):  # under "Status", 1 may mean either
            rules += [(_YES, yes), (_NO, not yes)]
        meanings = [next((meaning for words, meaning in rules if words.fullmatch(key)), None) for key in keys]
        if None in meanings:
            unclear = [value for value, meaning in zip(values, meanings, strict=True) if meaning is None]
            raise InputError(
                f"{found}, and it is not plain what {listing(unclear)} means. Under [attrition] in pipeline.toml, set "
                'left = "..." to the value, or list of values, that means the person left. All others count as stayed.'
            )
    if len(set(meanings)) < 2:
        raise InputError(f"{found}, all meaning {'left' if meanings[0] else 'stayed'}. A model needs both kinds.")
    return {key: int(bool(meaning)) for key, meaning in zip(keys, meanings, strict=True)}


def _marks_nobody(label: pd.Series) -> bool:
    return label.nunique() < 2 or all(_STAYED.fullmatch(_key(value)) for value in label.cat.categories)


def _key(value: str) -> str:
    """A spreadsheet may save 1 as 1.0 or 1,00. A sign counts, so that -1 is not 1."""
    number = re.fullmatch(r"\s*(-?\d+)([.,]0*)?\s*", value)
    return number[1] if number else fold(squash(value)) or value
