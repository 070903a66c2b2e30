"""What a new dump changed in the figures of past years."""

from collections.abc import Callable

import pandas as pd

KEY = ["year", "region_id", "measure"]


def exact_totals(flows: pd.DataFrame) -> pd.DataFrame:
    """A row with a null end, as release 0.1 kept them, is the other end's total. That is null where it was hidden."""
    moved = flows[flows["origin"] != flows["destination"]]
    sides = [
        moved.assign(region_id=moved[end], measure=measure)
        for end, measure in (("origin", "outflow"), ("destination", "inflow"))
    ]
    return pd.concat(sides).groupby(KEY)["flow"].sum(min_count=1).reset_index(name="total")


def revise(dump_flows: pd.DataFrame, totals_of: Callable[[pd.DataFrame], pd.DataFrame] = exact_totals) -> pd.DataFrame:
    """The last dump against the one before it, in the years that both cover. `totals_of` gives KEY and `total`."""

    def totals(flows: pd.DataFrame) -> pd.DataFrame:
        return (totals_of if flows[["origin", "destination"]].notna().all(axis=None) else exact_totals)(flows)

    dumps = [flows for _, flows in dump_flows.groupby("dump_order")][-2:]
    if len(dumps) < 2 or not dumps[1]["is_latest"].all():
        return pd.DataFrame()
    before, after = map(totals, dumps)
    sides = [
        frame[frame["year"].isin(other["year"])].set_index(KEY)["total"]
        for frame, other in ((before, after), (after, before))
    ]
    old, new = (side.reindex(sides[0].index.union(sides[1].index), fill_value=0) for side in sides)
    table = pd.DataFrame({"previous": old, "current": new, "change": new - old}).reset_index()
    return table[table["change"].abs() > 1e-9]
