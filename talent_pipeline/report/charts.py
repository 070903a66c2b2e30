"""The kinds of chart that the pages share, as Vega-Lite.

A picture is laid out here and shown in the reader's font, which may be wider. So a name always starts at a fixed
place and runs into spare room.
"""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

Spec = dict[str, Any]
GAIN, LOSS, GREY, INK = "#1f6fb2", "#c8551b", "#5b6770", "#22303c"
PALETTE = [GAIN, LOSS, "#2a9d78", "#8d5bb0", "#a37d08", GREY, "#d2678f", "#3a94bd", "#7a4b2a", "#6b9322"]
WIDTH, HEIGHT = 400, 220
NAME_WIDTH = 130
FONT = "Arial, Liberation Sans, Helvetica, sans-serif"
THEME = {
    "font": FONT,
    "padding": {"left": 8, "right": 14, "top": 8, "bottom": 4},
    "view": {"stroke": None},
    "axis": {
        "labelColor": INK,
        "labelFlush": False,
        "labelFontSize": 12,
        "titleColor": GREY,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#e9edf1",
        "domainColor": "#c9d1d9",
        "tickColor": "#c9d1d9",
    },
    "legend": {
        "orient": "bottom",
        "labelFontSize": 12,
        "labelLimit": NAME_WIDTH,
        "columnPadding": 24,
        "symbolOpacity": 1,
        "titleFontWeight": "normal",
    },
    "aria": False,  # each chart is one image, described by its title and note
}


def data(rows: pd.DataFrame) -> Spec:
    return {"values": json.loads(rows.to_json(orient="records"))}


def number(field: str, title: str | None, form: str | None = None, **more: Any) -> Spec:
    axis = {"tickCount": 4, **({"format": form} if form else {})}
    return {"field": field, "type": "quantitative", "title": title, "axis": axis, **more}


def whole(field: str, title: str | None = None) -> Spec:
    """An axis of years or other whole numbers. A tick between two has no label, which would repeat one of them."""
    axis = {"tickCount": 6, "tickMinStep": 1, "labelExpr": "datum.value % 1 ? '' : format(datum.value, 'd')"}
    return number(field, title, axis=axis, scale={"zero": False, "nice": False, "padding": 8})


def colours(field: str, domain: Sequence[Any]) -> Spec:
    scale = {"domain": list(domain), "range": PALETTE}
    return {"field": field, "type": "nominal", "title": None, "scale": scale, "legend": {"columns": 2}}


def by_sign(field: str) -> Spec:
    return {"condition": {"test": f"datum.{field} < 0", "value": LOSS}, "value": GAIN}


def sized(spec: Spec, height: int = HEIGHT) -> Spec:
    return {**spec, "width": WIDTH, "height": height, "autosize": {"type": "fit-x", "contains": "padding"}}


def line_layers(x: Spec, y: Spec, colour: Spec, dots: bool = True) -> list[Spec]:
    """Lines through `value`, a band from `lower` to `upper`, and hollow points where `unsure`."""
    at = {"x": x, "y": y, "color": colour}
    band = {**at, "y": {**y, "field": "lower"}, "y2": {"field": "upper"}}
    unsure = [{"filter": "datum.unsure"}]
    return [
        {"mark": {"type": "area", "opacity": 0.15, "invalid": "break-paths-filter-domains"}, "encoding": band},
        {"mark": {"type": "line", "strokeWidth": 1.8}, "encoding": at},
        {"mark": {"type": "circle", "size": 22 * dots, "opacity": 1}, "encoding": at},
        {"transform": unsure, "mark": {"type": "circle", "size": 70, "opacity": 1}, "encoding": at},
        {
            "transform": unsure,
            "mark": {"type": "circle", "size": 30, "opacity": 1, "color": "white"},
            "encoding": {"x": x, "y": y},
        },
    ]


def lines(rows: pd.DataFrame, title: str, form: str, x: Spec | None = None, *, zero: bool = True) -> Spec:
    """`rows` has series, value and x's field, by default `year`. For the optional columns, see `line_layers`.

    A line breaks where the value is null, and where a year is absent.
    """
    series = list(rows["series"].unique())
    if x is None:
        x, years = whole("year"), range(int(rows["year"].min()), int(rows["year"].max()) + 1)
        grid = pd.MultiIndex.from_product([series, years], names=["series", "year"])
        rows = rows.set_index(["series", "year"]).reindex(grid).reset_index()
    colour = colours("series", series) if len(series) > 1 else {"value": GAIN}
    y = number("value", title, form, scale={"zero": zero})
    band, line, dots, *hollow = line_layers(x, y, colour, dots=rows[x["field"]].nunique() <= 60)
    layers = [band] * ("lower" in rows) + [line, dots] + hollow * ("unsure" in rows)
    if (rows["value"] < 0).any():
        level = {"y": {"datum": 0, "type": "quantitative"}}
        layers.insert(0, {"data": {"values": [{}]}, "mark": {"type": "rule", "color": GREY}, "encoding": level})
    return sized({"data": data(rows), "layer": layers})


def heat_map(rows: pd.DataFrame, names: Sequence[str], title: str) -> Spec:
    """`rows` has one and other, which are places in `names` from 1, and value."""
    labels = [f"{place}  {name}" for place, name in enumerate(names, start=1)]
    bare = {"ticks": False, "domain": False, "labelFontSize": 11}
    x = {"field": "other", "type": "ordinal", "title": None, "scale": {"domain": list(range(1, len(names) + 1))}}
    y = {"field": "label", "type": "nominal", "title": None, "scale": {"domain": labels}}
    encoding = {
        "x": {**x, "axis": {**bare, "labelAngle": 0, "labelOverlap": True, "labelSeparation": 3}},
        "y": {**y, "axis": {**bare, "orient": "right", "labelLimit": NAME_WIDTH}},
        "color": {"field": "value", "type": "quantitative", "title": title, "scale": {"scheme": "blues", "zero": True}},
    }
    rows = rows.assign(label=[labels[place - 1] for place in rows["one"]])
    return sized({"data": data(rows), "mark": "rect", "encoding": encoding}, 15 * len(names))


def tree(leaves: pd.DataFrame) -> Spec:
    """A dendrogram. `leaves` has label, cluster and join_distance (to the leaf before), in the tree's order."""
    branches = [(float(place), 0.0) for place in range(len(leaves))]  # each subtree's position and height
    joins, strokes = list(leaves["join_distance"][1:]), []
    while joins:
        at = joins.index(min(joins))
        height = joins.pop(at)
        (top, top_height), (bottom, bottom_height) = branches[at : at + 2]
        strokes += [
            (top_height, height, top, top),
            (bottom_height, height, bottom, bottom),
            (height, height, top, bottom),
        ]
        branches[at : at + 2] = [((top + bottom) / 2, height)]
    y = number("y", None, axis=None, scale={"domain": [len(leaves) - 0.5, -0.5], "nice": False})
    x = number("x", "Distance (1 − similarity)", scale={"reverse": True})
    cluster = {**colours("cluster", leaves["cluster"].unique().tolist()), "legend": None}
    layers = [
        {
            "data": data(pd.DataFrame(strokes, columns=["x", "x2", "y", "y2"])),
            "mark": {"type": "rule", "color": GREY, "strokeCap": "square"},
            "encoding": {"x": x, "x2": {"field": "x2"}, "y": y, "y2": {"field": "y2"}},
        },
        {
            "data": data(leaves.assign(y=range(len(leaves)), x=0)),
            "mark": {"type": "text", "align": "left", "dx": 6, "limit": NAME_WIDTH + 20},
            "encoding": {"x": x, "y": y, "text": {"field": "label"}, "color": cluster},
        },
    ]
    return sized({"layer": layers}, 16 * len(leaves))
