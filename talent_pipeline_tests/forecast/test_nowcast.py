import numpy as np
import pandas as pd
import pytest

from talent_pipeline.flows.matrices import NO_REGIONS
from talent_pipeline.flows.settings import FlowsSettings
from talent_pipeline.flows.years import judge_years
from talent_pipeline.forecast import tables
from talent_pipeline.forecast.hierarchy import total
from talent_pipeline.forecast.nowcast import credibility, nowcast
from talent_pipeline.forecast.panel import Panel, Provisional
from talent_pipeline.forecast.results import forecast_tables
from talent_pipeline.forecast.settings import ForecastSettings
from talent_pipeline_tests.forecast.panels import frame_of, gravity, panel_of

TRUTH = gravity(1, 25, 9, scale=8, growth=1)
TRUTH[-2:, 3, 4] += 150  # a corridor that opens in the provisional years
SEEN = np.random.default_rng(0).binomial(TRUTH.astype(int), np.array([1] * 7 + [0.8, 0.4])[:, None, None])
NURSES = np.random.default_rng(1).binomial(SEEN, np.where(np.arange(25) == 0, 0.9, 0.2)[:, None])


@pytest.fixture(scope="module")
def found():
    parts = [frame_of(NURSES).assign(value="nurse"), frame_of(SEEN - NURSES).assign(value="other job")]
    segments, flows = pd.concat(parts).assign(segment="job", from_value=lambda rows: rows["value"]), frame_of(SEEN)
    panel = Panel.of(flows, judge_years(flows, FlowsSettings()), NO_REGIONS)
    return forecast_tables(panel, ForecastSettings(validation_years=2), 0, segments, ("naive", "pooled")).tables


def test_credibility_matches_a_case_worked_by_hand():
    # The forecast's variance is 100 + 70. That of twice a half is 100 + 1².
    assert credibility(np.array([100.0]), 1, 0.5) == pytest.approx(170 / 271)
    assert credibility(np.array([100.0]), 1, 0.5, surprise=200) > 0.98


@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.9, 1])
def test_a_nowcast_has_the_estimated_total_and_is_never_under_what_is_seen(share):
    panel = panel_of(gravity(2, 20, 2, scale=0.5))
    seen = np.random.default_rng(0).binomial(panel.flows[1].astype(int), share).astype(float)
    year = Provisional(seen, panel.flows[1].sum())
    estimate = nowcast(panel, panel.embed(panel.flows[0]) * year.total / panel.flows[0].sum(), year)
    assert (estimate >= panel.embed(seen)).all() and total(panel, estimate) == pytest.approx(year.total)


def test_provisional_years_are_estimated_and_the_forecasts_start_from_them(found):
    totals, pairs = found[tables.TOTAL_FORECASTS], found[tables.FORECASTS]
    assert totals["year"].tolist() == [2007, 2008, 2009, 2010]
    np.testing.assert_allclose(totals["forecast"], TRUTH[-1].sum(), rtol=0.04)
    np.testing.assert_allclose(totals["observed"], [SEEN[-2].sum(), SEEN[-1].sum(), np.nan, np.nan])
    assert pairs.query("lower < observed or forecast < observed or lower > upper").empty
    corridor = pairs.query("origin == 'R003' and destination == 'R004'")["forecast"]
    np.testing.assert_allclose(corridor, TRUTH[-1, 3, 4], rtol=0.2)

    both = pairs.query("year == 2008 and forecast >= 5").merge(frame_of(TRUTH))
    assert 0.75 < both.eval("lower <= flow <= upper").mean() < 0.93
    assert (both["forecast"] - both["flow"]).abs().sum() < 0.85 * (both["observed"] / 0.4 - both["flow"]).abs().sum()


def test_the_backtest_thins_a_year_as_much_as_the_newest_is(found):
    (row,) = found[tables.NOWCAST_SCORES].to_dict("records")
    assert (row["year"], row["completeness"]) == (2006, 0.4)
    assert 0.4 < row["rmse_ratio"] < 0.8 and 0.72 < row["coverage"] < 0.9


def test_segments_add_up_to_the_regions_and_the_total(found):
    segments, key = found[tables.SEGMENT_FORECASTS], ["year", "region_id", "measure"]
    sums = segments.query("region_id != 'other'").groupby(key)["forecast"].sum()
    np.testing.assert_allclose(sums, found[tables.REGION_FORECASTS].set_index(key)["forecast"].sort_index(), atol=1e-6)
    leaving = segments.query("measure == 'outflow'")
    np.testing.assert_allclose(leaving.groupby("year")["forecast"].sum(), found[tables.TOTAL_FORECASTS]["forecast"])
    assert leaving.query("forecast < observed").empty
    first = leaving.query("year == 2009 and region_id == 'R000'").set_index("value")["forecast"]
    assert first["nurse"] / first.sum() == pytest.approx(0.9, abs=0.04)
    net = segments.query("measure == 'net_flow'").groupby(["year", "value"])["forecast"].sum()
    np.testing.assert_allclose(net, 0, atol=0.5)


def test_one_year_gives_no_tables():
    assert forecast_tables(panel_of(SEEN[:1]), ForecastSettings(), 0).tables == {}


@pytest.mark.parametrize(
    ("matrices", "years"),
    [
        ([[[0, count], [0, 0]] for count in (3, 1, 2, 1, 9)], None),
        ([np.eye(6, k=1) * (np.arange(6) == k) for k in (1, 2, 3, 4, 5)], None),
        (gravity(3, 5, 5) * 0.013 * np.array([1, 1, 1, 0.5, 0.01])[:, None, None], [2000, 2001, 2002, 2004, 2006]),
    ],
    ids=["one pair, and more than expected", "new regions only", "weights and missing years"],
)
def test_odd_provisional_years_give_ordered_finite_rows(matrices, years):
    flows = frame_of(matrices, years)
    judged = judge_years(flows, FlowsSettings(last_complete_year=2002))
    panel = Panel.of(flows, judged, NO_REGIONS)
    found = forecast_tables(panel, ForecastSettings(), 0, models=("naive", "pooled")).tables
    assert found[tables.TOTAL_FORECASTS]["year"].tolist() == list(range(2003, flows["year"].max() + 3))
    for table in (tables.FORECASTS, tables.REGION_FORECASTS, tables.TOTAL_FORECASTS):
        assert np.isfinite(found[table]["forecast"]).all() and found[table].query("lower > upper").empty
    assert found[tables.FORECASTS].query("forecast < observed").empty
    totals = found[tables.TOTAL_FORECASTS].merge(judged).dropna(subset="moves")
    np.testing.assert_allclose(totals["forecast"], totals["estimated_moves"])
