"""What a forked run starts from: its imports are done, so that its time is spent on the lake."""

import sys

from talent_pipeline.cli import launching
from talent_pipeline.lake.store import Lake
from talent_pipeline.report import writing  # noqa: F401


def run_flows(root):
    sys.exit(not launching.run(Lake(root), ["flows"]))
