"""Writing the reports into the lake."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass
from pathlib import Path

from talent_pipeline.errors import InputError
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.transaction import Transaction, transaction
from talent_pipeline.report.brief import brief
from talent_pipeline.report.excel import to_excel
from talent_pipeline.report.explorer import explorer
from talent_pipeline.report.files import report_files
from talent_pipeline.report.groups import PAGES, group_pages
from talent_pipeline.report.html import to_html
from talent_pipeline.report.lookup import find_span, find_unit, folded
from talent_pipeline.report.network import GROUPS, Network, Span, networks
from talent_pipeline.report.overview import overview
from talent_pipeline.report.page import Page, Part
from talent_pipeline.report.warehouse import Warehouse, open_warehouse

log = logging.getLogger(__name__)


@dataclass
class Request:
    """A brief that was asked for. Without `years`, it follows the newest data."""

    kind: str
    unit: str
    stem: str
    years: list[int] | None = None

    def paths(self, lake: Lake) -> list[Path]:
        return [lake.reports / f"{self.kind}-{self.stem}.{suffix}" for suffix in ("html", "xlsx")]


def write_reports(lake: Lake) -> dict[str, Page]:
    """Writes every page that has data, renews the briefs asked for earlier, and removes the rest. Needs the lock."""
    log.info("Writing the reports.")
    with open_warehouse(lake) as warehouse, transaction(lake.root) as change:
        change.remove(*report_files(lake))
        found = networks(warehouse)
        pages = {"employers": overview(found["employer"])} if "employer" in found else {}
        pages |= group_pages(warehouse)
        index = overview(found["region"]) if "region" in found else front_page(warehouse, pages)
        index.behind += warehouse.behind(*(group for group in ("employers", *PAGES) if group not in pages))
        links = {"index.html": "Overview", **({"explore.html": "Explore"} if found else {})}
        links |= {f"{name}.html": name.capitalize() for name in pages}
        pages = {"index": index, **pages}
        for name, page in pages.items():
            stage(change, lake.reports / f"{name}.html", to_html(page, warehouse.rule, links).encode())
        if found:
            stage(change, lake.reports / "explore.html", explorer(found, links).encode())
        for request in requests(lake):
            if request.kind in found and request.unit in found[request.kind].names:
                stage_brief(change, lake, found[request.kind], request)
    return pages


def front_page(warehouse: Warehouse, pages: dict[str, Page]) -> Page:
    """Stands in for the overview in a lake without flows between regions."""
    findings = [f"{name.capitalize()}: {page.findings[0]}" for name, page in pages.items() if page.findings]
    return Page(
        "Overview",
        "This lake has no flows between regions. Each finding has a page of its own, linked above.",
        [Part(findings=findings or ["There are no results."])],
        warehouse.behind(*GROUPS["region"], *pages),
        any(page.simulated for page in pages.values()),
    )


def write_brief(lake: Lake, text: str, kind: str = "region", years: str | None = None) -> list[Path]:
    """Writes the brief of the region or employer that `text` names. Later runs keep it up to date."""
    with lake.locked(), open_warehouse(lake) as warehouse, transaction(lake.root) as change:
        network = networks(warehouse).get(kind)
        if not network or not network.row("FROM totals WHERE kind = $kind LIMIT 1"):
            groups = "patterns forecast" if kind == "region" else "employers"
            raise InputError(f"The warehouse has no figures on {kind}s. Run `talent-pipeline run {groups}` first.")
        unit, span, known = find_unit(network, text), years and find_span(network, years), requests(lake)
        request = Request(kind, unit, "-".join(folded(network.names[unit]).split())[:60], [*span] if span else None)
        same = [old for old in known if (old.kind, old.unit, old.years) == (kind, unit, request.years)]
        if same:
            request = same[0]
        else:
            request.stem += f"-{span.key}" if span else ""
            if not request.stem or any(old.paths(lake) == request.paths(lake) for old in known):
                request.stem = f"{request.stem}-{hashlib.sha256(repr(request).encode()).hexdigest()[:8]}".lstrip("-")
            known.append(request)
        change.stage(lake.state / "briefs.json").write_text(json.dumps([*map(asdict, known)]), encoding="utf-8")
        stage_brief(change, lake, network, request)
    return request.paths(lake)


def requests(lake: Lake) -> list[Request]:
    path = lake.state / "briefs.json"
    stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
    if isinstance(stored, dict):  # as release 0.1 stored them: region id -> stem
        return [Request("region", *pair) for pair in stored.items()]
    return [Request(**request) for request in stored]


def stage_brief(change: Transaction, lake: Lake, network: Network, request: Request) -> None:
    page = brief(network, request.unit, Span(*request.years) if request.years else None)
    html, workbook = request.paths(lake)
    links = {"index.html": "Overview", network.links([request.unit])[0]: "Explore"}
    stage(change, html, to_html(page, network.warehouse.rule, links).encode())
    stage(change, workbook, to_excel(page, network.warehouse.rule))


def stage(change: Transaction, path: Path, content: bytes) -> None:
    change.stage(path, shared=True).write_bytes(content)
