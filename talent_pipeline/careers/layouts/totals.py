"""The rows of a statistical table that are sums of its other rows, and would count people twice."""

import json
import logging
import re
from itertools import pairwise

import numpy as np
import pandas as pd

from talent_pipeline.careers.layouts.wide_tables import ENDS
from talent_pipeline.errors import ask
from talent_pipeline.places.continents import CONTINENTS, countries_by_continent
from talent_pipeline.reading.columns import key
from talent_pipeline.reading.frames import Rows
from talent_pipeline.reading.names import lookalikes
from talent_pipeline.reading.values import TOTALS

log = logging.getLogger(__name__)

_TOTAL_IN_NAME = r"(.*[\W_])?(sub)?(totals?|totale|totaal|insgesamt|gesamt|итого|合计|合計|总计)([\W_].*)?"
TOTAL = rf"(?i){TOTALS}|{_TOTAL_IN_NAME}|tot|_t|all( \w+s)?( combined)?"
_ALL_PEOPLE = rf"{TOTAL}|both( sexes)?|persons|ensemble"
_EVERYWHERE = rf"{TOTAL}|world|wld|.* tot mig.*"  # the last is from the IRS
_UNION = (
    r"(?i)(EU|EA|EEA)[-_ ]?\d\d.*|European Union.*|Euro ?(area|zone).*|OECD.*|G-?(7|20)|(high|low|.*middle)[- ]income.*"
)
_GROUP = r"(?i)EFTA|EUR|N?EU\d*(_\w+)?|(extra|ext|non)[-_ ]?(EU|OECD).*|ASEAN|BRICS"  # a sum, or the rest of the world
_MEMBERS = ("DE", "DEU", "Germany", "FR", "FRA", "France")
_UNITS = (
    r"unit.*|measure.*|uom|indic.*|variable|statistic|series.*|agedef|freq|direction|release.*|vintage|version|revision|"
    r"method.*|scenario|variant|estimate.*|report(er|edby|ing.*)|(data)?source|sadj|seasonal.*"
)
_NO_COUNTS = (
    r"(?i).*(margin of error|standard error|(lower|upper) (bound|limit)|percent|%).*|moe|(.* )?(rate|share)|net|"
    r"provisional|preliminary|revised|agi|.*(of which|darunter|di cui)\b.*"
)
MOST = 0.9  # of the cells, since publishers round and suppress
SAMPLE_ROWS = 50_000
CONVINCING = 3  # different sums. One or two can be chance.


def only_chosen(rows: Rows) -> Rows:
    """The rows that `[input.only]` names."""
    columns = {key(name): name for name in rows.frame}
    for name, values in rows.settings.only.items():
        cells = rows.frame[columns.get(key(name), "origin")]
        chosen = cells.fillna("").isin([values] if isinstance(values, str) else values)
        if key(name) not in columns or not chosen.any():
            raise ask(f"No row of raw/flows has {name} = {values}.", "input.only", f'"{name}" = "one of its values"')
        has_column = cells.notna().groupby(rows.origin["file"]).transform("any")
        rows = rows.reject(~chosen & has_column, "not chosen by [input.only]", False)
    return rows


def without_totals(rows: Rows, others: list[str]) -> Rows:
    """The rows that count each person once. `others` are the table's further columns, such as sex or a name."""
    listed, regions = rows.settings.totals, _regions(rows.frame)
    for side in ENDS:
        ids = pd.Series(rows.frame[side].unique(), dtype="str")
        rows = rows.reject(rows.frame[side].isin(ids[ids.str.fullmatch(TOTAL)]), "a total", malformed=False)
        rows = _without(rows, side, _named_sums(rows.frame, side, others) if listed is None else listed)
    if others and rows.frame.duplicated(["period", *ENDS]).any():
        rows = _grand_totals(rows)
        named = {name for name in others if rows.frame[name].drop_duplicates().astype("str").str.fullmatch(TOTAL).any()}
        for name in sorted(others, key=lambda name: name not in named):  # a label settles what its code leaves open
            rows = _one_level(rows, name)
    for span in sorted(rows.frame["span"].unique(), reverse=True)[:-1]:
        frame = rows.frame
        cells = [frame["month"].fillna(0) // span, *(frame[name] for name in ("year", *ENDS))]
        is_part = (frame["span"] == span).groupby(cells).transform("any") & (frame["span"] < span)
        rows = rows.reject(is_part, "part of a period that has a total", malformed=False)
    doubtful: set[str] = set()
    for side in ENDS if listed is None else ():
        rows = _without(rows, side, _evident_sums(rows.frame, side))
        sums, groups = _continents(rows.frame, side)
        rows, doubtful = _without(rows, side, sums), doubtful | set(groups)
    if doubtful:  # the setting replaces these tests, so it must list what they have found too
        found = {id for id in regions - _regions(rows.frame) if not re.fullmatch(TOTAL, id)}
        raise ask(
            f"In raw/flows, the regions {_some(list(doubtful))} may include countries that are listed too.",
            "input",
            f"totals = {json.dumps(sorted(found | doubtful), ensure_ascii=False)}  # all the regions to leave out",
        )
    return rows


def _regions(frame: pd.DataFrame) -> set[str]:
    return {id for side in ENDS for id in frame[side].unique()}


def _without(rows: Rows, side: str, ids: list[str]) -> Rows:
    if ids and rows.settings.totals is None:
        log.warning("These %ss are sums of others, and are left out (see totals under [input]): %s.", side, _some(ids))
    return rows.reject(rows.frame[side].isin(ids), "a total", malformed=False) if ids else rows


def _some(ids: list[str]) -> str:
    return ", ".join(sorted(ids)[:20]) + (" and more" if len(ids) > 20 else "")


def _named_sums(frame: pd.DataFrame, side: str, others: list[str]) -> list[str]:
    """The ids that are called a total, by themselves or in a column of names beside them."""
    ids = pd.Series(frame[side].unique(), dtype="str")
    found = set(ids[ids.str.fullmatch(_EVERYWHERE) | (ids.str.fullmatch(_UNION) & ids.isin(_MEMBERS).any())])
    for name in others:
        if re.search("name|label|desc", key(name)) or lookalikes(side, [name]):
            labels = frame[[side, name]].drop_duplicates()
            total = labels[name].astype("str").str.fullmatch(_EVERYWHERE).groupby(labels[side]).all()
            found |= set(total.index[total]) if not total.all() else set()
    return list(found)


def _evident_sums(frame: pd.DataFrame, side: str) -> list[str]:
    """The ids whose flows equal those of all the others, or those of the ids that begin with them, as DE1 does DE."""
    other = ENDS[side == "origin"]
    if len(frame) > SAMPLE_ROWS:  # some of the regions at the other end are evidence enough
        frame = frame[frame[other].isin(frame[other].unique()[:: len(frame) // SAMPLE_ROWS])]
    codes, ids = pd.factorize(frame[side].astype("str"))
    table = pd.DataFrame({"id": codes, "cell": frame.groupby(["period", other]).ngroup(), "flow": frame["flow"]})
    table = table[(frame[side] != frame[other]) & (frame["flow"] > 0)]
    if table.empty:
        return []
    stems = {id.rstrip("0"): number for number, id in enumerate(ids)}
    stems = {stem: number for stem, number in stems.items() if stem}
    within = np.array(
        [next((stems[id[:n]] for n in range(len(id.rstrip("0")) - 1, 0, -1) if id[:n] in stems), -1) for id in ids]
    )
    doubtful: list[str] = []

    def judge(parts: pd.DataFrame) -> list[int]:
        """The ids that equal their `parts`, which have the id of their supposed sum."""
        if parts.empty:
            return []
        both = parts.groupby(["id", "cell"])["flow"].agg(["sum", "size"])
        own = table[table["id"].isin(parts["id"].unique())].groupby(["id", "cell"])["flow"].sum()
        both = both[both["size"] > 1].join(own, how="inner")
        both = both.assign(equal=_equal(both["flow"], both["sum"])).groupby("id")
        equal = both["equal"].mean() >= MOST
        sure = both["flow"].nunique() >= CONVINCING
        doubtful.extend(ids[equal.index[equal & ~sure]])
        return list(equal.index[equal & sure])

    parents = within[table["id"]]
    sums = judge(table.assign(id=parents)[parents >= 0])
    rest = table[~table["id"].isin(sums)]
    if len(rest):
        largest = rest.groupby("id")["flow"].sum().idxmax()
        sums += judge(rest[rest["id"] != largest].assign(id=largest))
    doubtful.extend(ids[_sums_of_most(table[~table["id"].isin(sums)])])
    if doubtful := [id for id in dict.fromkeys(doubtful) if id not in ids[sums]]:
        log.warning(
            "These %ss may be sums of others: %s. If so, list them in totals under [input].", side, _some(doubtful)
        )
    return list(ids[sums])


def _sums_of_most(table: pd.DataFrame) -> list[int]:
    """Those of the three largest ids that equal all smaller ones, or all but one: a country beside `Abroad`."""
    totals, found = table.groupby("id")["flow"].sum().sort_values(), list[int]()
    for position in range(max(len(totals) - 3, 2), len(totals)):
        id, smaller = totals.index[position], totals.iloc[:position].drop(found)
        spare = (smaller - (smaller.sum() - totals[id])).abs().idxmin()
        own = table[table["id"] == id].groupby("cell")["flow"].sum()
        for parts in (smaller.index, smaller.index.drop(spare)):
            sums = table[table["id"].isin(parts)].groupby("cell")["flow"].sum().reindex(own.index)
            if len(parts) > 1 and own.nunique() >= CONVINCING and _equal(own, sums).mean() >= MOST and id not in found:
                found.append(id)
    return found


def _continents(frame: pd.DataFrame, side: str) -> tuple[list[str], list[str]]:
    """The continents that are the sums of their listed countries, and the groups that may be.

    A continent with less flow than its countries is the rest of it.
    """
    ids = list(frame[side].unique())
    groups = [id for id in ids if re.fullmatch(_GROUP, id)] if not set(_MEMBERS).isdisjoint(ids) else []
    members = countries_by_continent(ids)
    if not members:
        return [], groups
    flow = frame["flow"][frame["origin"] != frame["destination"]].groupby(frame[side]).sum()
    flows = {id: (flow.get(id, 0), flow[flow.index.isin(countries)].sum()) for id, countries in members.items()}
    sums = [id for id, (own, listed) in flows.items() if MOST * listed <= own <= listed / MOST]
    rests = [id for id, (own, listed) in flows.items() if own < MOST * listed and id.casefold() in CONTINENTS]
    return sums, groups + [id for id in members if id not in (*sums, *rests)]


def _equal(total: pd.Series, parts: pd.Series) -> pd.Series:
    return (total - parts).abs() <= 0.01 * total


def _cells(rows: Rows) -> pd.Series:
    return rows.frame.groupby(["period", "span", *ENDS, rows.origin["file"]]).ngroup()


def _overlap(values: pd.Index) -> bool:
    """Whether one range lies inside another, as 15-24 does in 15-64 and 65-74 in 65+."""
    ends = pd.Series(values).str.extract(r"^\D*(\d{1,3}) ?(?:(?:-|–|to) ?(\d{1,3})\b|(\+))").dropna(subset=0)
    ranges = sorted(set(zip(ends[0].astype(int), -ends[1].astype(float).fillna(np.inf), strict=True)))
    return any(inner[1] >= outer[1] and inner[0] < -outer[1] for outer, inner in pairwise(ranges))


def _repeats(frame: pd.DataFrame, cell: pd.Series, name: str) -> bool:
    """Whether each value is another breakdown of the same people: all have the same sum, of different parts."""
    parts = frame.groupby([cell, name])["flow"].agg(["sum", "max"]).groupby(level=0)
    least, most = parts.min(), parts.max()
    same = _equal(most["sum"], least["sum"]) & (most["max"] != least["max"])
    return bool(same.mean() >= MOST and most["sum"].nunique() >= CONVINCING)


def _grand_totals(rows: Rows) -> Rows:
    """With coded totals of several breakdowns, a flow's rows add up to a multiple of the largest: the flow."""
    flow, cell = rows.frame["flow"], _cells(rows)
    is_largest = flow == flow.groupby(cell).transform("max")
    cells = flow.groupby(cell).agg(["max", "sum", "size"]).assign(largest=is_largest.groupby(cell).sum())
    cells = cells.query("size > 4 and max > 0")
    times = (cells["sum"] / cells["max"]).round()
    exact = (times > 2) & (times == times.median()) & (cells["sum"] == times * cells["max"]) & (cells["largest"] == 1)
    if rows.settings.only or not exact.mean() >= MOST or cells["max"].nunique() < CONVINCING:
        return rows
    return rows.reject(flow.index != flow.groupby(cell).transform("idxmax"), "part of a total", malformed=False)


def _one_level(rows: Rows, name: str) -> Rows:
    """Where a column such as sex splits a flow and also gives its total, only the total."""
    frame = rows.frame.fillna({name: ""})  # a total may go without a label
    cell = _cells(rows)
    split = frame[name].groupby(cell).transform("nunique") > 1
    if not split.any() or key(name) in map(key, rows.settings.only):
        return rows
    frame, cell = frame[split], cell[split]
    values = frame.groupby(name)["flow"].sum().sort_values(ascending=False).index

    def question(cause: str) -> Exception:
        chosen = f'"{name}" = "{values[0][:40]}"  # or a list of the values that add up'
        return ask(f"{rows.origin['file'][frame.index[0]]}: {cause}.", "input.only", chosen)

    if re.fullmatch(_UNITS, key(name)) or values.str.fullmatch(_NO_COUNTS).any():
        raise question(f"column {name} gives each flow in several ways, which may not add up")
    named = values[values.str.fullmatch(_ALL_PEOPLE + "|t" * (key(name) in ("sex", "gender")))]
    is_total = frame[name] == (*named, *values)[0]
    if not len(named):
        parts = frame[~is_total].groupby(cell).agg(sum=("flow", "sum"), size=(name, "nunique")).query("size > 1")
        both = parts.join(frame["flow"][is_total].groupby(cell).sum(), how="inner").query("flow > 0")
        if 2 * len(both) < len(parts) or not _equal(both["flow"], both["sum"]).mean() >= MOST:
            if _overlap(values) or _repeats(frame, cell, name):
                raise question(f"the values of column {name} overlap, so their flows may not add up")
            if (
                re.fullmatch("0+|99+|T", values[0])
                and both["flow"].nunique() >= CONVINCING
                and (both["flow"] >= both["sum"]).all()
            ):
                raise question(f"in column {name}, {values[0]} may be the total of the other values")
            return rows
        if both["flow"].nunique() < CONVINCING and values[0] != "T":
            raise question(
                f"in column {name}, {values[0][:40] or 'an empty cell'} may be the total of the other values"
            )
    log.info("Column %s has a total, %s, which is used without its parts.", name, (*named, *values)[0])
    is_part = ~is_total & is_total.groupby(cell).transform("any")
    return rows.reject(is_part.reindex(rows.frame.index, fill_value=False), "part of a total", malformed=False)
