import pandas as pd
import pytest

from talent_pipeline.flows.settings import FlowsSettings
from talent_pipeline.flows.years import dump_date, judge_years


@pytest.mark.parametrize(
    ("moves", "options", "expected"),
    [
        ([100, 110, 120, 80, 30], {}, "cccpp"),
        ([100, 110, 120, 90, 95], {}, "ccccc"),  # exactly 75% is not under it
        ([100, 110, 120, 100, 60], {}, "ccccp"),
        ([100, 110, 40, 105, 100], {}, "ccccc"),  # a dip in the middle
        ([100, None, 110, 120], {}, "cmcc"),
        ([100, 110, 120, 130], {"unfinished_from": 2003}, "cccp"),
        ([100, 110, 60, 130], {"unfinished_from": 2003}, "ccpp"),
        ([100, 110, 120, 30], {"last_complete_year": 2003}, "cccc"),
        ([100, 110, 120, 130], {"last_complete_year": 2001}, "ccpp"),
        ([7], {}, "c"),
    ],
)
def test_statuses(moves, options, expected):
    flows = pd.DataFrame({"year": range(2000, 2000 + len(moves)), "flow": moves}).dropna()
    settings = FlowsSettings(last_complete_year=options.get("last_complete_year"))
    years = judge_years(flows, settings, options.get("unfinished_from"))
    assert "".join(status[0] for status in years["status"]) == expected
    assert years["moves"].isna().tolist() == [count is None for count in moves]


def dates(counts):
    months = [int(text[:4]) * 12 + int(text[5:] or 1) - 1 for text in counts]
    return pd.DataFrame({"month": months, "bare": [len(text) == 4 for text in counts], "records": counts.values()})


MONTHLY = {f"{year}-{month:02}": 1000 for year in range(2010, 2016) for month in range(1, 13)}
YEARLY = {str(year): 1000 for year in range(2005, 2016)}


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (MONTHLY | {"2016-01": 300, "2016-02": 90}, "2016-02"),
        (MONTHLY | {"2016-01": 300, "2016-02": 5, "2016-09": 3, "2061-01": 40}, "2016-01"),
        (MONTHLY | {"2016-01": 300, "2016": 60}, "2016-01"),
        (YEARLY, "2015-12"),
        (YEARLY | {"2015-03": 2, "2016": 9}, "2015-12"),
        ({"2001-01": 1, "2015-03": 1}, "2015-03"),
        ({"2010-01": 3000, "2015-03": 4}, "2015-03"),
        ({"2010-01": 2, "2015-03": 1, "2099-01": 1}, "2015-03"),
    ],
)
def test_as_of_ignores_strays(counts, expected):
    assert str(dump_date(dates(counts), dates(counts).iloc[:0], None)) == expected


def test_the_run_names_provisional_years_and_the_setting(flows_of, caplog):
    rows = [
        f"p{year},{place},{start}" for year in (2011, 2013, 2014) for place, start in (("X", 2005), ("Y", f"{year}-03"))
    ]
    result = flows_of("\n".join(["person_id,location,start_date", *rows]))
    assert result.statuses == {2011: "complete", 2012: "missing", 2013: "complete", 2014: "provisional"}
    assert "2014" in caplog.text and "last_complete_year" in caplog.text
