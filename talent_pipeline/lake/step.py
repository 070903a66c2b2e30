"""What the lake knows of an asset function: its inputs, its outputs, and whether the stored result still holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from talent_pipeline.errors import InputError
from talent_pipeline.lake.stamp import read_stamp
from talent_pipeline.lake.store import SIMULATED_PREFIX, Lake
from talent_pipeline.lake.table import Table
from talent_pipeline.lake.versions import digest


@dataclass(frozen=True)
class Step:
    """`inputs` and `outputs` are asset names: `raw/careers`, a table's name, or `pooled_model`.

    fed_by: the folders of raw/ of which one must hold files. settings: the sections of pipeline.toml that it obeys.
    """

    name: str
    group: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    tables: tuple[Table, ...]
    fed_by: tuple[str, ...]
    settings: tuple[str, ...] = ()
    code_version: str = ""
    study: bool = False
    description: str = ""

    @property
    def raw(self) -> list[str]:
        return [name for name in self.inputs if name.startswith("raw/")]

    @property
    def model(self) -> str | None:
        """Its folder under models/."""
        return next((name.removesuffix("_model") for name in self.outputs if name.endswith("_model")), None)

    def has_input(self, lake: Lake) -> bool:
        return any(lake.raw_files(folder) for folder in self.fed_by)

    def has_results(self, lake: Lake) -> bool:
        return bool(read_stamp(lake, self.name).recipe)

    def raw_files(self, lake: Lake) -> list[Path]:
        return [file for name in self.raw for file in lake.asset_files(name)]

    def is_simulated(self, lake: Lake) -> bool:
        """Whether its raw files are the simulator's. A mix with real files is refused."""
        files = self.raw_files(lake)
        simulated = [file for file in files if file.name.startswith(SIMULATED_PREFIX)]
        if simulated and len(simulated) < len(files):
            raise InputError(f"{simulated[0]} is simulated, and would be mixed with real files. Remove it.")
        return bool(simulated)

    def used_settings(self, lake: Lake) -> dict[str, Any]:
        return lake.settings.model_dump(mode="json", include={"seed", *self.settings, *(["input"] if self.raw else [])})

    def recipe(self, lake: Lake) -> str:
        return digest([self.used_settings(lake), self.code_version])

    def input_versions(self, lake: Lake) -> dict[str, str]:
        return {name: lake.version(name) for name in self.inputs}

    def is_current(self, lake: Lake) -> bool:
        """Whether running it again would change nothing."""
        stamp = read_stamp(lake, self.name)
        return (
            stamp.recipe == self.recipe(lake)
            and stamp.inputs == self.input_versions(lake)
            and stamp.outputs == {name: lake.version(name) for name in self.outputs}
        )
