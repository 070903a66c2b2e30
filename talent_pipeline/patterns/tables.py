"""The tables of the `patterns` group. All ignore changes of employer inside a region."""

from talent_pipeline.flows.tables import PERIOD, REGION_ID, YEAR
from talent_pipeline.lake.table import RECOMPUTED, Column, Rule, Table

BALANCE = (
    Column("inflow", "DOUBLE", "Moves into the region."),
    Column("outflow", "DOUBLE", "Moves out of it."),
    Column("net_flow", "DOUBLE", "inflow - outflow."),
    Column("net_gain", "DOUBLE", "(inflow - outflow) / (inflow + outflow), from -1 to 1."),
    Column("net_gain_lower", "DOUBLE", "Lower end of the 95% Wilson interval on net_gain."),
    Column("net_gain_upper", "DOUBLE", "Upper end of that interval."),
)

REGION_YEARS = Table(
    "region_years",
    "Each region's gains, losses and diversity, for the years in which anyone moved in or out.",
    (
        YEAR,
        REGION_ID,
        *BALANCE,
        Column("rank", "INTEGER", "1 is the highest net_gain. Null under the size floor and in provisional years."),
        Column("inflow_entropy", "DOUBLE", "Shannon entropy of the origins' shares, in nats; null without inflow."),
        Column("outflow_entropy", "DOUBLE", "The same for destinations."),
        Column("entropy_gap", "DOUBLE", "inflow_entropy - outflow_entropy."),
        Column("inflow_rate", "DOUBLE", "inflow per 10,000 profiles resident when the year began; careers only."),
        Column("outflow_rate", "DOUBLE", "outflow per 10,000 of them."),
        Column("net_rate", "DOUBLE", "net_flow per 10,000 of them."),
        Column("return_share", "DOUBLE", "The share of inflow that had lived in the region before; careers only."),
        Column("status", "VARCHAR", "The year's status: `complete` or `provisional`."),
    ),
    key=("year", "region_id"),
    sharing=RECOMPUTED,
)

PERIOD_BALANCE = (*BALANCE, Column("rank", "INTEGER", "1 is the highest net_gain. Null under the size floor."))
REGION_PERIODS = Table(
    "region_periods",
    "Each region's gains and losses in each period of period_flows.",
    (*PERIOD, REGION_ID, *PERIOD_BALANCE),
    key=("first_year", "last_year", "region_id"),
    sharing=RECOMPUTED,
)

REGION_SIMILARITY = Table(
    "region_similarity",
    "How alike two regions' flows are: each region's nearest peers, and every pair among the largest regions.",
    (
        YEAR,
        REGION_ID,
        Column("other_id", "VARCHAR", "The region compared. Joins to regions.region_id."),
        Column("inflow_similarity", "DOUBLE", "Cosine of the two inflow vectors; null if one is empty."),
        Column("outflow_similarity", "DOUBLE", "Cosine of the two outflow vectors; null if one is empty."),
        Column("similarity", "DOUBLE", "Cosine of both vectors, joined end to end."),
        Column("peer_rank", "INTEGER", "1 is the region's nearest peer by similarity; null if not among its peers."),
    ),
    key=("year", "region_id", "other_id"),
    sharing=RECOMPUTED,
)

REGION_CLUSTERS = Table(
    "region_clusters",
    "Groups of regions with similar flows, and the tree that they are cut from.",
    (
        YEAR,
        REGION_ID,
        Column("cluster", "INTEGER", "1 is the year's cluster with most moves. Numbers do not carry across years."),
        Column("leaf_order", "INTEGER", "The region's position among the tree's leaves."),
        Column("join_distance", "DOUBLE", "The distance (1 - similarity) at which it joins the leaf before it."),
    ),
    key=("year", "region_id"),
    sharing=RECOMPUTED,
)

REGION_PARTNERS = Table(
    "region_partners",
    "Each region's largest origins and destinations.",
    (
        YEAR,
        REGION_ID,
        Column("direction", "VARCHAR", "`in` from the partner, or `out` to it."),
        Column("rank", "INTEGER", "1 is the largest flow in that direction."),
        Column("partner_id", "VARCHAR", "The other region. Joins to regions.region_id."),
        Column("flow", "DOUBLE", "Moves in that direction."),
        Column("share", "DOUBLE", "flow as a share of the region's inflow or outflow."),
    ),
    key=("year", "region_id", "direction", "rank"),
    sharing=RECOMPUTED,
)

REGION_SEGMENTS = Table(
    "region_segments",
    "Each region's gains and losses within each segment.",
    (
        YEAR,
        REGION_ID,
        Column("segment", "VARCHAR", "The input column, such as occupation."),
        Column("value", "VARCHAR", "Its value."),
        *BALANCE,
    ),
    key=("year", "region_id", "segment", "value"),
    sharing=RECOMPUTED,
)

PATTERN_YEARS = Table(
    "pattern_years",
    "Gainers against losers in each complete year, among ranked regions.",
    (
        YEAR,
        Column("side", "VARCHAR", "`gainers` or `losers`, by the sign of net_gain."),
        Column("regions", "INTEGER", "Ranked regions on that side."),
        Column("size_floor", "DOUBLE", "Moves in and out that a region needed to be ranked."),
        Column("entropy_gap_q1", "DOUBLE", "First quartile of their entropy gaps."),
        Column("entropy_gap_median", "DOUBLE", "Median of their entropy gaps."),
        Column("entropy_gap_q3", "DOUBLE", "Third quartile of their entropy gaps."),
        Column("stayed", "DOUBLE", "Of those also ranked a year later, the share still on that side."),
    ),
    key=("year", "side"),
    sharing=RECOMPUTED,
)

REVISIONS = Table(
    "revisions",
    "Past figures that differ from those of the previous dump. Empty until a second dump has been run.",
    (
        YEAR,
        REGION_ID,
        Column("measure", "VARCHAR", "`inflow` or `outflow`."),
        Column("previous", "DOUBLE", "The figure in the previous dump."),
        Column("current", "DOUBLE", "The figure in this one."),
        Column("change", "DOUBLE", "current - previous. The warehouse leaves out changes under min_cell."),
    ),
    key=("year", "region_id", "measure"),
    sharing=Rule(
        """
        FROM published_revisions
        SEMI JOIN (FROM revisions WHERE abs(change) >= getvariable('step')) USING (year, region_id, measure)
        SEMI JOIN published_regions USING (region_id)
        """
    ),
)
