"""The same careers, drawn at random, give the same jobs and the same flows in every layout."""

import calendar
import io
import json
import random
from collections import Counter
from itertools import pairwise
from typing import NamedTuple
from xml.sax.saxutils import escape

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from talent_pipeline.careers.inputs import lake_flows
from talent_pipeline.flows.tables import FLOWS
from talent_pipeline.lake.store import Lake
from talent_pipeline.reading.frames import saved

TOWNS = {
    ("Chicago", "Illinois", "US"): "us-il-chicago",
    ("Denver", "Colorado", "US"): "us-co-denver",
    ("Birmingham", "Alabama", "US"): "us-al-birmingham",
    ("Toronto", "Ontario", "Canada"): "ca-on-toronto",
}


class Job(NamedTuple):
    employer: str
    town: tuple[str, str, str]
    start: tuple[int, int]
    end: tuple[int, int] | None

    @property
    def place(self):
        return ", ".join(self.town)


def careers(seed):
    """Jobs of a year or more, end to end, each in another town, in any order. So every change is a move."""
    rng, people = random.Random(seed), {}
    for person in range(12):
        month, jobs = 2000 * 12 + rng.randrange(60), []
        for number, town in enumerate(rng.sample(list(TOWNS), rng.randint(1, 4))):
            start, month = month, month + rng.randint(13, 50)
            span = [(at // 12, at % 12 + 1) for at in (start, month - 1)]
            jobs.append(Job(("O'Neil & Co", 'The "Elm"', "Åsa, Inc", "Yew")[number], town, *span))
        jobs[-1] = jobs[-1]._replace(end=None)
        people[f"0000-0000-0000-{person:04}"] = rng.sample(jobs, len(jobs))
    return people


def iso(date):
    return date and f"{date[0]}-{date[1]:02}"


def words(date, open_end=None):
    return f"{calendar.month_abbr[date[1]]} {date[0]}" if date else open_end


def parts(date):
    return date and {"year": date[0], "month": date[1]}


def plain(job):
    return {"company": job.employer, "location": job.place, "start_date": iso(job.start), "end_date": iso(job.end)}


def table(people):
    return pd.DataFrame([{"person_id": id, **plain(job)} for id, jobs in people.items() for job in jobs])


def profiles(people, shape, key="experience"):
    return [{"id": id, key: [shape(job) for job in jobs]} for id, jobs in people.items()]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def nested(shape, key="experience"):
    return lambda people: lines(profiles(people, shape, key))


def nested_parquet(people):
    pq.write_table(pa.Table.from_pylist(profiles(people, plain)), stream := io.BytesIO())
    return stream.getvalue()


def data_frame(people):
    with saved(table(people).set_index("person_id"), "careers") as path:
        return path.read_bytes()


def xml(value, tag="people"):
    if isinstance(value, list):
        return "".join(xml(item, tag) for item in value)
    if isinstance(value, dict):
        return f"<{tag}>{''.join(xml(item, name) for name, item in value.items())}</{tag}>"
    return f"<{tag}>{escape(str(value))}</{tag}>" if value else ""


def orcid(id, jobs):
    def summary(job):
        address = dict(zip(("city", "region", "country"), job.town, strict=True))
        dates = {"start-date": parts(job.start), "end-date": parts(job.end)}
        return {"employment-summary": {"organization": {"name": job.employer, "address": address}, **dates}}

    employments = {"affiliation-group": [summary(job) for job in jobs]}
    return {"orcid-identifier": {"path": id}, "activities-summary": {"employments": employments}}


def grouped(job):
    role = {"location": job.place, "date": {"start": parts(job.start), "end": parts(job.end)}}
    return {"company": {"name": job.employer, "employees": {"start": 1001, "end": 5000}}, "profile_positions": [role]}


def numbered(people):
    rows = [
        {"id": id} | {f"experience/{n}/{name}": text for n, job in enumerate(jobs) for name, text in plain(job).items()}
        for id, jobs in people.items()
    ]
    return pd.DataFrame(rows).to_csv(index=False)


LAYOUTS = {
    "CSV": lambda people: table(people).to_csv(index=False),
    "Parquet": lambda people: table(people).to_parquet(),
    "DataFrame": data_frame,
    "nested Parquet": nested_parquet,
    "XML": lambda people: xml(
        {"person": [{"id": p["id"], "jobs": {"item": p["experience"]}} for p in profiles(people, plain)]}
    ),
    "JSON in a cell": lambda people: (
        pd.DataFrame(profiles(people, plain)).assign(experience=lambda t: t["experience"].map(json.dumps)).to_csv()
    ),
    "Python in a cell": lambda people: pd.DataFrame(profiles(people, plain)).to_csv(index=False),
    "numbered columns": numbered,
    "People Data Labs": nested(
        lambda job: {
            "company": {"name": job.employer, "location": {"name": "oslo, norway"}},
            "location_names": [job.place],
            "start_date": iso(job.start),
            "end_date": iso(job.end),
        }
    ),
    "Coresignal": nested(
        lambda job: {
            "company_name": job.employer,
            "location": job.place,
            **dict(zip(("date_from_year", "date_from_month"), job.start, strict=True)),
            **dict(zip(("date_to_year", "date_to_month"), job.end or (None, None), strict=True)),
        },
        "member_experience",
    ),
    "JSON Resume": nested(lambda job: plain(job) | {"company": None, "name": job.employer}, "work"),
    "ORCID JSON": lambda people: lines(orcid(*person) for person in people.items()),
    "ORCID XML": lambda people: xml({"record": [orcid(*person) for person in people.items()]}),
    "LinkedIn profile": nested(
        lambda job: {
            "companyName": job.employer,
            "locationName": job.place,
            "region": "urn:li:fs_region:(us,0)",
            "timePeriod": {"startDate": parts(job.start), "endDate": parts(job.end)},
        },
        "positions",
    ),
    "roles in a company": nested(grouped, "position_groups"),
    "a range of dates": nested(
        lambda job: {
            "company": job.employer,
            "location": dict(zip(("city", "state", "country"), job.town, strict=True)),
            "duration": f"{words(job.start)} - {words(job.end, 'Present')} · 2 yrs 1 mo",
        }
    ),
}


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_every_layout_gives_the_flows_that_the_careers_hold(save, jobs, tmp_path, seed, layout):
    people = careers(seed)
    expected = Counter(
        (after.start[0], TOWNS[before.town], TOWNS[after.town])
        for career in people.values()
        for before, after in pairwise(sorted(career, key=lambda job: job.start))
    )
    records, loaded = jobs(LAYOUTS[layout](people))
    assert records[["person_id", "employer"]].equals(
        table(people)[["person_id", "company"]].set_axis(["person_id", "employer"], axis=1)
    )
    assert (records["end_date"].str.contains(r"\d{4}") == table(people)["end_date"].notna()).all()
    assert loaded.rejects().empty
    lake = Lake(tmp_path)
    with lake.locked():
        flows = lake_flows(lake).tables[FLOWS]
    assert flows.set_index(["year", "origin", "destination"])["flow"].to_dict() == expected
