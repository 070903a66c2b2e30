"""One person's jobs, and the rule that made or dropped each move. It runs the same SQL as the flows."""

from typing import Any

from talent_pipeline.careers.coding import code_records
from talent_pipeline.careers.inputs import open_careers, own_regions
from talent_pipeline.careers.outcomes import WORDING, Outcome
from talent_pipeline.careers.rules import NEVER
from talent_pipeline.careers.statements import Statement, statements
from talent_pipeline.errors import InputError
from talent_pipeline.flows.years import month_name
from talent_pipeline.lake.engine import literal
from talent_pipeline.lake.store import Lake

Row = dict[str, Any]

JOBS = """
SELECT records.*, batch.outcome, batch.region
FROM batch JOIN records USING (record)
ORDER BY batch.start_min NULLS LAST, record
"""
SPELLS = """
SELECT
    spells.*, posts.origin, posts.year AS move_year, posts.turn IS NOT NULL AS counts, careers.end_max,
    spells.turn > min(spells.turn) OVER (PARTITION BY spells.record) AS resumes,
    posts.turn = min(posts.turn) OVER () AS is_entry
FROM spells JOIN careers USING (record) LEFT JOIN posts USING (turn)
ORDER BY spells.turn
"""
SET_ASIDE = {
    Outcome.MAIN_JOB: "Duplicate of an earlier row: ignored.",
    Outcome.SIDE_ROLE: "Side role, by its title: never the main job.",
    Outcome.NO_PLACE: "No usable place: stepped over.",
}


def explain(lake: Lake, person: str) -> str:
    """The text for `talent-pipeline explain`. It reads the raw files, so it needs no earlier run."""
    if not lake.raw_files("careers"):
        raise InputError(f"{lake.raw / 'careers'} holds no files, so there is no person to explain.")
    lake.create()
    wanted, listed = f"person_id = {literal(person.strip())}", own_regions(lake)
    with open_careers(lake, lake.state) as (engine, loaded):
        if not len(engine.fetch(f"SELECT record FROM records WHERE {wanted} LIMIT 1")):
            raise InputError(f"Nobody in raw/careers has the person_id {person!r}. Letter case matters.")
        coding = code_records(engine, loaded, lake.settings, listed.frame if listed else None)
        engine.run([Statement("batch", f"SELECT * FROM coded WHERE {wanted}", "TABLE")])
        engine.run(statements("moves", coding.values))
        jobs = {job["record"]: job for job in engine.fetch(JOBS).to_pylist()}
        spells = engine.fetch(SPELLS).to_pylist()
        for job, (file, line) in zip(jobs.values(), loaded.locate(list(jobs)).to_numpy(), strict=True):
            job["source"] = f"{file}, line {line}"

    names, shortest = coding.resolution.regions["name"].tolist(), lake.settings.flows.min_stay_months
    moves = sum(spell["origin"] is not None for spell in spells)
    lines = [f"{person}: {len(jobs)} row(s) and {moves} move(s), as of {coding.date}.", ""]
    for spell in spells:
        job = jobs[spell["record"]]
        heading = f"Back in the job of {job['source']}, once the later one has ended"
        lines += [heading if spell["resumes"] else describe(job), f"    {verdict(spell, names, shortest)}"]
    used = {spell["record"] for spell in spells}
    for job in jobs.values():
        if job["record"] not in used:
            outcome = Outcome(job["outcome"])
            lines += [describe(job), "    " + SET_ASIDE.get(outcome, f"Rejected: {WORDING[outcome]}.")]
    # A file's text must not steer the terminal.
    return "\n".join("".join(char if char.isprintable() else " " for char in line) for line in lines)


def describe(job: Row) -> str:
    what = "; ".join(job[column] for column in ("title", "employer", "location") if job[column])
    return f"{job['start_date'] or 'no start'} to {job['end_date'] or 'no end'}: {what} ({job['source']})"


def verdict(spell: Row, names: list[str], shortest: int) -> str:
    region, origin, year = names[spell["region"]], spell["origin"], spell["move_year"]
    if not spell["counts"]:
        months = max(spell["last_month"] - spell["first_month"] + 1, 0)
        text = f"Main job in {region} for {months} month(s), under the {shortest} that a move needs."
    elif spell["is_entry"]:
        text = f"First stay, in {region}: no move."
    elif origin is None:
        text = f"Still in {region}, with no known change of employer: no move."
    elif origin == spell["region"]:
        text = f"MOVE in {year}: a change of employer inside {region}."
    else:
        text = f"MOVE in {year}: {names[origin]} to {region}."
    if origin is not None and year != spell["dated"] // 100:
        text += " It is dated by the short job that began this stay."
    if spell["last_month"] < spell["end_max"]:
        fate = "It has no end, and a later job closes it" if spell["end_max"] == NEVER else "A later job takes over"
        text += f" {fate} after {month_name(spell['last_month'])}."
    return text
