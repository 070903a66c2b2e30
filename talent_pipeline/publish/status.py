"""Which stored results are behind their input, and which belong in the warehouse together."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.lake.stamp import read_stamp
from talent_pipeline.lake.step import Step
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.tables import STATUS
from talent_pipeline.lake.versions import files_version

CURRENT, OUT_OF_DATE, FAILED, NOT_RUN = "current", "out of date", "failed", "not run"


def pipeline_status(lake: Lake, steps: Sequence[Step]) -> pd.DataFrame:
    """`steps` come in dependency order."""
    status = statuses(lake, steps)
    built = build_times(lake, steps)
    left_out = withheld(lake, sorted(steps, key=lambda step: (status[step] != CURRENT, -built[step])))
    min_cell = lake.settings.publish.min_cell
    rows = [
        (step.name, step.group, status[step], read_stamp(lake, step.name).simulated, min_cell, step in left_out)
        for step in steps
    ]
    return pd.DataFrame(rows, columns=STATUS.names)


def statuses(lake: Lake, steps: Sequence[Step]) -> dict[Step, str]:
    status: dict[Step, str] = {}
    for step in steps:
        stamp = read_stamp(lake, step.name)
        status[step] = FAILED if stamp.failed else OUT_OF_DATE if stamp.recipe else NOT_RUN
        upstream = [status[other] for other in status if not set(other.outputs).isdisjoint(step.inputs)]
        with suppress(InputError, OSError):  # input that cannot be read is not known to be the same, or gone
            if status[step] == OUT_OF_DATE and set(upstream) <= {CURRENT} and step.is_current(lake):
                status[step] = CURRENT
            elif status[step] == FAILED and not stamp.recipe and not step.has_input(lake):
                status[step] = NOT_RUN  # the files that it failed on were taken away
    return status


def build_times(lake: Lake, steps: Sequence[Step]) -> dict[Step, float]:
    """When each step was built or, if that is earlier, one that it rests on. So none is newer than its inputs."""
    built: dict[Step, float] = {}
    for step in steps:
        upstream = [built[other] for other in built if not set(other.outputs).isdisjoint(step.inputs)]
        built[step] = min([read_stamp(lake, step.name).built_at, *upstream])
    return built


def withheld(lake: Lake, steps: Sequence[Step]) -> set[Step]:
    """The steps whose tables come from other data than those of the steps before them. The warehouse holds one dump."""
    held: dict[str, str] = {}
    left_out: set[Step] = set()
    no_files = files_version(lake.root, [])  # of an input that the release which built the step did not have
    for step in steps:
        stamp = read_stamp(lake, step.name)
        if not stamp.recipe:
            continue
        rests_on = {name: stamp.inputs.get(name, no_files) for name in step.inputs}
        rests_on |= {name: lake.version(name) for name in step.outputs}
        if any(held.get(name, version) != version for name, version in rests_on.items()) or any(
            name in other.outputs for other in left_out for name in step.inputs
        ):
            left_out.add(step)
        elif any(table.access == "shared" for table in step.tables):
            held |= rests_on
    return left_out
