"""How long the reports take to write, and the explorer to open and to answer."""

import shutil
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.harness import cpu_seconds, measured_run, show
from talent_pipeline.lake.store import Lake
from talent_pipeline.report.writing import write_reports

SHOWN = "() => document.body.dataset.shows === location.hash"
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
ROUNDS = 5


def counties(data: Path) -> None:
    with TemporaryDirectory() as root:
        lake = Lake(root)
        lake.create()
        shutil.copy(data / "flows/us_counties.parquet", lake.raw / "flows")
        shutil.copy(data / "flows/us_county_regions.csv", lake.raw / "regions")
        measured_run(lake.root, "patterns", "forecast")
        with lake.locked():
            show([{"reports_cpu_s": cpu_seconds(lambda: write_reports(lake))}])
        in_browser(lake.reports)


def in_browser(reports: Path) -> None:
    """Median seconds until the page is painted, each time in a new tab."""
    seconds: dict[str, list[float]] = {}

    def timed(name, action, is_explorer=True):
        start = time.perf_counter()
        action()
        if is_explorer:
            tab.wait_for_function(SHOWN)
        tab.evaluate(PAINTED)
        seconds.setdefault(name, []).append(time.perf_counter() - start)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            for name in ("index", "explore"):
                tab = browser.new_page()
                timed(f"open {name}", lambda t=tab, n=name: t.goto((reports / f"{n}.html").as_uri()), name == "explore")
            for _ in range(3):
                timed("click", lambda t=tab: t.locator("#tables a").first.dispatch_event("click"))
            for context in browser.contexts:
                context.close()
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    show({"what": name, "seconds": s, "to_overview": s / medians["open index"]} for name, s in medians.items())


BENCHMARKS = [counties]
