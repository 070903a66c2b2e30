"""The `links` group: who meets next, and which talent corridors open."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.flows.tables import FLOWS, REGIONS, YEARS
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.links import tables
from talent_pipeline.links.contacts import Contacts, read_contacts


@dg.multi_asset(
    **declare(
        tables.LINK_PREDICTIONS,
        tables.LINK_PARTNERS,
        tables.LINK_PARTNER_SCORES,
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
    """Backtests the link models, ranks the pairs for the next snapshot, and lists each person's new partners."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.links.results import predict_contacts

        return predict_contacts(_read(lake), lake.settings.links, lake.settings.seed)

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
        from talent_pipeline.links.results import predict_corridors

        history = FlowHistory.from_tables(lake.read(FLOWS), lake.read(YEARS), lake.read(REGIONS))
        return predict_corridors(history, lake.settings.links, lake.settings.seed)

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(tables.LINK_DEPTH_STUDY, deps=["raw/contacts"], group="links", settings=["links"], study=True)
)
def link_depth_study(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Trains E-GRUs-D with one to three layers."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.links.studies import vary

        return vary(tables.LINK_DEPTH_STUDY, _read(lake), lake.settings.links, lake.settings.seed)

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(tables.LINK_WINDOW_STUDY, deps=["raw/contacts"], group="links", settings=["links"], study=True)
)
def link_window_study(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Trains E-GRUs-D with windows of 5 to 15 snapshots."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.links.studies import vary

        return vary(tables.LINK_WINDOW_STUDY, _read(lake), lake.settings.links, lake.settings.seed)

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(tables.LINK_PAPER_STUDY, deps=["raw/contacts"], group="links", settings=["links"], study=True)
)
def link_paper_study(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Compares E-GRUs-D with E-LSTM-D, DDNE and node2vec under the paper's own protocol."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.links.studies import compare

        return compare(_read(lake), lake.settings.links, lake.settings.seed)

    yield from lake.materialize(context, build)


def _read(lake: Lake) -> Contacts:
    return read_contacts(lake.raw_files("contacts"), lake.settings.input, lake.settings.links.directed)
