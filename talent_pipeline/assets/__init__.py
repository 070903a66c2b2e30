"""The asset graph: one module for each group. Dagster is imported here, in definitions.py and in the commands only."""
