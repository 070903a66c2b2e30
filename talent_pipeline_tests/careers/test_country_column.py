import pytest

from talent_pipeline.careers.inputs import lake_flows
from talent_pipeline.flows.tables import FLOWS
from talent_pipeline.lake.store import Lake

JOBS = 'person_id,location,country,start_date\n1,Birmingham,US,2010\n1,London,Canada,2012\n1,"Lyon, France",FR,2014\n'


@pytest.mark.parametrize(
    ("level", "path"),
    [("metro", ["us-al-birmingham", "ca-on-london", "fr-lyon"]), ("as-is", ["Birmingham", "London", "Lyon, France"])],
)
def test_a_bare_town_is_looked_up_in_the_rows_country(tmp_path, level, path):
    lake = Lake(tmp_path)
    lake.create()
    (lake.raw / "careers" / "jobs.csv").write_text(JOBS)
    lake.settings_file.write_text(f'[flows]\nregion_level = "{level}"')
    flows = lake_flows(lake).tables[FLOWS].sort_values("year").to_dict("list")
    assert (flows["origin"], flows["destination"]) == (path[:-1], path[1:])
