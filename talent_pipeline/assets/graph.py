"""The groups' assets, and the order among them."""

from collections.abc import Iterable
from graphlib import TopologicalSorter

import dagster as dg

from talent_pipeline.assets import attrition, employers, evaluation, flows, forecast, links, patterns, trajectory
from talent_pipeline.assets.specs import step_of
from talent_pipeline.lake.step import Step

MODULES = [flows, patterns, forecast, employers, attrition, evaluation, trajectory, links]
ASSETS = [each for each in dg.load_assets_from_modules(MODULES) if isinstance(each, dg.AssetsDefinition)]

_WRITERS = {name: step for step in sorted(map(step_of, ASSETS), key=lambda step: step.name) for name in step.outputs}
_PARENTS = {step: [_WRITERS[name] for name in step.inputs if name not in step.raw] for step in _WRITERS.values()}
STEPS = tuple(TopologicalSorter(_PARENTS).static_order())


def with_upstream(steps: Iterable[Step]) -> list[Step]:
    """`steps` and all that they need, in dependency order."""
    wanted = set(steps)
    for step in reversed(STEPS):
        if step in wanted:
            wanted.update(_PARENTS[step])
    return [step for step in STEPS if step in wanted]


def with_downstream(steps: Iterable[Step]) -> list[Step]:
    """`steps` and all that is built from them, in dependency order."""
    wanted = set(steps)
    for step in STEPS:
        if wanted.intersection(_PARENTS[step]):
            wanted.add(step)
    return [step for step in STEPS if step in wanted]
