"""The overview of flows between regions, and that of flows between employers."""

import pandas as pd

from talent_pipeline.report import headlines, maps, outlook, patterns
from talent_pipeline.report.cautions import flow_cautions
from talent_pipeline.report.network import GROUPS, Network, Span
from talent_pipeline.report.page import LINK, SHARE, SIGNED_SHARE, Bars, Grid, Page, Part

TOP = 10
ARROWS, CIRCLES = 40, 400


def overview(network: Network) -> Page:
    span, warehouse, regional = network.span, network.warehouse, network.kind == "region"
    totals, estimate = network.totals(span), headlines.newest_year(network)
    lead = Part(findings=estimate, trust=flow_cautions(network, span))
    if span != network.last_year:
        lead.trust.insert(
            0, f"Most flows of {network.last_year} alone are too small to show, so this page pools {span}."
        )
    command = "NAME" if regional else "--employer NAME"
    lead.steps.append(
        f"Click any {network.kind} to explore it. For a brief to pass on, run `talent-pipeline report {command}`."
    )
    parts = [lead, volume(network, span, totals), balance(network, span, totals)]
    parts += [returners(network, span, totals) if regional else turnover(network), outlook.ahead(network)]
    parts += patterns.parts(network) if regional else []
    newest = max(network.years_that_are("provisional")) if estimate else None
    return Page(
        f"{'Talent flows' if regional else 'Employers'} in {f'{newest} (estimate)' if newest else span}",
        f"Which {network.kind}s gain and lose people, and what to expect next."
        + (f" Counts and rankings are for {span}." if newest else ""),
        [*parts, outlook.track_record(network)],
        warehouse.behind(*GROUPS[network.kind]),
        warehouse.simulated(*GROUPS[network.kind]),
    )


def named(network: Network, span: Span, rows: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """The `columns` of `rows`, under their headings, after a name that leads to the explorer. `rows` is by id."""
    heading = network.kind.capitalize()
    names = {heading: network.names[rows.index], LINK + heading: network.links(rows.index, span)}
    return pd.DataFrame(names, index=rows.index).join(rows[list(columns)].rename(columns=columns))


def volume(network: Network, span: Span, totals: pd.DataFrame) -> Part:
    part = Part("Where people moved")
    part.findings += headlines.volume(network, span) + headlines.largest_corridor(network, span)
    corridors = network.corridors(span, most=ARROWS)
    if len(places := totals.dropna(subset=["latitude", "longitude"])):
        at = places[["latitude", "longitude"]]
        flows = corridors.join(at, on="origin", how="inner").join(at.add_suffix("2"), on="destination", how="inner")
        framed = places.index.isin([*flows["origin"], *flows["destination"], *places.index[:30]])
        places = places[[*at, "size", "net_gain"]].assign(label=places["name"].str.partition(",")[0], framed=framed)
        places = places[framed | (places["size"].rank(ascending=False, method="first") <= CIRCLES)]
        part.add(maps.picture_map(f"Flows in {span}", places, flows, maps.KEY))
    elif len(totals) and network.kind == "region":
        part.text = "There is no map, because no region has coordinates. A region list in raw/regions can give them."
    top = corridors[:TOP]
    table: dict[str, object] = {}
    for heading, end in (("From", "origin"), ("To", "destination")):
        table |= {heading: top[end].map(network.names), LINK + heading: network.links(top[end], span)}
    part.add(
        *outlook.trend_chart("Moves per year", network.whole_trend),
        Grid(f"Largest corridors in {span}", pd.DataFrame({**table, "Moves": top["flow"]}), {"Moves": network.count}),
    )
    return part


def balance(network: Network, span: Span, totals: pd.DataFrame) -> Part:
    ranked = totals.dropna(subset="rank").sort_values("rank")
    part = Part(f"Who gained and who lost in {span}", "Net is arrivals less departures.")
    if network.step:
        part.text += f" One under {2 * network.step:{network.count}} may be rounding, and is not listed."
    if network.kind == "employer":
        part.text += " Only moves from one employer to another count here."
    part.findings += headlines.winners_and_losers(network, span, totals) + headlines.clearest(totals)
    formats = {"In": network.count, "Out": network.count, "Net": network.signed}
    for who, sign in (("gainers", 1), ("losers", -1)):
        most = totals[totals["sign"] == sign].sort_values("net_flow", ascending=sign < 0, kind="stable")[:TOP]
        table = named(network, span, most, {"inflow": "In", "outflow": "Out", "net_flow": "Net"})
        part.add(Grid(f"Top {who} by number", table, formats))
    for who, sign in (("gainers", 1), ("losers", -1)):
        side = ranked[ranked["sign"] == sign][::sign][:TOP]
        rows = side.assign(label=side["name"], value=side["net_gain"], link=network.links(side.index, span))
        note = (
            f"Net as a share of moves in and out, among the {len(ranked):,} {network.kind}s large enough to rank. "
            "A 95% interval that crosses zero may be chance."
        )
        part.add(Bars(f"Top {who} for their size", rows, SIGNED_SHARE, note))
    return part


def returners(network: Network, span: Span, totals: pd.DataFrame) -> Part:
    part = Part("Who comes back", "The share of arrivals who had worked in the region before.")
    rows = totals[totals["return_share"] > 0].nlargest(TOP, "inflow").sort_values("return_share", ascending=False)
    rows = rows[["name", "return_share"]].set_axis(["label", "value"], axis=1)
    note = "The regions with most arrivals."
    part.add(Bars(f"Returners in {span}", rows.assign(link=network.links(rows.index, span)), SHARE, note))
    return part


def turnover(network: Network) -> Part:
    year = network.last_year
    part = Part(
        "Headcount and turnover",
        "These count the profiles in the data, which need not be an employer's whole staff. Hires and departures "
        "include people who came from, or left for, no employer. Attrition is departures over the mean headcount.",
    )
    rows = network.rows(
        f"FROM totals JOIN units USING (kind, id) WHERE {network.pieces(year)} AND attrition_rate IS NOT NULL "
        "ORDER BY headcount DESC, id LIMIT 15"
    ).set_index("id")
    columns = {"headcount": "Headcount", "hires": "Hires", "departures": "Left", "attrition_rate": "Attrition"}
    formats = {**dict.fromkeys(columns.values(), network.count), "Attrition": SHARE}
    part.add(Grid(f"The largest employers in {year}", named(network, year, rows, columns), formats))
    return part
