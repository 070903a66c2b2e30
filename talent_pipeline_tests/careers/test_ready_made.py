import pytest

from talent_pipeline.errors import InputError
from talent_pipeline.flows.tables import FLOWS, REGIONS

HEADER = "origin,destination,year,flow\n"


def test_counts_keep_their_ids_and_add_up(flows_of):
    result = flows_of(
        {
            "flows/a.csv": HEADER + "01001,06037,2010,7\n01001,06037,2010,3\n06037,01001,2010,0\n06037,01001,2012,9.5",
            "regions/r.csv": "region_id,name,latitude,longitude\n06037,Los Angeles County,34.3,-118.2",
        },
        as_of="2012-06",
    )
    assert result.flows == {(2010, "01001", "06037"): 10, (2012, "06037", "01001"): 9.5}
    assert result.cells(FLOWS, "year", "people") == {(2010,): 10, (2012,): 9}
    assert result.statuses == {2010: "complete", 2011: "missing", 2012: "complete"}
    assert result.accounting == {"used": 3, "zero flow": 1}
    assert result.tables[REGIONS]["name"].tolist() == ["01001", "Los Angeles County"]


def test_country_codes_get_names_and_coordinates(flows_of):
    regions = flows_of({"flows/a.csv": HEADER + "NA,DE,2010,7"}).tables[REGIONS].set_index("region_id")
    assert regions["name"].to_dict() == {"DE": "Germany", "NA": "Namibia"}
    assert regions["latitude"].tolist() == pytest.approx([51, -22], abs=3)


def test_two_deliveries_are_not_counted_twice(flows_of):
    with pytest.raises(InputError, match=r"a.csv, line 2 and flows/b.csv, line 3"):
        flows_of({"flows/a.csv": HEADER + "X,Y,2010,7", "flows/b.csv": HEADER + "X,Y,2011,8\nX,Y,2010,9"})


@pytest.mark.parametrize(
    "files",
    [{"flows/a.csv": HEADER + "other,X,2010,1"}, "person_id,location,start_date\np,other,2005\np,X,2010"],
    ids=["ready-made", "careers"],
)
def test_a_region_called_other_stays_apart_from_the_pool(flows_of, files):
    result = flows_of(files)
    assert result.flows == {(2010, "other (input)", "X"): 1}
    assert set(result.tables[REGIONS]["region_id"]) == {"other (input)", "X"}
