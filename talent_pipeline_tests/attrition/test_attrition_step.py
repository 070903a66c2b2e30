import dagster as dg
import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from talent_pipeline.assets.attrition import attrition
from talent_pipeline.attrition import tables
from talent_pipeline.attrition.results import risk_bands
from talent_pipeline.lake.store import Lake
from talent_pipeline.modelling import saving
from talent_pipeline.simulate.attrition import simulate
from talent_pipeline_tests.lakes import run_asset


def run(root, table):
    (root / "raw/attrition").mkdir(parents=True, exist_ok=True)
    table.to_csv(root / "raw/attrition/staff.csv", index=False)
    lake = Lake(root)
    return lake, run_asset(lake, attrition)


def shared(table, frame):
    with duckdb.connect() as con:
        con.register(table.name, frame)
        return con.execute(table.shared_sql, {"min_cell": 5}).df().sort_values(list(table.key))


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    table, truth = simulate(900, 1)
    return run(tmp_path_factory.mktemp("lake"), table)[0], table.assign(truth=truth).set_index("EmployeeID")


def test_every_current_employee_gets_a_risk_near_the_true_one(simulated):
    lake, table = simulated
    risk = lake.read(tables.RISK).set_index("employee_id").join(table)
    assert risk.index.tolist() == table.index[table["Attrition"] != "Yes"].tolist()
    assert ((risk["scored_by"] == "final model") == (risk["Attrition"] == "")).all()
    assert (risk["risk"] - risk["truth"]).abs().mean() < 0.6 * (risk["truth"].mean() - risk["truth"]).abs().mean()
    assert risk["risk"].mean() == pytest.approx(risk["truth"].mean(), abs=0.03)


def test_the_published_score_is_that_of_the_published_risks(simulated):
    lake, _ = simulated
    scores, tested = lake.read(tables.SCORES).set_index("model"), lake.read(tables.BACKTEST)
    assert scores.index[scores["published"]].tolist() == ["winner"]
    assert (scores["status"] == "ok").all() and scores.loc["base_rate", "auc"] == 0.5
    assert scores.loc["winner", "average_precision"] == pytest.approx(
        average_precision_score(tested["has_left"], tested["risk"])
    )
    both = tested.merge(lake.read(tables.RISK), on="employee_id")
    np.testing.assert_allclose(both["risk_x"], both["risk_y"], atol=1e-5)
    assert saving.load(lake.read_model("attrition"), "predictor").recipe.name == scores.loc["winner", "setting"]


def test_reasons_and_drivers_name_the_true_causes(simulated):
    lake, table = simulated
    drivers = lake.read(tables.DRIVERS).set_index("column_name")
    assert {"OverTime", "Satisfaction"} <= set(drivers.index[:3])
    assert drivers.loc["Satisfaction", "direction"] == "lower"
    assert not {"Age", "Gender", "ExitDate"} & set(drivers.index)
    risk = lake.read(tables.RISK).set_index("employee_id")
    named = risk["reasons"].str.contains("OverTime = Yes")
    assert (named == (table.loc[risk.index, "OverTime"] == "Yes")).mean() > 0.97


def test_the_summaries_add_up(simulated):
    lake, _ = simulated
    risk, bands, tested = (lake.read(table) for table in (tables.RISK, tables.BANDS, tables.BACKTEST))
    sales = lake.read(tables.DEPARTMENTS).set_index("department").loc["Sales"]
    assert sales["expected_leavers"] == pytest.approx(risk.loc[risk["department"] == "Sales", "risk"].sum())
    assert bands["predicted"][0] == pytest.approx(tested.loc[tested["risk"] < bands["risk_to"][0], "risk"].mean())
    assert bands["leavers"].sum() == tested["has_left"].sum()
    assert lake.read(tables.IMPACT).groupby("attribute")["selected"].sum().tolist() == [risk["flagged"].sum()] * 2


def test_bad_input_keeps_the_last_good_tables(simulated):
    lake, table = simulated
    before = lake.read(tables.RISK)
    with pytest.raises(dg.Failure, match="both people who left and people who stayed"):
        run(lake.root, table.replace({"Attrition": {"Yes": ""}}))
    pd.testing.assert_frame_equal(lake.read(tables.RISK), before)


def test_shuffled_labels_beat_no_chance_and_the_run_says_so(tmp_path):
    table = simulate(400, 2)[0].drop(columns="ExitDate")
    lake, stamp = run(tmp_path, table.assign(Attrition=np.random.default_rng(0).permutation(table["Attrition"])))
    scores = lake.read(tables.SCORES)
    assert scores["auc"].between(0.38, 0.62).all() and not scores["beats_chance"].any()
    assert any("No model beats chance" in warning for warning in stamp.warnings)


def test_three_leavers_run_and_give_identical_tables_twice(tmp_path):
    table = simulate(60, 3)[0].drop(columns="ExitDate").assign(Attrition=["Yes"] * 3 + ["No"] * 57)
    one, other = (run(tmp_path / name, table)[0] for name in "ab")
    assert (one.read(tables.SCORES)["status"] == "ok").all()
    for each in tables.TABLES:
        pd.testing.assert_frame_equal(one.read(each), other.read(each), check_exact=True)


def test_a_small_band_joins_its_neighbour():
    risk = np.repeat([0.02, 0.6, 0.9], [30, 22, 3])
    bands = risk_bands(pd.DataFrame({"employee_id": range(55), "risk": risk, "has_left": np.arange(55) >= 40}))
    assert bands[["risk_from", "risk_to", "people", "leavers"]].values.tolist() == [[0, 0.5, 30, 0], [0.5, 1, 25, 15]]
    assert bands["predicted"].tolist() == pytest.approx([0.02, (22 * 0.6 + 3 * 0.9) / 25])


def test_the_warehouse_pools_a_small_department_with_the_next_smallest():
    frame = pd.DataFrame({"department": list("abc"), "people": [40, 8, 2], "expected_leavers": [4, 1, 0.5]})
    assert shared(tables.DEPARTMENTS, frame).values.tolist() == [["(other)", 10, 1.5, 0.15], ["a", 40, 4, 0.1]]


def test_the_warehouse_hides_a_bands_few_leavers():
    frame = pd.DataFrame({"risk_from": [0, 0.1, 0.2], "people": [90, 60, 40], "leavers": [2, 9, 15]})
    found = shared(tables.BANDS, frame.assign(risk_to=1, records=1, predicted=0.1, actual=0.1))
    assert found["leavers"].isna().tolist() == found["actual"].isna().tolist() == [True, True, False]
