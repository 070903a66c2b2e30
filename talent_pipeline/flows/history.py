"""Adding today's counts to those of earlier dumps."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from talent_pipeline.flows.tables import DUMP_FLOWS
from talent_pipeline.lake.dumps import Dump

CELL = ["year", "origin", "destination"]


def record_dump(today: Dump, earlier: Sequence[Dump]) -> Dump:
    """`today` with its number, which is the latest dump's if this is that delivery again."""
    number = max((dump.number for dump in earlier), default=0)
    latest = [dump for dump in earlier if dump.number == number]
    if any(same_delivery(dump, today) for dump in latest):
        return replace(today, number=number, marks=sorted(set(today.marks).union(*(dump.marks for dump in latest))))
    return replace(today, number=number + 1)


def same_delivery(dump: Dump, today: Dump) -> bool:
    """The same files, or the same counts. Where other settings explain other counts, the same dates are enough."""
    recounted = dump.recipe != today.recipe and dump.dates == today.dates
    return recounted or not set(dump.marks).isdisjoint(today.marks) or same_counts(dump.flows, today.flows)


def same_counts(kept: pd.DataFrame, flows: pd.DataFrame) -> bool:
    """Where only totals were kept, those that were not hidden are compared."""
    if len(kept) and kept[CELL].isna().any(axis=1).all():
        moved = flows[flows["origin"] != flows["destination"]]
        totals = pd.concat([moved.groupby(["year", end], as_index=False)["flow"].sum() for end in CELL[1:]])
        both = kept.merge(totals, "outer", on=CELL, indicator=True).query("flow_x == flow_x or _merge == 'right_only'")
    else:
        both = kept.merge(flows, "outer", on=CELL) if len(kept) == len(flows) > 0 else None
    if both is None:
        return len(kept) == len(flows)
    return bool((both["flow_x"].fillna(0) - both["flow_y"].fillna(0)).abs().lt(1e-6).all())


def dump_flows(today: Dump, earlier: Sequence[Dump]) -> pd.DataFrame:
    """The rows of `dump_flows`: today's counts, and those of each earlier dump that was counted the same way."""
    dumps = {dump.number: dump for dump in earlier if comparable(dump, today)} | {today.number: today}
    parts = [
        dump.flows.assign(dump=str(order), dump_order=order, is_latest=dump is today)
        for order, dump in enumerate(dumps.values(), 1)
    ]
    return pd.concat(parts, ignore_index=True).reindex(columns=DUMP_FLOWS.names)


def comparable(dump: Dump, today: Dump) -> bool:
    """Format 1 did not note its settings. Its regions tell: most must still be there."""
    if dump.basis:
        return dump.basis == today.basis
    then, now = (pd.concat([each.flows[end] for end in CELL[1:]]).dropna() for each in (dump, today))
    return bool(then.isin(now.unique()).mean() > 0.5)
