"""The sentences on flows that open a page and end a run.

Each holds for the unrounded counts too. None says that something did not happen: a hidden count may say otherwise.
"""

from typing import Any

import pandas as pd

from talent_pipeline.report.network import Network, Span, beyond_chance
from talent_pipeline.report.page import listed

FEW_REPORTED = 0.1


def with_interval(row: Any, form: str, noun: str = "") -> str:
    """To three digits, which is more than a model knows."""
    value, lower, upper = (format(float(f"{x:.3g}"), form) for x in (row.value, row.lower, row.upper))
    return f"about {value}{noun}" + ("" if pd.isna(row.lower) else f" (80% interval {lower} to {upper})")


def chance(network: Network, z: float, among: int = 1) -> str:
    if beyond_chance(z, among):
        return "more than chance would explain"
    if beyond_chance(z):
        return f"which chance could explain in one of {among:,} {network.kind}s"
    return "too little to tell from chance" + (" and rounding" if network.step else "")


def newest_year(network: Network) -> list[str]:
    """The estimate for the newest year, if that is unfinished."""
    year = network.years[network.years["status"] != "missing"].iloc[-1]
    trend = network.whole_trend.query("measure == 'moves'")
    for row in trend[(trend["year"] == year["year"]) & (trend["basis"] == "estimate")].itertuples():
        return [
            f"Estimate for {row.year}: {with_interval(row, network.count, ' moves')}, of which "
            f"{network.warehouse.about}{year['moves']:{network.count}} are reported so far."
            + " That is so few that it is close to a forecast."
            * bool(year["moves"] < FEW_REPORTED * row.value),
            *extremes(network, row.year, "estimate"),
        ]
    return []


def next_year(network: Network) -> list[str]:
    """The forecast for the first year that has no estimate."""
    trend = network.whole_trend
    for row in trend[trend["basis"] == "forecast"].itertuples():
        last = trend[(trend["basis"] == "counted") & (trend["measure"] == row.measure)][-1:]
        against = "".join(f", against {then.value:{network.count}} in {then.year}" for then in last.itertuples())
        return [f"Forecast for {row.year}: {with_interval(row, network.count, ' moves between regions')}{against}."]
    return extremes(network, int(network.years["year"].max()) + 1, "forecast")


def extremes(network: Network, year: int | None, basis: str) -> list[str]:
    rows = net_flows(network, year, basis)
    measure = "net flow" if network.kind == "region" else "change in headcount"
    ends = [
        f"{word} for {row.name}, at {with_interval(row, network.signed)}"
        for word, side in (("highest", rows[rows["value"] > 0][:1]), ("lowest", rows[rows["value"] < 0][-1:]))
        for row in side.itertuples()
    ]
    opening = "The" if network.kind == "region" else "Among the largest employers, the"
    return [f"{opening} {basis} of {measure} in {year} is {', and '.join(ends)}."] if ends else []


def net_flows(network: Network, year: int | None, basis: str) -> pd.DataFrame:
    """The model's net flows whose sign is not the rounding's, the highest first."""
    return network.rows(
        """
        SELECT id, name, value, lower, upper FROM trends JOIN units USING (kind, id)
        WHERE kind = $kind AND year = $year AND basis = $basis AND measure = 'net_flow'
            AND round(value, $decimals) <> 0 AND abs(value) >= 2 * $step
        ORDER BY value DESC, id
        """,
        year=year,
        basis=basis,
        decimals=network.decimals,
        step=network.step,
    )


def volume(network: Network, span: Span) -> list[str]:
    if span not in network.spans:
        return [f"There are too few moves in {span} to show."]
    moves, before = network.spans[span].moves, network.spans.get(Span(span.first - 1, span.last - 1))
    sentence = f"The data shows {network.warehouse.about}{moves:{network.count}} moves"
    sentence += f" between employers in {span}" if network.kind == "employer" else f" in {span}"
    if network.kind == "region" and network.warehouse.value("SELECT getvariable('has_inside')"):
        sentence += ", those inside a region included"
    if before and span.first == span.last and {span.first - 1, span.first} <= {*network.years_that_are("complete")}:
        sentence += f", against {before.moves:{network.count}} the year before"
    return [sentence + "."]


def largest_corridor(network: Network, span: Span) -> list[str]:
    step, min_cell, two = network.step, network.warehouse.min_cell, network.corridors(span, most=2)
    if two.empty:
        return []
    top, rounded = two.iloc[0], step and span.first < span.last
    tied = rounded and len(two) > 1 and two["flow"][1] > top["flow"] - 2 * step
    # A few hidden people can outweigh it, by their weights or by moving often.
    among = "" if step in (0, min_cell) and top["flow"] >= 4 * step else f" of {min_cell} or more people"
    return [
        f"{'One of the largest corridors' if tied else 'The largest corridor'}{among} in {span} ran from "
        f"{network.names[top['origin']]} to {network.names[top['destination']]}, "
        f"with {'about ' if rounded else ''}{top['flow']:{network.count}} moves."
    ]


def winners_and_losers(network: Network, span: Span, totals: pd.DataFrame) -> list[str]:
    """Over every unit, ranked or not. It is "the largest" only if no rounding could put another first."""
    sentences = []
    for noun, sign in (("gain", 1), ("loss", -1)):
        net = (sign * totals["net_flow"]).sort_values(ascending=False, kind="stable")
        if not (totals["sign"] == sign).any():
            continue
        top = totals.loc[net.index[0]]
        rivals = totals["name"][net.index[1:][net[1:] > net.iloc[0] - 4 * network.step]]
        sentence = (
            f"{top['name']} had {'one of the largest' if len(rivals) else 'the largest'} net "
            f"{noun + ('es' if sign < 0 else 's') if len(rivals) else noun} in {span}: "
            f"{network.warehouse.about}{net.iloc[0]:{network.count}}, {chance(network, top['z'], len(totals))}."
        )
        sentences.append(sentence)
    return sentences


def clearest(totals: pd.DataFrame) -> list[str]:
    """By the end of the interval that is nearer zero, among the ranked that are beyond chance."""
    clear = totals[beyond_chance(totals["z"], len(totals)) & totals["rank"].notna()]
    sides = {
        "gained": clear[clear["net_flow"] > 0].sort_values("lower", ascending=False, kind="stable"),
        "lost": clear[clear["net_flow"] < 0].sort_values("upper", kind="stable"),
    }
    halves = [
        f"{listed((f'{row.name} ({row.net_gain:+.0%})' for row in side.itertuples()), 2)} {verb} most clearly"
        for verb, side in sides.items()
        if len(side)
    ]
    return (
        [f"For their size, among those large enough to rank, {', while '.join(halves)}."]
        if halves and len(clear) > 2
        else []
    )
