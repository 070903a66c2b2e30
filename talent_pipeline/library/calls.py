"""The calls. Settings are keywords, named as in pipeline.toml. Bad input raises InputError."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from talent_pipeline.careers.archive import archived
from talent_pipeline.careers.inputs import lake_flows
from talent_pipeline.employers.tables import EMPLOYER_FLOWS, EMPLOYER_TURNOVER, EMPLOYER_YEAR_TOTALS, FROM_CAREERS
from talent_pipeline.errors import InputError
from talent_pipeline.flows import tables
from talent_pipeline.lake.store import SIMULATED_PREFIX
from talent_pipeline.lake.tables import ACCOUNTING, REJECTS
from talent_pipeline.library.arguments import Input, as_raw, with_keywords
from talent_pipeline.library.results import Employers, Flows, Forecasts, Patterns
from talent_pipeline.logs import listening
from talent_pipeline.patterns import results as patterns
from talent_pipeline.patterns.revisions import revise
from talent_pipeline.patterns.tables import REGION_YEARS, REVISIONS
from talent_pipeline.settings import Settings

READING = ("flows", "places", "titles", "input")


def count_flows(
    jobs: Input,
    *,
    regions: Input | None = None,
    employers: Input | None = None,
    occupations: Input | None = None,
    **settings: Any,
) -> Flows:
    """Moves and yearly flows between regions, from career records: a DataFrame, a file or a folder.

    `regions`, `employers` and `occupations` are what those folders of raw/ would hold.
    """
    inputs = {"careers": jobs, "regions": regions, "employers": employers, "occupations": occupations}
    return read(inputs, with_keywords(Settings(), settings, READING))


def find_patterns(flows: Flows | Input, **settings: Any) -> Patterns:
    """Gainers and losers, diversity, partners, peers and clusters.

    `flows` is the result of `count_flows`, or counts with `year`, `origin`, `destination` and `flow`.
    """
    counted, chosen = counts(flows, settings, "patterns")
    with heard() as warnings:
        found = {
            **patterns.gains({table: counted.arrow(table) for table in patterns.READS}, chosen.patterns).tables,
            **patterns.peers(counted.flows, counted.years, counted.regions, chosen.patterns).tables,
            REVISIONS: revise(counted.dump_flows),
        }
    return Patterns(found, chosen, counted.warnings + warnings, counted.simulated)


def forecast_flows(flows: Flows | Input, **settings: Any) -> Forecasts:
    """Estimates of the provisional years and forecasts of the next, with 80% intervals and the backtest's scores.

    `flows` is as for `find_patterns`.
    """
    from talent_pipeline.forecast.panel import Panel
    from talent_pipeline.forecast.results import forecast_tables

    counted, chosen = counts(flows, settings, "forecast")
    with heard() as warnings:
        gains = patterns.gains({table: counted.arrow(table) for table in patterns.READS}, chosen.patterns)
        region_years = Patterns(gains.tables, chosen, [], counted.simulated).arrow(REGION_YEARS).to_pandas()
        panel = Panel.of(counted.flows, counted.years, counted.regions, region_years)
        output = forecast_tables(panel, chosen.forecast, chosen.seed, counted.segment_flows)
    return Forecasts(output.tables, chosen, counted.warnings + warnings, counted.simulated)


def count_employers(jobs: Flows | Input, **settings: Any) -> Employers:
    """Flows between employers, and each one's headcount, hires, departures, partners and peers.

    `jobs` is as for `count_flows`, or that call's result.
    """
    from talent_pipeline.employers import counting
    from talent_pipeline.employers.patterns import employer_patterns

    counted, chosen = counts(jobs, settings, "employers", "patterns", folder="careers")
    with heard() as warnings, TemporaryDirectory() as scratch:
        careers = {table: counted.arrow(table) for table in FROM_CAREERS}
        output = counting.count_employers(careers, chosen, Path(scratch))
        found = Employers(output.tables, chosen, [], counted.simulated)
        flows, turnover, years = (
            found.arrow(table).to_pandas() for table in (EMPLOYER_FLOWS, EMPLOYER_TURNOVER, EMPLOYER_YEAR_TOTALS)
        )
        every = {**output.tables, **employer_patterns(flows, turnover, years, chosen.patterns)}
    return Employers(every, chosen, counted.warnings + warnings, counted.simulated)


def counts(
    given: Flows | Input, keywords: Mapping[str, Any], *sections: str, folder: str = "flows"
) -> tuple[Flows, Settings]:
    if not isinstance(given, Flows):
        settings = with_keywords(Settings(), keywords, (*sections, *READING))
        return read({folder: given}, settings), settings
    settings = with_keywords(given.settings, keywords, (*sections, *READING))
    if any(getattr(settings, section) != getattr(given.settings, section) for section in READING):
        raise InputError("These flows are counted already. Give the settings that shape them to `count_flows`.")
    return given, settings


def read(inputs: Mapping[str, Input | None], settings: Settings) -> Flows:
    with heard() as warnings, as_raw(inputs, settings) as lake:
        output = lake_flows(lake)
        step = "career_moves" if lake.raw_files("careers") else "talent_flows"
        accounting = pd.DataFrame([(step, *row) for row in output.accounting.items()], columns=ACCOUNTING.names)
        simulated = any(file.name.startswith(SIMULATED_PREFIX) for file in lake.raw_files(""))
        result = Flows(
            {**output.tables, REJECTS: output.rejects, ACCOUNTING: accounting}, settings, warnings, simulated
        )
        with_history = archived(lake, output).tables  # after the moves are in memory: older dumps reuse their folder
        result._tables |= {table: with_history[table] for table in (tables.YEARS, tables.DUMP_FLOWS)}
    return result


@contextmanager
def heard() -> Iterator[list[str]]:
    """The pipeline's warnings, which also go to Python's logging and so, by default, to the screen."""
    warnings: list[str] = []
    logger = logging.getLogger("talent_pipeline")
    show = None if logger.hasHandlers() else logging.lastResort

    def hear(record: logging.LogRecord) -> None:
        warnings.append(record.getMessage())
        if show:
            show.handle(record)

    with listening(hear, logging.WARNING):
        yield warnings
