import numpy as np
import pytest

from talent_pipeline.forecast.models.pooled.features import describe
from talent_pipeline.forecast.models.pooled.linear import apply_linear, fit_linear
from talent_pipeline.forecast.models.pooled.margins import reconciling_factors
from talent_pipeline.forecast.models.pooled.model import Pooled
from talent_pipeline.forecast.models.pooled.neighbours import low_rank, nearby_origins
from talent_pipeline.forecast.models.pooled.total import growth, levels
from talent_pipeline_tests.forecast.panels import gravity, panel_of, square


def forecast(matrices, years=None, ahead=1):
    panel = panel_of(matrices, years)
    return square(panel, Pooled(horizon=ahead).fit(panel).predict(panel, [panel.years[-1] + ahead])[0])


def test_growth_is_none_for_a_constant_total_and_damped_for_a_rising_one():
    years = range(2000, 2012)
    np.testing.assert_allclose(growth(years, np.full(12, 50.0), [2012, 2014]), 1)
    first, second, third = np.diff(np.log([1, *growth(years, 1.1 ** np.arange(12), [2012, 2013, 2014])]))
    assert np.log(1.1) > first > second > third > np.log(1.07)


def test_growth_counts_calendar_years_across_a_gap_and_takes_a_jump_as_a_new_level():
    years = np.array([2000, 2001, 2002, 2003, 2008, 2009, 2010])
    assert growth(years, 1.05 ** (years - 2000.0), [2011])[0] == pytest.approx(1.045, abs=0.01)
    assert 0.85 < growth(range(8), np.array([100.0] * 7 + [10_000]), [8])[0] < 1.15


def test_a_shock_to_one_pair_is_left_out_of_the_totals_growth():
    before = np.full((4, 4), 10.0)
    after = before * 1.2
    after[0, 1], after[0, 2] = 5_000, 23
    np.testing.assert_allclose(levels(panel_of([before, after])), [110 / 143, 1])


def test_smoothed_guesses_match_a_case_worked_by_hand():
    features = describe(panel_of([[[0, 1], [3, 0]], [[0, 6], [2, 0]]]))
    unit = 2.4  # the first decile of 6 and 2. The first year is doubled, to the second's total.
    np.testing.assert_allclose(features.guess("second") * unit, [2, 6], rtol=1e-6)
    np.testing.assert_allclose(features.guess("fast") * unit, [(6 + 2 / 2) / 1.5, (2 + 6 / 2) / 1.5], rtol=1e-6)
    np.testing.assert_allclose(features.guess("reverse_last") * unit, [2, 6], rtol=1e-6)


def test_nearby_origins_matches_a_dense_product():
    panel = panel_of(gravity(1, 14, 1, scale=0.6))
    level, values = panel.flows[0], np.random.default_rng(0).random(len(panel.origin))
    traffic = square(panel, level) + square(panel, level).T
    size = traffic.sum(axis=1) + 10
    closeness = traffic / np.outer(size**0.5, size**0.75)
    np.put_along_axis(closeness, np.argsort(-closeness, axis=1, kind="stable")[:, 8:], 0, axis=1)
    expected = closeness / np.maximum(closeness.sum(axis=1, keepdims=True), 1e-12) @ square(panel, values)
    np.testing.assert_allclose(nearby_origins(panel, level) @ values, expected[panel.origin, panel.destination], 1e-5)


def test_low_rank_gives_back_two_way_gravity():
    matrix = np.zeros((8, 8))
    matrix[:4, 4:], matrix[4:, :4] = np.outer([1, 2, 3, 4], [5, 6, 7, 8]), np.outer([9, 3, 5, 1], [8, 7, 2, 9])
    panel = panel_of([matrix])
    np.testing.assert_allclose(low_rank(panel, panel.flows[0]), panel.flows[0], rtol=1e-8)


def test_the_linear_member_recovers_a_known_effect():
    rng = np.random.default_rng(0)
    signals, base = rng.normal(size=(2_000, 3)).astype(np.float32), rng.uniform(1, 200, 2_000).astype(np.float32)
    outcome = base * np.exp(0.05 + 0.1 * signals[:, 0] - 0.05 * signals[:, 2])
    coefficients = fit_linear(signals, base, outcome, np.ones_like(base), 1e-6)
    np.testing.assert_allclose(apply_linear(coefficients, signals, base), outcome, rtol=1e-3)


def test_reconciling_moves_net_flows_part_of_the_way_to_last_year():
    last = np.array([[0, 5_100, 5_100], [4_900, 0, 5_000], [4_900, 5_000, 0]])
    panel, even = panel_of([last]), np.full(6, 5_000.0)
    flows = even * reconciling_factors(panel, even)
    trust = 20_000 / (20_000 + 100 * 4_900)
    np.testing.assert_allclose(
        panel.inflow(flows) - panel.outflow(flows), 0.6 * trust * np.array([-400, 200, 200]), 0.03
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_it_beats_last_year_on_noisy_counts_without_bias(seed):
    matrices = gravity(seed, 25, 9, scale=2)
    found = forecast(matrices[:-1])
    assert np.abs(found - matrices[-1]).sum() < 0.88 * np.abs(matrices[-2] - matrices[-1]).sum()
    assert found.sum() == pytest.approx(matrices[-1].sum(), rel=0.04)


def test_the_unit_of_the_counts_changes_nothing():
    matrices = gravity(2, 8, 5)
    np.testing.assert_allclose(forecast(matrices * 1024), forecast(matrices) * 1024, rtol=1e-5)


@pytest.mark.parametrize(("year", "factor"), [(-1, 1e6), (-3, 1e6), (-1, 1e-6)])
def test_forecasts_stay_sane_after_a_shock(year, factor):
    matrices = gravity(3, 10, 8)
    matrices[year, 0] *= factor
    found = forecast(matrices, ahead=3)
    assert np.isfinite(found).all() and found.min() >= 0
    assert 0.3 < found.sum() / matrices[-1].sum() < 2
    assert 0.5 < found[1:, 1:].sum() / matrices[-1, 1:, 1:].sum() < 3


def test_a_region_that_vanished_gets_nothing_and_a_new_one_keeps_its_level():
    matrices = gravity(4, 10, 8, scale=20)
    matrices[-1, 0] = matrices[-1, :, 0] = 0
    matrices[:-1, 1] = matrices[:-1, :, 1] = 0
    found = forecast(matrices)
    assert found[0].sum() == found[:, 0].sum() == 0
    assert found[1].sum() == pytest.approx(matrices[-1, 1].sum(), rel=0.15)


def test_a_small_pair_is_no_function_of_its_own_counts():
    matrices = gravity(5, 30, 6, scale=0.15)
    panel = panel_of(matrices)
    found = Pooled(horizon=1).fit(panel).predict(panel, [2006])[0]
    alike = (panel.flows.T == [0, 0, 0, 0, 0, 1]).all(axis=1)
    assert alike.sum() > 10 and len(set(found[alike])) == alike.sum()
    assert found[alike].max() > 2 * found[alike].min()
