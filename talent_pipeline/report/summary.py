"""The few sentences with which a run ends."""

from talent_pipeline.lake.store import Lake
from talent_pipeline.report import headlines
from talent_pipeline.report.groups import group_pages
from talent_pipeline.report.network import GROUPS, networks
from talent_pipeline.report.page import typeset
from talent_pipeline.report.warehouse import open_warehouse


def findings(lake: Lake) -> list[str]:
    """The main findings of each group in the warehouse. They draw no chart."""
    found = []
    with open_warehouse(lake) as opened:
        for kind, network in networks(opened).items():
            span = network.span
            lines = headlines.winners_and_losers(network, span, network.totals(span))
            if kind == "region":
                before = headlines.newest_year(network)[:1] + headlines.volume(network, span)
                lines = before + lines + headlines.next_year(network)
            lines = lines or headlines.volume(network, span)
            found += [(f"{kind}s", line, GROUPS[kind]) for line in lines]
        found += [(group, page.findings[0], (group,)) for group, page in group_pages(opened).items() if page.findings]
        labels = {
            groups: "".join([", simulated" * opened.simulated(*groups), ", out of date" * bool(opened.behind(*groups))])
            for *_, groups in found
        }
    return [f"{topic.capitalize()}{labels[groups]}: {typeset(line)}" for topic, line, groups in found]
