import dagster as dg
import duckdb
import pandas as pd
import pytest

from talent_pipeline.assets import links as steps
from talent_pipeline.definitions import build_definitions
from talent_pipeline.flows.tables import FLOWS, REGIONS, YEARS
from talent_pipeline.lake.running import run_step
from talent_pipeline.lake.store import Lake
from talent_pipeline.links import tables
from talent_pipeline.simulate.links import contacts


def lake_with(root, frame, **settings):
    lake = Lake(root)
    lake.create()
    lines = [f"{name} = {value}" for name, value in {"max_epochs": 2, **settings}.items()]
    (lake.root / "pipeline.toml").write_text("\n".join(["[links]", *lines]))
    frame.to_csv(lake.raw / "contacts" / "contacts.csv", index=False)
    return lake


def test_contacts_alone_give_predictions_that_stay_out_of_the_warehouse(tmp_path):
    rows = contacts(850, seed=0)
    lake, shuffled = lake_with(tmp_path / "a", rows), lake_with(tmp_path / "b", rows.sample(frac=1, random_state=0))
    definitions = build_definitions(lake)
    selection = dg.AssetSelection.assets(*(table.name for table in steps.links.writes), "warehouse")
    assert dg.materialize(definitions.assets, selection=selection, resources=definitions.resources).success
    run_step(shuffled, steps.links)
    for table in steps.links.writes:
        pd.testing.assert_frame_equal(lake.read(table), shuffled.read(table))

    with duckdb.connect(lake.restricted, read_only=True) as restricted:
        assert restricted.execute("SELECT count(*) FROM link_predictions WHERE source < target").fetchone() == (17 * 8,)
    with duckdb.connect(lake.warehouse, read_only=True) as warehouse:
        assert ("link_predictions",) not in warehouse.execute("SHOW TABLES").fetchall()
        assert warehouse.execute("SELECT count(*), sum(published::INT), max(links) FROM link_scores").fetchone() == (
            8,
            1,
            None,
        )
        assert warehouse.execute("SELECT min(people) FROM link_snapshot_scores").fetchone()[0] >= 5


@pytest.mark.parametrize(
    ("step", "column", "values"),
    [(steps.link_depth_study, "layers", [1, 2, 3]), (steps.link_window_study, "window", [5, 7, 9, 11, 13, 15])],
)
def test_a_study_scores_each_value_beside_a_baseline(tmp_path, step, column, values):
    lake = lake_with(tmp_path, contacts(1_000, seed=0))
    run_step(lake, step)
    found = lake.read(step.writes[0])
    assert found["model"].tolist() == ["E-GRUs-D"] * len(values) + ["decayed count"]
    assert found[column][:-1].tolist() == values
    assert found["average_precision"].nunique() == len(found)


@pytest.mark.parametrize(("years", "predicted"), [(2, []), (4, [[2004, "b", "a"]])])
def test_flows_alone_give_corridors_or_the_reason_for_none(tmp_path, years, predicted):
    lake = Lake(tmp_path)
    lake.create()
    stored = {
        FLOWS: {"year": range(2000, 2000 + years), "origin": "a", "destination": "b", "flow": 9.0},
        YEARS: {"year": range(2000, 2000 + years), "status": "complete"},
        REGIONS: {"region_id": ["a", "b"], "country": None, "latitude": None, "longitude": None},
    }
    for table, columns in stored.items():
        pd.DataFrame(columns).to_parquet(lake.tables / f"{table.name}.parquet")
    run_step(lake, steps.corridors)
    assert lake.read(tables.CORRIDOR_PREDICTIONS)[["year", "origin", "destination"]].to_numpy().tolist() == predicted
    assert lake.read(tables.CORRIDOR_SCORES)["status"].str.contains("3 complete years").any() == (years == 2)
