import pandas as pd
import pytest

from talent_pipeline.careers import engine
from talent_pipeline.employers.counting import count_employers
from talent_pipeline.employers.tables import EMPLOYER_FLOWS
from talent_pipeline.flows.tables import PLACES
from talent_pipeline.simulate import careers


@pytest.mark.parametrize(("size", "seed"), [(40, 0), (3_000, 1), (60_000, 2)])
def test_flows_are_the_simulators_own(flows_of, monkeypatch, size, seed):
    monkeypatch.setattr(careers, "PART_ROWS", 40_000)
    monkeypatch.setattr(engine, "BATCH_ROWS", 25_000)
    result = flows_of(lambda raw: careers.write(raw, size, seed), region_level="metro")
    region = result.tables[PLACES].set_index("location")["region_id"]
    parts = list(careers.simulate(size, seed))
    moves = pd.concat(part.moves for part in parts)
    moves = moves.assign(origin=moves["origin"].map(region), destination=moves["destination"].map(region))

    assert sum(result.accounting.values()) == size
    assert region[~region.index.str.contains("Remote")].is_unique
    assert result.flows == moves.value_counts(dropna=False).to_dict()
    counted = count_employers(result.stored, result.lake.settings, result.lake.state).tables
    between = (
        pd.concat(part.employer_moves for part in parts).replace(" ", "", regex=True).map(lambda v: str(v).lower())
    )
    found = counted[EMPLOYER_FLOWS].astype({"year": str}).set_index(["year", "origin", "destination"])["flow"]
    assert found.to_dict() == between.value_counts().to_dict()
    if size > 50_000:
        assert [year for year, status in result.statuses.items() if status != "complete"] == [2024]
        assert result.accounting["beside a full-time job"] > 500
        yearly = moves["year"].value_counts()
        assert yearly[careers.RECESSION] < 0.85 * yearly[careers.RECESSION - 1]
