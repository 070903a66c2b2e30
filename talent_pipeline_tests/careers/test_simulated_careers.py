import pandas as pd
import pytest

from talent_pipeline.careers import engine
from talent_pipeline.flows.tables import PLACES
from talent_pipeline.simulate import careers


@pytest.mark.parametrize(("size", "seed"), [(40, 0), (3_000, 1), (300_000, 2)])
def test_flows_are_the_simulators_own(flows_of, monkeypatch, size, seed):
    """In the largest case a batch spans row groups, across which a streamed window must keep its order."""
    monkeypatch.setattr(careers, "PART_ROWS", 200_000)
    monkeypatch.setattr(engine, "BATCH_ROWS", 10**7)
    result = flows_of(lambda raw: careers.write(raw, size, seed), region_level="metro")
    region = result.tables[PLACES].set_index("location")["region_id"]
    moves = pd.concat(part.moves for part in careers.simulate(size, seed))
    moves = moves.assign(origin=moves["origin"].map(region), destination=moves["destination"].map(region))

    assert sum(result.accounting.values()) == size
    assert region.drop("Remote", errors="ignore").is_unique
    assert result.flows == moves.value_counts(dropna=False).to_dict()
    if size > 100_000:
        assert [year for year, status in result.statuses.items() if status != "complete"] == [2024]
        yearly = moves["year"].value_counts()
        assert yearly[careers.RECESSION] < 0.85 * yearly[careers.RECESSION - 1]
