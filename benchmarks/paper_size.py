"""The flow paper's size, from raw file to reports, against epochs of its literal dense network (which needs 7 GB)."""

import tempfile
from pathlib import Path

from benchmarks.forecast import alone, literal_epoch
from benchmarks.harness import measured_run, show, simulate

RECORDS = 5_000_000  # which the simulator spreads over 1,200 regions and 22 years


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as lake:
        simulate("careers", Path(lake), RECORDS)
        whole = measured_run(Path(lake))
    epoch, _ = alone(literal_epoch, data)
    show([{**whole, "literal epoch, cpu_s": epoch, "literal epochs": whole["cpu_s"] / epoch}])
