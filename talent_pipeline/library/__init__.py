"""The pipeline's own functions for notebooks: DataFrames in and out, without Dagster."""

from talent_pipeline.lake.store import Lake
from talent_pipeline.library.calls import count_employers, count_flows, find_patterns, forecast_flows

__all__ = ["Lake", "count_employers", "count_flows", "find_patterns", "forecast_flows"]
