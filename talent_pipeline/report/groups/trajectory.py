"""Where to send a movable service, and how well positions are predicted."""

import pandas as pd

from talent_pipeline.report.maps import picture_map
from talent_pipeline.report.page import COUNT, SHARE, Bars, Grid, Page, Part, counted
from talent_pipeline.report.scores import contest, model_name
from talent_pipeline.report.warehouse import Warehouse

BUSIEST = "busiest places"
SPLITS = {
    "by_date": "Trained on all points up to one moment, and tested on the later ones.",
    "per_user": "Each user's first fifth of points trains, and the rest test. The model saw other users' later points.",
}


def trajectory_page(warehouse: Warehouse) -> Page:
    parts = [points(warehouse), reach(warehouse), positions(warehouse)]
    return Page("Trajectories", "Where to send a movable service, and where people go next.", parts)


def points(warehouse: Warehouse) -> Part:
    part = Part("Where to send the movable points")
    rows = warehouse.rows("FROM movable_points ORDER BY point_id")
    shown = rows[rows["latitude"].notna()]
    if shown.empty:
        part.findings.append("No movable point can be shown: each would rest on too few active users.")
    else:
        best = shown.loc[shown["expected_users"].idxmax()]
        near = f", near {best['place']}" if pd.notna(best["place"]) else ""
        active = f" of some {best['active_users']:,}" if pd.notna(best["active_users"]) else ""
        when = f" who were active up to {best['as_of']}" if pd.notna(best["as_of"]) else ""
        part.findings += [
            f"The {counted(len(shown), 'point')} on the map should come within {best['reach_km']:g} km of about "
            f"{shown['expected_users'].sum():,.0f}{active} users{when}.",
            f"Point {best['point_id']} should reach about {best['expected_users']:,.0f}. Send it to "
            f"{best['latitude']:.4f}, {best['longitude']:.4f}{near}.",
        ]
        label = shown["place"].fillna("").str.partition(",")[0]
        places = shown[["point_id", "latitude", "longitude", "reach_km"]].assign(label=label, net_gain=1, framed=True)
        columns = {"point_id": "Point", "place": "Near", "latitude": "Latitude", "longitude": "Longitude"}
        table = shown[[*columns, "expected_users"]].rename(columns={**columns, "expected_users": "Users"})
        note = "Circles show each point's reach, or are larger where that would be too small to see."
        part.add(
            picture_map("The points", places, pd.DataFrame(), note, least_degrees=0.3),
            Grid("Positions", table, {"Latitude": ".4f", "Longitude": ".4f", "Users": COUNT}),
        )
    hidden = f", with the {counted(len(rows) - len(shown), 'point')} hidden here" if len(rows) > len(shown) else ""
    part.steps.append(
        f"The private restricted.duckdb has every position in `movable_points`{hidden}, and the point to recommend to "
        "each user: `FROM movable_point_users`."
    )
    return part


def reach(warehouse: Warehouse) -> Part:
    part = Part("How earlier points would have done")
    rows = warehouse.rows(
        """
        SELECT model, share_reached AS value, published AS chosen FROM movable_point_scores
        WHERE value IS NOT NULL ORDER BY value DESC, model
        """
    )
    shares = rows.set_index("model")["value"]
    for model in rows["model"][rows["chosen"]]:
        if model == BUSIEST:
            part.trust.append(
                f"The points stay at the busiest places, which did better on earlier data than following the "
                f"predictions. In the test they reached {shares[model]:.0%} of those who next checked in."
            )
        else:
            against = f", against {shares[BUSIEST]:.0%} at the busiest places" if BUSIEST in shares else ""
            reached = f"reached {shares[model]:.0%} of those who next checked in"
            part.trust.append(f"In the test, points placed this way {reached}{against}.")
    part.add(Bars("Users reached, by rule", rows.assign(label=rows["model"].map(model_name)), SHARE))
    return part


def positions(warehouse: Warehouse) -> Part:
    scored = "SELECT min(split) FROM trajectory_scores WHERE split IN $splits AND median_km IS NOT NULL AND published"
    split = warehouse.value(scored, splits=list(SPLITS)) or "by_date"
    scores = warehouse.rows("FROM trajectory_scores WHERE split = $split AND step = 1", split=split)
    part = contest("The models compared", SPLITS[split], scores, "median_km", "q3_km", "top5_share", lowest_wins=True)
    errors = scores.set_index("model")["median_km"].dropna()
    for best in scores[scores["published"] & scores["median_km"].notna()].itertuples():
        what = "next position" if pd.isna(best.horizon_minutes) else f"position {best.horizon_minutes:g} minutes ahead"
        against = f" Assuming that people stay put is {errors['stay']:.2f} km off." if "stay" in errors else ""
        part.trust.append(
            f"A user's {what} is typically predicted {best.median_km:.2f} km off ({model_name(best.model)}).{against}"
        )
    if not part.trust:
        part.trust.append("The predictions are untested: there are too few users or points to show a score.")
    return part
