import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from talent_pipeline.careers.inputs import lake_flows
from talent_pipeline.flows.tables import FLOWS, YEARS
from talent_pipeline.lake.store import Lake


def frame(rows):
    return pd.read_parquet(rows) if isinstance(rows, Path) else pa.table(rows).to_pandas()


class Result:
    def __init__(self, lake):
        self.lake = lake
        output = lake_flows(lake)
        self.tables = {table: frame(rows) for table, rows in output.tables.items()}
        self.accounting, self.rejects, self.metadata = output.accounting, output.rejects, output.metadata
        self.stored = output.tables
        assert output.input_rows in (None, sum(self.accounting.values()))

    def cells(self, table, *columns):
        """The last column by the others, without zeros."""
        return {row[:-1]: row[-1] for row in self.tables[table][list(columns)].itertuples(index=False) if row[-1]}

    @property
    def flows(self):
        return self.cells(FLOWS, "year", "origin", "destination", "flow")

    @property
    def statuses(self):
        return self.tables[YEARS].set_index("year")["status"].to_dict()


@pytest.fixture
def flows_of(tmp_path_factory):
    """Runs the flows step on one file's text, or on several by path. Keywords are [flows] settings."""

    def run(files, **settings):
        lake = Lake(tmp_path_factory.mktemp("lake"))
        lake.create()
        if callable(files):
            files(lake.raw)
        else:
            for name, text in ({"careers/jobs.csv": files} if isinstance(files, str) else files).items():
                (lake.raw / name).write_text(text + "\n", encoding="utf-8")
        lines = [
            f"{key} = {json.dumps(value)}"
            for key, value in {"region_level": "as-is", "title_segments": False, **settings}.items()
        ]
        (lake.root / "pipeline.toml").write_text("\n".join(["[flows]", *lines]), encoding="utf-8")
        return Result(lake)

    return run
