"""The paper's studies of E-GRUs-D: how many layers, and how long a window."""

import pandas as pd

from talent_pipeline.lake.output import Output
from talent_pipeline.lake.table import Table
from talent_pipeline.links.backtest import Split, score_row
from talent_pipeline.links.contacts import Contacts
from talent_pipeline.links.models.baselines import DecayedCount
from talent_pipeline.links.models.recurrent import Recurrent
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import from_contacts

VALUES = {"layers": (1, 2, 3), "window": (5, 7, 9, 11, 13, 15)}
MORE_WORK = 10  # a study is asked for, so it may take longer than the yearly run


def vary(table: Table, contacts: Contacts, settings: LinksSettings, seed: int) -> Output:
    """One row per value of the setting in the table's first column. Nothing is chosen, so nothing is held back."""
    split = Split.of(from_contacts(contacts.frame, settings)[0])._replace(selection=range(0))
    setting, rows = table.names[0], [score_row(DecayedCount.name, split.trial(DecayedCount()))]
    for value in VALUES[setting]:
        varied = settings.model_copy(update={setting: value, "network_work": settings.network_work * MORE_WORK})
        rows.append(score_row("E-GRUs-D", split.trial(Recurrent("E-GRUs-D", varied, seed))) | {setting: value})
    return Output({table: pd.DataFrame(rows, columns=table.names)})
