"""Latitudes and longitudes as receivers and maps write them, to signed degrees."""

import re

import pandas as pd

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
