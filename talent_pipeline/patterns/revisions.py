"""What a new dump changed in the figures of past years."""

from collections.abc import Callable

import pandas as pd

KEY = ["year", "region_id", "measure"]


def revise(dump_flows: pd.DataFrame, published_totals: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """The last dump against the one before it, in the years that both cover.

    `published_totals` takes flows to KEY and `total`, which is null where hidden.
    """

    def totals(flows: pd.DataFrame) -> pd.DataFrame:
        if flows[["origin", "destination"]].notna().all(axis=None):
            return published_totals(flows.reset_index(drop=True))
        measure = flows["origin"].isna().map({True: "inflow", False: "outflow"})
        return flows.assign(region_id=flows["origin"].fillna(flows["destination"]), measure=measure, total=flows.flow)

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
