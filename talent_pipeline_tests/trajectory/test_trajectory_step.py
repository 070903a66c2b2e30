import duckdb
import pandas as pd
import pytest
from typer.testing import CliRunner

from talent_pipeline.cli import app
from talent_pipeline.geography import distance_km
from talent_pipeline.lake.store import Lake
from talent_pipeline.modelling.model import Model
from talent_pipeline.simulate.trajectory import write
from talent_pipeline.trajectory import tables


def run(lake):
    result = CliRunner().invoke(app, ["run", "--lake", str(lake.root), "trajectory"])
    assert result.exit_code == 0, result.output


def query(database, sql):
    with duckdb.connect(database, read_only=True) as connection:
        return connection.sql(sql).df()


def test_simulated_checkins_beat_staying_put(tmp_path):
    lake = Lake(tmp_path)
    write(lake.raw, 2000, seed=3)
    run(lake)
    scores = query(lake.warehouse, "FROM trajectory_scores WHERE split = 'per_user' AND step = 1").set_index("model")
    (winner,) = scores.index[scores["published"]]
    assert scores["median_km"][winner] < 0.8 * scores["median_km"]["stay"]
    assert scores["radius_coverage"][winner] == pytest.approx(0.8, abs=0.12)
    assert Model.load(lake.read_model("trajectory"), winner).name == winner
    assert len(query(lake.restricted, "FROM trajectory_predictions")) == 50 * 3
    visits = pd.read_csv(lake.raw / "checkins" / "simulated_checkins.csv")
    first = lake.read(tables.PLACES).query("rank == 1").merge(visits, on="venue")
    assert first["user_id_x"].nunique() == 50
    assert (first["latitude_x"] == first["latitude_y"]).all()


def test_the_warehouse_shows_no_position_of_a_small_group(tmp_path):
    lake = Lake(tmp_path)
    lake.create()
    homes = [(48.85 + n / 1e4, 2.35) for n in range(6)] + [(40.0, -74.0)] * 4
    rows = [
        f"u{n},{1_700_000_000 + t},{lat},{lon}\n" for n, (lat, lon) in enumerate(homes) for t in range(3 + 9 * (n == 9))
    ]
    (lake.raw / "checkins" / "a.csv").write_text("user_id,time,latitude,longitude\n" + "".join(rows))
    run(lake)
    assert query(lake.restricted, "FROM movable_points")["expected_users"].tolist() == [6, 4]
    shown, hidden = (row for _, row in query(lake.warehouse, "FROM movable_points ORDER BY point_id").iterrows())
    assert distance_km(shown["latitude"], shown["longitude"], 48.85, 2.35) < 0.3
    assert shown["expected_users"] in (5, 10) and "Paris" in shown["place"]
    assert hidden.drop(["point_id", "reach_km", "as_of", "active_users"]).isna().all()
    assert query(lake.warehouse, "FROM trajectory_scores")["median_km"].isna().all()  # one user is scored
    assert query(lake.warehouse, "FROM information_schema.columns WHERE column_name = 'user_id'").empty
