"""Reading the evaluation folder: who was graded, how, and by whom."""

import logging
import re

import pandas as pd

from talent_pipeline.evaluation.data.scale import LABEL_NAMES, read_scale
from talent_pipeline.evaluation.settings import EvaluationSettings
from talent_pipeline.reading.frames import Rows
from talent_pipeline.tabular.columns import CATEGORY, kind_of
from talent_pipeline.tabular.identity import discord
from talent_pipeline.tabular.leaks import grade_leaks
from talent_pipeline.tabular.names import ask_for_label, label_by_name, listing, named, squash, without_missing
from talent_pipeline.tabular.roster import Roster, read_roster
from talent_pipeline.tabular.staff import Staff, screen

log = logging.getLogger(__name__)

_WHICH = r"s?(level0?1|l1)?(employee|emp|user|full)?(name|id|code|number|no|email)?"
_RATER_NAMES = (
    r"(rater|reviewer|evaluator|appraiser|assessor|grader|beurteiler(in)?|evaluador|avaliador|évaluateur|beoordelaar"
    rf"|(rated|reviewed|graded|assessed|evaluated|appraised|scored)by){_WHICH}|(评价|考核|评分)人",
    r"(line|direct|immediate|current|workers|people|team|\w+ing)?(manager|mgr|supervisor|boss|lead(er)?|reportsto"
    rf"|vorgesetzter?|führungskraft|responsable|jefe|gestor|leidinggevende){_WHICH}|(直属)?(上级|主管)",
)
_MOST_DISCORD = 0.2
_BESIDE_A_PAY_GRADE = re.compile(r"salary|pay|wage|income|rating")


def read_people(rows: Rows, settings: EvaluationSettings, seed: int) -> tuple[Staff, list[str]]:
    """The prepared table, and the names of its grades from worst to best."""
    roster = read_roster(rows, settings, "evaluation")
    label = _label(roster, settings)
    scale = read_scale(without_missing(roster.text[label]), settings.grades, settings.ungraded)
    log.info('The label is "%s". From worst to best, its grades are %s.', label, listing(scale.grades, 20))
    if scale.ungraded:
        log.info("Taking %s to mean no grade.", listing(scale.ungraded))
    roster = roster.with_roles({label: "label"})
    if raters := _raters(roster, settings):
        log.info('"%s" says who gave the grade, so the models go without it.', raters[0])
    if raters[1:]:
        log.info("They also go without what stands in for it: %s.", listing(raters[1:]))
    roster = roster.with_roles(dict.fromkeys(raters, "rater"))
    return screen(roster, scale.places, grade_leaks, settings, seed), scale.grades


def roles(rows: Rows, settings: EvaluationSettings) -> dict[str, str]:
    """What a run takes the columns for. Raises what a run would."""
    staff, grades = read_people(rows, settings, 0)
    return staff.roles | {"feature": listing(staff.features.names, 30), "grades, worst first": listing(grades, 20)}


def _label(roster: Roster, settings: EvaluationSettings) -> str:
    if settings.label is not None:
        return named(roster.text, settings.label, "[evaluation] label")
    text = roster.text[roster.others]
    found = label_by_name(text, LABEL_NAMES)
    if [squash(name) for name in found] == ["grade"] and any(_BESIDE_A_PAY_GRADE.search(squash(name)) for name in text):
        found = []  # it may be the job's level
    if len(found) != 1:
        raise ask_for_label(text, found, "evaluation")
    return found[0]


def _raters(roster: Roster, settings: EvaluationSettings) -> list[str]:
    """The rater's column, then those that stand in for it."""
    text = roster.text[roster.others]
    if settings.rater is not None:
        found = [named(roster.text, settings.rater, "[evaluation] rater")] if settings.rater else []
    else:
        found = [name for names in _RATER_NAMES for name in text if re.fullmatch(names, squash(name))]
        found = [name for name in found if _names_people(roster.typed[name]) and name not in settings.keep]
    if not found:
        return []
    once = roster.typed[~pd.Series(roster.person).duplicated()]
    twins = [name for name in text if name not in (*found, *settings.keep) and _stands_in(once, name, found[0])]
    return [*found, *twins]


def _stands_in(typed: pd.DataFrame, name: str, rater: str) -> bool:
    """Whether a model could take a leniency for this column's effect: a team, or a site that has one rater."""
    if kind_of(typed[name]) == CATEGORY and discord(typed, name, rater) < _MOST_DISCORD:
        return True
    counts = typed.groupby([name, rater], observed=True).size().groupby(name, observed=True)
    return discord(typed, rater, name) < _MOST_DISCORD and bool((counts.max() > 0.6 * counts.sum()).any())


def _names_people(column: pd.Series) -> bool:
    """Under the same names, a column may say yes or no, or hold a manager's score."""
    if kind_of(column) != CATEGORY:
        numbered = column.min() > 100 or (column.nunique() > 5 and squash(str(column.name)) == "rater")
        return bool(numbered and (column.dropna() % 1 == 0).all())
    return column.nunique() > 1 and not {"no", "n", "false", "0"} & {squash(value) for value in column.cat.categories}
