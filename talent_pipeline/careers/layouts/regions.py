"""The user's own list of regions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from talent_pipeline.errors import InputError
from talent_pipeline.reading.frames import Rows, read_frame
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.values import clean_ids, is_missing

NAMES = {
    "region_id": ("region_code", "id", "code", "geoid", "fips", "iso3", "region"),
    "name": ("region_name", "label", "region"),
    "country": ("country_code",),
    "latitude": ("lat", "intptlat"),
    "longitude": ("lon", "lng", "long", "intptlong"),
}


def read_regions(paths: Sequence[Path], settings: InputSettings) -> Rows:
    """One row per region: region_id, name (else the id), country, latitude and longitude (both or neither)."""
    rows = read_frame(paths, settings, NAMES, required=("region_id",))
    rows = replace(rows, frame=rows.frame.reindex(columns=[*NAMES, "file", "line"]).astype(dict.fromkeys(NAMES, "str")))
    text = rows.frame.assign(region_id=clean_ids(rows.frame["region_id"], countries=True))
    latitude, longitude = rows.numbers("latitude"), rows.numbers("longitude")
    placed = (latitude.abs() <= 90) & (longitude.abs() <= 180)
    frame = text.assign(
        name=text["name"].fillna(text["region_id"]), latitude=latitude.where(placed), longitude=longitude.where(placed)
    )
    rows = replace(rows, frame=frame).reject(text["region_id"].isna(), "no region_id")
    rows = rows.reject(
        ~placed & ~is_missing(text["latitude"]) & ~is_missing(text["longitude"]),
        "the coordinates are not degrees within ±90 (latitude) and ±180 (longitude)",
    )
    rows = rows.reject(rows.frame.duplicated(list(NAMES)), "repeats an earlier row", malformed=False)
    if len(again := rows.frame[rows.frame.duplicated("region_id")]):
        first = again.iloc[0]
        raise InputError(
            f"{first['file']}, line {first['line']}: region {first['region_id']} is listed twice, with different "
            "values. Remove one of the rows."
        )
    return rows
