"""A place that a file gives in several columns, carried as one text so that SQL can group and join on it."""

from collections.abc import Mapping
from typing import NamedTuple

SEPARATOR = "\x1f"  # ASCII's unit separator


class Fields(NamedTuple):
    """`location` is free text. The others hold what their names say. Each is "" where the record has none."""

    location: str = ""
    city: str = ""
    metro: str = ""
    state: str = ""
    country: str = ""

    def most_exact(self) -> str:
        """The one text that stands for the place where nothing is looked up."""
        if self.metro and not (self.location or self.city):
            return joined(self.metro, self.country)
        return self.location or joined(self.city, self.state, self.country)


def location_sql(fields: Mapping[str, str]) -> str:
    """The SQL for `records.location`, from an expression for each of the `Fields` that a file has."""
    if list(fields) == ["location"]:
        return fields["location"]
    values = ", ".join(f"coalesce({fields[name]}, '')" if name in fields else "''" for name in Fields._fields)
    return f"nullif(concat_ws(chr(31), {values}), repeat(chr(31), {len(Fields._fields) - 1}))"


def unpack(location: str) -> Fields:
    if SEPARATOR not in location:
        return Fields(location)
    values = location.rsplit(SEPARATOR, len(Fields._fields) - 1)
    return Fields(*values) if len(values) == len(Fields._fields) else Fields(joined(*values))


def written(location: str) -> str:
    """A value of `records.location` for people to read: "Boston, MA, US"."""
    return joined(*unpack(location)) if SEPARATOR in location else location


def labelled(location: str) -> str:
    """The same with the fields' names: "city: Richmond, country: CA"."""
    return joined(*(f"{name}: {text}" for name, text in unpack(location)._asdict().items() if text))


def joined(*values: str) -> str:
    return ", ".join(filter(None, values))
