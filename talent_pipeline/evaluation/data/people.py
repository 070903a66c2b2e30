"""Reading the evaluation folder: who was graded, how, and by whom."""

import logging
import re

import pandas as pd

from talent_pipeline.evaluation.data.scale import LABEL_NAMES, read_scale
from talent_pipeline.evaluation.settings import EvaluationSettings
from talent_pipeline.reading.frames import Rows
from talent_pipeline.tabular.columns import CATEGORY, kind_of
from talent_pipeline.tabular.leaks import grade_leaks
from talent_pipeline.tabular.names import ask_for_label, label_by_name, listing, named, squash, without_missing
from talent_pipeline.tabular.roster import Roster, read_roster
from talent_pipeline.tabular.staff import Staff, screen

log = logging.getLogger(__name__)

_RATER_NAMES = (
    r"(rater|reviewer|evaluator|appraiser|assessor|grader|beurteiler)(name|id|code|number)?|(rated|reviewed|graded)by"
    r"|(评价|考核|评分)人",
    r"(line|direct|reporting)?(manager|mgr|supervisor|boss|teamlead(er)?|vorgesetzter)(name|id|code|number)?|reportsto"
    r"|(直属)?(上级|主管)",
)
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
        log.info("%s says who gave the grade, so the models go without it.", listing(raters))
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
    """The rater's column, then those that stand for the same people: their id beside their name, or their team."""
    text = roster.text[roster.others]
    if settings.rater is not None:
        found = [named(roster.text, settings.rater, "[evaluation] rater")] if settings.rater else []
    else:
        found = [name for names in _RATER_NAMES for name in text if re.fullmatch(names, squash(name))]
        found = [name for name in found if _names_people(roster.typed[name]) and name not in settings.keep]
    if not found:
        return []
    rater = roster.text[found[0]]
    twins = [
        name
        for name in text
        if len(pd.MultiIndex.from_arrays([rater, text[name]]).unique()) == text[name].nunique() == rater.nunique()
    ]
    return list(dict.fromkeys([*found, *(name for name in twins if name not in settings.keep)]))


def _names_people(column: pd.Series) -> bool:
    """Under the same names, a column may say yes or no, or hold a manager's score."""
    if kind_of(column) != CATEGORY:
        return column.nunique() > 10 and bool((column.dropna() % 1 == 0).all()) and column.min() > 100
    return column.nunique() > 1 and not {"no", "n", "false", "0"} & {squash(value) for value in column.cat.categories}
