"""A call's frames, paths and keywords, as the files and settings that the pipeline reads."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd
from pydantic import ValidationError

from talent_pipeline.errors import InputError
from talent_pipeline.lake.store import Lake
from talent_pipeline.reading.frames import saved
from talent_pipeline.settings import Settings, explain

Input: TypeAlias = pd.DataFrame | pd.Series | str | PathLike[str]


def with_keywords(settings: Settings, keywords: Mapping[str, Any], sections: Sequence[str]) -> Settings:
    """Each keyword is `seed`, or a key of one of these sections of pipeline.toml."""
    values = settings.model_dump(exclude_unset=True)
    for key, value in keywords.items():
        owners = [name for name in sections if key in type(getattr(settings, name)).model_fields] or sections
        (values if key == "seed" else values.setdefault(owners[0], {}))[key] = value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InputError(" ".join(map(explain, error.errors()))) from None


@contextmanager
def as_raw(inputs: Mapping[str, Input | None], settings: Settings) -> Iterator[Lake]:
    """A private, temporary lake whose folders of raw/ link to the inputs."""
    with TemporaryDirectory() as root, ExitStack() as frames:
        lake = Lake(root)
        lake.create()
        lake.settings = settings
        for folder, given in inputs.items():
            if given is None:
                continue
            if isinstance(given, pd.Series):  # as `groupby` returns counts
                given = given.to_frame(given.name or "count")
            if not isinstance(given, pd.DataFrame | str | PathLike):
                raise InputError(f"The {folder} must be a pandas DataFrame or a path, not a {type(given).__name__}.")
            path = frames.enter_context(saved(given, folder)) if isinstance(given, pd.DataFrame) else Path(given)
            if not (path := path.expanduser().absolute()).exists():
                raise InputError(f"{path} does not exist.")
            (lake.raw / folder / path.resolve().name).symlink_to(path)
            if not lake.raw_files(folder):
                raise InputError(f"{path} holds no data files.")
        yield lake
