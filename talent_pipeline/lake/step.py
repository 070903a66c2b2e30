"""A step: what it reads, what it writes, and whether its stored result still holds."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from talent_pipeline.errors import InputError
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.stamp import read_stamp
from talent_pipeline.lake.store import MAIN_FOLDERS, SIMULATED_PREFIX, Lake
from talent_pipeline.lake.table import Table

HASHED_BYTES = 64 * 2**20  # larger files are told apart by size and change time, which costs no pass over them


@dataclass(frozen=True)
class Step:
    function: Callable[[Lake], Output]
    group: str
    raw: tuple[str, ...]
    reads: tuple[Table, ...]
    writes: tuple[Table, ...]
    model: str | None
    settings: tuple[str, ...]
    study: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def yearly(self) -> bool:
        return any(table.yearly for table in self.writes)

    @property
    def asset_names(self) -> list[str]:
        return [table.name for table in self.writes] + ([f"{self.model}_model"] if self.model else [])

    def raw_files(self, lake: Lake) -> list[Path]:
        return [file for folder in self.raw for file in lake.raw_files(folder)]

    def has_input(self, lake: Lake) -> bool:
        if self.raw:
            return any(lake.raw_files(folder) for folder in self.raw if folder in MAIN_FOLDERS)
        return all(lake.files(table) for table in self.reads)

    def is_simulated(self, lake: Lake) -> bool:
        """Whether its raw files are the simulator's. A mix with real files is refused."""
        files = self.raw_files(lake)
        simulated = [file for file in files if file.name.startswith(SIMULATED_PREFIX)]
        if simulated and len(simulated) < len(files):
            raise InputError(f"{simulated[0]} is simulated, and would be mixed with real files. Remove it.")
        return bool(simulated)

    def raw_digest(self, lake: Lake) -> str:
        return digest_files(lake, self.raw_files(lake))

    def upstream(self, lake: Lake) -> str:
        """A digest of the tables that it reads."""
        return digest_files(lake, [file for table in self.reads for file in lake.files(table)])

    def used_settings(self, lake: Lake) -> dict[str, Any]:
        return lake.settings.model_dump(mode="json", include={"seed", *self.settings, *(["input"] if self.raw else [])})

    def fingerprint(self, lake: Lake) -> str:
        """A digest of all that its result depends on: raw files, tables, settings and the product's own code."""
        return digest([self.raw_digest(lake), self.upstream(lake), self.used_settings(lake), code()])

    def is_current(self, lake: Lake) -> bool:
        """Whether a run would change nothing."""
        return read_stamp(lake, self.name).fingerprint == (self.fingerprint(lake) if self.has_input(lake) else "")


def step(
    *,
    group: str,
    writes: tuple[Table, ...],
    raw: tuple[str, ...] = (),
    reads: tuple[Table, ...] = (),
    model: str | None = None,
    settings: tuple[str, ...] = (),
    study: bool = False,
) -> Callable[[Callable[[Lake], Output]], Step]:
    """Declares a step. `raw` names folders, `settings` names sections, and a `study` is left out of the yearly run."""
    return lambda function: Step(function, group, raw, reads, writes, model, settings, study)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_files(lake: Lake, files: list[Path]) -> str:
    def identity(file: Path) -> object:
        status = file.stat()
        if status.st_size > HASHED_BYTES:
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return hashlib.sha256(file.read_bytes()).hexdigest()

    return digest([(file.relative_to(lake.root).as_posix(), identity(file)) for file in files])


@cache
def code() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(file for file in package.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
