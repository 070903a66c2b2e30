"""`python -m benchmarks GROUP[.NAME] ... --data DIR`. Each module lists its own in `BENCHMARKS`."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

groups = [file.stem for file in sorted(Path(__file__).parent.glob("[a-z]*.py")) if file.stem != "harness"]
parser = argparse.ArgumentParser(prog="python -m benchmarks", description=f"Groups: {', '.join(groups)}.")
parser.add_argument("names", nargs="+", metavar="GROUP[.NAME]", help="one benchmark, or all of a group")
parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of public data sets")
arguments = parser.parse_args()
for group, _, wanted in (name.partition(".") for name in arguments.names):
    if group not in groups:
        parser.error(f"unknown group {group}; choose from {', '.join(groups)}")
    known = [benchmark.__name__ for benchmark in import_module(f"benchmarks.{group}").BENCHMARKS]
    if wanted and wanted not in known:
        parser.error(f"unknown benchmark {wanted}; {group} has {', '.join(known)}")
    for name in [wanted] if wanted else known:  # each in a process of its own, as peak memory never falls
        print(f"== {group}.{name}", flush=True)
        code = f"import sys, pathlib; from benchmarks.{group} import {name}; {name}(pathlib.Path(sys.argv[1]))"
        subprocess.run([sys.executable, "-c", code, arguments.data], check=True)
