"""Places in several columns. Each is written here as location;city;metro;state;country."""

import duckdb
import numpy as np
import pytest

from talent_pipeline.places.fields import SEPARATOR, Fields, location_sql, unpack
from talent_pipeline.places.nearest import nearest_towns
from talent_pipeline.places.resolve import resolve


def resolved(places, level="metro"):
    return resolve([place.replace(";", SEPARATOR) for place in places], [1] * len(places), level)


def test_each_field_is_what_its_column_says_and_all_must_agree():
    expected = {
        ";Burlington;;;CA": "ca-on-burlington",
        ";Ontario;;CA;": "us-ca-ontario",
        ";Salem;;;IN": "in-salem",
        ";Windhoek;;;NA": "na-windhoek",
        ";New York;;;United States": "us-ny-new-york",
        "Manchester;;;NH;": "us-nh-manchester",
        "Omaha Office;Denver;;CO;US": "us-co-denver",
        "Plant 7;Akron;;Ohio;": "us-oh-akron",
        ";;columbus metropolitan area;Georgia;United States": "us-ga-columbus",
        ";;washington metropolitan area;Virginia;United States": "us-dc-washington",
        ";;ohio nonmetropolitan area;Ohio;United States": "us-oh-elsewhere",
        ";;;New York;United States": "us-ny-elsewhere",
        ";;;;CA": "ca-elsewhere",
        ";Denver;;West;": "us-co-denver",  # a sales region
        ";Glasgow;;;Scotland": "gb-glasgow",
        ";San Juan;;PR;US": "pr-san-juan",
        ";Atlanta;;;Georgia": "",
        ";Birmingham;;;Untied States": "",
        "Lyon, France;;;;DE": "",
        "Miami, FL;Tampa;;FL;": "",
    }
    found = resolved(expected, "city").places["region_id"].fillna("")
    assert dict(zip(expected, found, strict=True)) == expected


@pytest.mark.parametrize(
    ("states", "expected"),
    [(["WA", "DE", "PA"], ["US-WA", "US-DE", "US-PA"]), (["WA", "NSW", "SA"], ["AU-WA", "AU-NSW", "AU-SA"])],
)
def test_a_state_column_alone_gives_the_states_of_one_country(states, expected):
    resolution = resolved([f";;;{state};" for state in states])
    assert (resolution.level, resolution.places["region_id"].tolist()) == ("state", expected)


def test_as_is_takes_the_most_exact_field():
    found = resolved(["Depot;Lyon;;;FR", ";Lyon;;;FR", ";;;;FR"], "as-is").places
    assert found["region_id"].tolist() == ["Depot", "Lyon, FR", "FR"]


def test_the_table_tells_apart_places_that_read_alike():
    assert resolved([";Windsor;;;CA", ";Windsor;;CA;", ";Lyon;;;FR"]).table["location"].tolist() == [
        "city: Windsor, country: CA",
        "city: Windsor, state: CA",
        "Lyon, FR",
    ]


def test_sql_packs_what_python_unpacks():
    sql = location_sql({"city": "a", "country": "b"})
    rows = duckdb.sql(f"SELECT {sql} FROM (VALUES ('Lyon', 'FR'), (NULL, 'FR'), (NULL, NULL)) t(a, b)").fetchall()
    assert [text and unpack(text) for (text,) in rows] == [
        Fields(city="Lyon", country="FR"),
        Fields(country="FR"),
        None,
    ]


def test_positions_are_named_after_the_nearest_town():
    assert nearest_towns(np.array([64.84, 0.0]), np.array([-147.72, -140.0])) == ["Fairbanks, AK", None]
