import pandas as pd
import pycountry
import pytest

from talent_pipeline.errors import InputError
from talent_pipeline.geography import distance_km
from talent_pipeline.places.resolve import describe_regions, resolve
from talent_pipeline.places.settings import PlacesSettings


def regions_of(locations, level="metro", own=None, records=None, **settings):
    own = None if own is None else pd.DataFrame(own)
    resolution = resolve(locations, records or [1] * len(locations), level, PlacesSettings(**settings), own)
    return resolution.places["region_id"].fillna("").tolist()


def test_tables():
    resolution = resolve(["Brooklyn", "Cambridge", "München", "Bostn"], [5, 4, 3, 2])
    assert resolution.places.fillna("")[["location", "region_id", "records", "town", "reason"]].values.tolist() == [
        ["Brooklyn", "us-ny-new-york", 5, "us-ny-brooklyn", ""],
        ["Cambridge", "", 4, "", "needs a state or country"],
        ["München", "de-munich", 3, "de-munich", ""],
        ["Bostn", "", 2, "", "not in the gazetteer"],
    ]
    suggestions = resolution.places["suggestions"]
    assert set(suggestions[1].split(", ")) == {"gb-cambridge", "us-ma-cambridge", "ca-on-cambridge"}
    assert suggestions[3].startswith("us-ma-boston")
    regions = resolution.regions
    assert regions[["name", "country"]].values.tolist() == [["Munich, Germany", "DE"], ["New York, NY", "US"]]
    assert (distance_km(regions["latitude"], regions["longitude"], [48.14, 40.71], [11.58, -74.01]) < 3).all()


def test_no_strings():
    resolution = resolve([], [])
    assert resolution.places.empty and resolution.regions.empty
    assert list(resolution.regions) == ["region_id", "name", "country", "latitude", "longitude"]


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("metro", ["us-ca-san-francisco", "us-ca-san-francisco", ""]),
        ("city", ["us-ca-oakland", "us-ca-san-francisco", ""]),
        ("country", ["US", "US", "FR"]),
        ("as-is", ["Oakland, CA", "SF", "France"]),
    ],
)
def test_levels(level, expected):
    assert regions_of([" Oakland, CA ", "SF", "France"], level) == expected


def test_as_is_ignores_differences_that_cannot_be_seen():
    assert regions_of(["Mu\u0308nchen\u00a0Ost", "München  Ost", "münchen ost"], "as-is") == [
        *["München Ost"] * 2,
        "münchen ost",
    ]


def test_namesakes_have_different_ids_and_names():
    regions = resolve(["Suzhou, Jiangsu", "Suzhou, Anhui", "Portland, OR", "Portland, ME"], [1] * 4).regions
    assert regions[["region_id", "name"]].values.tolist() == [
        ["cn-anhui-suzhou", "Suzhou, Anhui, China"],
        ["cn-suzhou", "Suzhou, China"],
        ["us-me-portland", "Portland, ME"],
        ["us-or-portland", "Portland, OR"],
    ]


def test_a_column_of_countries_needs_no_setting():
    locations = ["NA", "CA", "Georgia", "deu", "Deutschland", "Singapore", "Remote", "Paris"]
    resolution = resolve(locations, [10, 10, 10, 10, 10, 10, 500, 1])
    assert resolution.level == "country"
    assert resolution.places["region_id"].fillna("").tolist() == ["NA", "CA", "GE", "DE", "DE", "SG", "", "FR"]


def test_us_states_and_mixed_columns_are_not_countries():
    assert regions_of(["CA", "GA", "IN", "TX", "NY"]) == [""] * 5
    assert regions_of(["France", "Paris"], records=[8, 2]) == ["", "fr-paris"]


@pytest.mark.parametrize("field", ["alpha_2", "alpha_3", "name"])
def test_every_iso_country_is_recognised(field):
    expected = {getattr(country, field): country.alpha_2 for country in pycountry.countries}
    regions = describe_regions(expected)
    assert dict(zip(regions["region_id"], regions["country"], strict=True)) == expected


def test_ready_made_ids_get_names_and_coordinates():
    regions = describe_regions(["DEU", "FJI", "NAM", "ZZZ"]).set_index("region_id")
    assert regions["name"].tolist() == ["Germany", "Fiji", "Namibia", "ZZZ"]
    # Fiji lies across the date line, where a plain mean of longitudes goes wrong.
    assert (distance_km(regions["latitude"][:2], regions["longitude"][:2], [51, -18], [10, 178]) < 150).all()
    assert regions.loc["ZZZ", ["country", "latitude"]].isna().all()

    own = pd.DataFrame({"region_id": ["01001"], "name": ["Autauga"], "latitude": [32.5], "longitude": [-86.6]})
    assert describe_regions(["01003", "01001"], own).fillna({"latitude": 0})[["name", "latitude"]].values.tolist() == [
        ["Autauga", 32.5],
        ["01003", 0],
    ]
    assert describe_regions(["Boston, MA", "Lyon"])["country"].tolist() == ["US", "FR"]
    assert describe_regions(["Finance", "Legal", "Phoenix"])["latitude"].isna().all()
    assert describe_regions(["CA", "GA", "IN", "TX"])["name"].tolist() == ["CA", "GA", "IN", "TX"]


def test_overrides_win():
    overrides = {"cambridge": "us-ma-cambridge", "Plant 1": "Lyon, France", "Paris": "", "Boston": "hq"}
    locations = ["CAMBRIDGE ", "Plant 1", "Plant 2", "Paris", "Boston"]
    found = regions_of(locations, own={"region_id": ["hq"]}, overrides=overrides)
    assert found == ["us-ma-boston", "fr-lyon", "", "", "hq"]
    assert regions_of(["NYC", "x"], "as-is", overrides={"nyc": "New York", "x": ""}) == ["New York", ""]


def test_an_override_to_no_region_is_an_error():
    with pytest.raises(InputError, match=r"'HQ' to 'Bostn'.*us-ma-boston"):
        regions_of(["HQ"], overrides={"HQ": "Bostn"})


def test_own_regions_take_their_names_and_the_towns_around_them():
    own = {
        "region_id": ["007", "BAL", "R"],
        "name": ["Hub", "Baltimore office", "Remote"],
        "latitude": [42.36, 39.29, None],
        "longitude": [-71.06, -76.61, None],
    }
    expected = {
        "007": "007", " hub": "007", "Cambridge, MA": "007", "Greater Boston Area": "007", "remote": "R",
        "Towson, MD": "BAL", "Lyon": "fr-lyon",
        "Silver Spring, MD": "us-dc-washington",  # 49 km from the Baltimore office, but 11 from Washington
    }  # fmt: skip
    assert dict(zip(expected, regions_of(list(expected), own=own), strict=True)) == expected
    assert regions_of(["Hub", "Cambridge, MA"], own=own, own_region_km=0) == ["007", "us-ma-boston"]


def test_own_regions_without_coordinates_are_found_by_name():
    own = {"region_id": ["1", "2", "3"], "name": ["Texas", "Germany", "Munich"]}
    locations = ["El Paso, TX", "TX", "Hamburg", "Deutschland", "Dachau, Bayern", "Tulsa, OK"]
    assert regions_of(locations, own=own) == ["1", "1", "2", "2", "3", "us-ok-tulsa"]
