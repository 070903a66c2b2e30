"""Latitudes and longitudes as receivers and maps write them, to signed degrees."""

import re

import pandas as pd

from talent_pipeline.errors import ask
from talent_pipeline.places.nearest import nearest_towns
from talent_pipeline.reading.frames import Rows

SIDES = {"latitude": "NS", "longitude": "EW"}
# Columns of their own that give the hemisphere, whatever their names.
HEMISPHERES = {"north_south": "(?i)n|s|north|south", "east_west": "(?i)e|w|east|west"}
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_WRITTEN = rf"^([-−]?){_NUMBER} ?(?:[°º:d ] ?(?:{_NUMBER} ?(?:['′’: ] ?(?:{_NUMBER} ?(?:\"|″|”|'')?)?)?)?)?$"


def degrees(rows: Rows, column: str) -> pd.Series:
    """Reads -33.45, 33.45S, S 33.45, 33°27'00"S, and 33.45 beside a column that says S. NaN for anything else."""
    values, sides = rows.numbers(column), SIDES[column]
    if len(text := rows.frame[column][values.isna()].dropna()):
        letter = text.str.extract(rf"^([{sides}])|([{sides}])$", flags=re.I).bfill(axis="columns")[0].str.upper()
        parts = text.str.strip(f"{sides}{sides.lower()} ").str.extract(_WRITTEN)
        whole, minutes, seconds = (parts[n].str.replace(",", ".").astype(float) for n in (1, 2, 3))
        size = (whole + minutes.fillna(0) / 60 + seconds.fillna(0) / 3_600).mask((minutes >= 60) | (seconds >= 60))
        values = values.fillna(size.mask((parts[0] != "") | (letter == sides[1]), -size))
    if (side := list(HEMISPHERES)[column == "longitude"]) in rows.frame:
        values = values.mask(rows.frame[side].str[0].str.upper() == sides[1], -values.abs())
    return values


def refuse_points_at_sea(latitude: pd.Series, longitude: pd.Series, rows: Rows, folder: str) -> None:
    """Swapped columns put Paris in the Indian Ocean. Naming the latitude in the settings says that it is meant."""
    step = len(latitude) // 200 + 1
    north, east = latitude.to_numpy()[::step], longitude.to_numpy()[::step]
    if len(north) < 20 or abs(east).max() > 90 or "latitude" in rows.settings.columns.get(folder, {}):
        return
    if pd.notna(nearest_towns(north, east)).mean() < 0.1 and pd.notna(nearest_towns(east, north)).mean() > 0.9:
        source, found = rows.readings[0]
        raise ask(
            f"{source.name}: the points are far from any town, and would be in towns if latitude and longitude were "
            "swapped. Swap the columns, or say which is which.",
            f"input.columns.{folder}",
            f'latitude = "{found["longitude"]}"  # or the other way round, to take the points as they are',
            f'longitude = "{found["latitude"]}"',
        )
