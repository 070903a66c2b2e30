"""The `links` group: who meets next, and which talent corridors open."""

import logging

import dagster as dg
import numpy as np
import pandas as pd

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.errors import CannotRun
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.flows.tables import FLOWS, REGIONS, YEARS
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.links import tables
from talent_pipeline.links.contacts import Contacts, read_contacts
from talent_pipeline.links.snapshots import Snapshots, from_contacts

log = logging.getLogger(__name__)


def load(lake: Lake) -> tuple[Contacts, Snapshots, np.ndarray]:
    links = lake.settings.links
    contacts = read_contacts(lake.raw_files("contacts"), lake.settings.input, links.directed)
    return contacts, *from_contacts(contacts.frame, links.snapshot_seconds, links.directed, links.link_lifetime_seconds)


@dg.multi_asset(
    **declare(
        tables.LINK_PREDICTIONS,
        tables.LINK_SCORES,
        tables.LINK_SNAPSHOT_SCORES,
        tables.LINK_CALIBRATION,
        "links_model",
        deps=["raw/contacts"],
        group="links",
        settings=["links"],
    )
)
def links(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Backtests every link model on the contacts, and ranks the pairs for the next snapshot with the winner."""

    def build(lake: Lake) -> Output:
        contacts, snapshots, ids = load(lake)

        from talent_pipeline.links.meetings import predict_meetings, snapshot_scores

        result = predict_meetings(snapshots, ids, lake.settings.links, lake.settings.seed)
        return Output(
            tables={
                tables.LINK_PREDICTIONS: result.predictions,
                tables.LINK_SCORES: result.scores,
                tables.LINK_SNAPSHOT_SCORES: snapshot_scores(result, snapshots),
                tables.LINK_CALIBRATION: result.winner.reliability,
            },
            model=result.files,
            rejects=contacts.rejects,
            accounting=contacts.accounting,
            metadata={"nodes": len(ids), "snapshots": len(snapshots), "snapshot seconds": snapshots.seconds}
            | result.metadata,
        )

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(
        tables.CORRIDOR_PREDICTIONS,
        tables.CORRIDOR_SCORES,
        tables.CORRIDOR_CALIBRATION,
        "corridors_model",
        deps=[FLOWS, YEARS, REGIONS],
        group="links",
        settings=["links"],
    )
)
def corridors(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Backtests the link models and gravity on the yearly flows, and ranks the corridors that may open next year."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.links.corridors import predict_corridors

        history = FlowHistory.from_tables(lake.read(FLOWS), lake.read(YEARS), lake.read(REGIONS))
        try:
            result = predict_corridors(history, lake.settings.links, lake.settings.seed)
        except CannotRun as reason:
            log.warning("No corridors are predicted: %s.", reason)
            row = {"model": "all", "published": False, "status": f"did not run: {reason}"}
            return Output({tables.CORRIDOR_SCORES: pd.DataFrame([row], columns=tables.CORRIDOR_SCORES.names)})
        return Output(
            tables={
                tables.CORRIDOR_PREDICTIONS: result.predictions[tables.CORRIDOR_PREDICTIONS.names],
                tables.CORRIDOR_SCORES: result.scores[tables.CORRIDOR_SCORES.names],
                tables.CORRIDOR_CALIBRATION: result.winner.reliability,
            },
            model=result.files,
            metadata=result.metadata,
        )

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(tables.LINK_DEPTH_STUDY, deps=["raw/contacts"], group="links", settings=["links"], study=True)
)
def link_depth_study(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Trains E-GRUs-D with one to three layers."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.links.studies import study

        return Output(
            {tables.LINK_DEPTH_STUDY: study(load(lake)[1], "layers", lake.settings.links, lake.settings.seed)}
        )

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(tables.LINK_WINDOW_STUDY, deps=["raw/contacts"], group="links", settings=["links"], study=True)
)
def link_window_study(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Trains E-GRUs-D with windows of 5 to 15 snapshots."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.links.studies import study

        return Output(
            {tables.LINK_WINDOW_STUDY: study(load(lake)[1], "window", lake.settings.links, lake.settings.seed)}
        )

    yield from lake.materialize(context, build)
