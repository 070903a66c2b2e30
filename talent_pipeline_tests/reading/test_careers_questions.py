"""Career files that could be misread in silence: each is read right, or stops with the setting that settles it."""

import io
import json
import random
import tarfile
import tomllib

import pandas as pd
import pyarrow as pa
import pytest

from talent_pipeline.careers import kinds
from talent_pipeline.careers.layouts.jobs import load_jobs
from talent_pipeline.errors import InputError
from talent_pipeline.lake.engine import connect
from talent_pipeline.reading import files
from talent_pipeline.reading.frames import saved
from talent_pipeline.reading.settings import InputSettings

HEADER = "person_id,location,employer,start_date,end_date\n"
JOB = {"company": "Yew", "location": "Oslo", "start_date": "2015-04"}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def population(seed, town, people=40):
    rng, rows = random.Random(seed), []
    for person in range(people):
        years = sorted(rng.sample(range(2000, 2020), 4))
        ends = [f"{year}-01" for year in years[1:]] + [""]
        rows += [f"{person},{town},E{rng.randrange(999)},{y}-02,{end}\n" for y, end in zip(years, ends, strict=True)]
    return rows


def files_of(*parts):
    return [HEADER + "".join(rows) for rows in parts]


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_of_one_dump_are_one_table(jobs, seed):
    rows = population(seed, "Oslo")
    by_year = sorted(rows, key=lambda row: row.split(",")[3])
    mixed = random.Random(seed).sample(rows, len(rows))
    for parts in ((by_year[:80], by_year[80:]), (mixed[:50], mixed[50:100], mixed[100:]), (rows[:100], rows[60:])):
        assert jobs(*files_of(*parts))[0]["person_id"].nunique() == 40


@pytest.mark.parametrize("ends", [True, False])
def test_colliding_ids_stop_the_run_until_a_setting_parts_them(jobs, ends):
    texts = files_of(population(0, "Oslo"), population(1, "Lima", people=5))
    texts = texts if ends else [text.replace("end_date", "updated") for text in texts]
    with pytest.raises(InputError, match=r'(?s)careers/0 and careers/1 use the same ids.*person_ids = "per-file"'):
        jobs(*texts)
    assert jobs(*texts, person_ids="per-file")[0]["person_id"].nunique() == 45
    assert jobs(*texts, person_ids="per-folder")[0]["person_id"].nunique() == 40


def test_careers_a_generation_apart_are_strangers_but_movers_without_ends_are_not(jobs):
    eras = [
        [f"{n},Oslo,Yew,{year + n},{year + n + 2}\n" for n, year in enumerate(years)]
        for years in ((1960, 2010), (2000, 1970))
    ]
    with pytest.raises(InputError, match="use the same ids"):
        jobs(*files_of(*eras))
    movers = [f"{person},Town {person}{n},,{2000 + person + n},\n" for person in range(9) for n in range(4)]
    texts = [text.replace("end_date", "updated") for text in files_of(movers[::2], movers[1::2])]
    assert len(jobs(*texts)[0]) == 36


def test_a_revised_copy_is_a_second_dump_also_among_profiles(jobs):
    old = lines(*({"id": n, "experience": [JOB]} for n in range(3)))
    later = [JOB | {"start_date": "Apr 2015", "end_date": "2020-01"}, JOB | {"start_date": "2020-02"}]
    new = lines(*({"id": n, "experience": later} for n in range(3)))
    with pytest.raises(InputError, match=r"careers/0 and careers/1 look like two dumps.*dump=2024-06"):
        jobs(old, new)
    assert len(jobs(old, new, person_ids="shared")[0]) == 9


def test_ids_that_a_program_wrote_as_numbers(jobs):
    text = "id,city,start\n1e+05,Oslo,2019\n100000.0,Oslo,2019\n9.87654E+13,Oslo,2019\n"
    records, loaded = jobs(text, max_malformed=0.5)
    assert records["person_id"].tolist() == ["100000", "100000"]
    assert loaded.all_rejects()[["line", "malformed"]].to_numpy().tolist() == [[4, True]]


def test_a_column_that_may_be_the_end_is_asked_about(jobs):
    text = "id,city,start,Stopped On,Term\n1,Oslo,2019-01-01,2020-05-31,Fixed\n"
    with pytest.raises(InputError, match='end_date = "Stopped On"'):
        jobs(text)
    assert jobs(text, columns={"careers": {"end_date": "Stopped On"}})[0]["end_date"].tolist() == ["2020-05-31"]
    assert "end_date" not in jobs(text, columns={"careers": {"end_date": ""}})[1].columns
    with pytest.raises(InputError, match='end_date = "quitOn"'):
        jobs(lines({"id": 1, "jobs": [JOB | {"quitOn": {"year": 2020}}]}))


def test_a_date_of_hire_is_the_start_only_if_nothing_else_can_be(jobs):
    assert jobs("id,city,Hire Date,Birth Date\n1,Oslo,2019-01,1990-01\n")[0]["start_date"].tolist() == ["2019-01"]
    assert jobs("id,city,Hire Date,Year\n1,Oslo,2019-01,2021\n")[0]["start_date"].tolist() == ["2021"]
    with pytest.raises(InputError, match='start_date = "Transfer Date"'):
        jobs("id,city,Hire Date,Transfer Date\n1,Oslo,2019-01,2021-06\n")


def test_an_unused_column_that_looks_like_the_title_is_named(jobs, caplog):
    jobs("id,city,start,Business Title\n1,Oslo,2019,Trustee\n")
    assert 'title = "Business Title"' in caplog.text


def test_the_kind_of_job_and_the_employers_id_are_read_without_any_place(jobs):
    job = {
        "company": {"name": "Yew", "id": 7},
        "employmentType": "Internship",
        "workplaceType": "Remote",
        "start": 2019,
    }
    records, loaded = jobs(lines({"id": 1, "experience": [job]}))
    assert records.loc[0, ["employer", "employer_id", "employment_type", "remote"]].tolist() == [
        *("Yew", "7", "Internship", "Remote")
    ]
    assert "location" not in loaded.columns


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2011-2014", "2011", "2014"),
        ("2011-03 – 2014-05", "2011-03", "2014-05"),
        ("03/2011-05/2014", "03/2011", "05/2014"),
        ("Mar 2011-Present", "Mar 2011", "Present"),
        ("2011-03", "2011-03", "2011-03"),
        ("2011 -", "2011", ""),
        ("2011.03-至今", "2011.03", "至今"),
        ("01.03.2011-31.05.2014", "01.03.2011", "31.05.2014"),
    ],
)
def test_both_dates_in_one_cell(jobs, text, start, end):
    assert jobs(f"id,city,dates\n1,Oslo,{text}\n")[0].loc[0, ["start_date", "end_date"]].tolist() == [start, end]


def test_a_layout_is_known_inside_a_wrapper(jobs):
    job = {"locationName": "Oslo", "region": "urn:li:fs_region:(no,0)", "timePeriod": {"startDate": {"year": 2019}}}
    assert jobs(lines({"positionView": {"elements": [job]}}))[0]["location"].tolist() == ["Oslo"]


def test_records_that_are_not_people_are_accounted_for(jobs):
    records, loaded = jobs(
        lines(
            {"id": 1, "is_parent": 1, "experience": [JOB]},
            {"id": 2, "is_parent": 0, "experience": [JOB]},
            {"status": 429, "error": "slow down"},
            {"id": 3},
            {"id": 4, "experience": '[{"company": "Cut o'},
        ),
        max_malformed=0.5,
    )
    assert records["person_id"].tolist() == ["1"]
    assert loaded.all_rejects()[["line", "malformed"]].to_numpy().tolist() == [[n, n == 5] for n in range(2, 6)]


def test_a_list_of_jobs_under_another_name_is_asked_about(jobs):
    text = lines({"id": 1, "stints": [JOB]}, {"id": 2, "stints": []})
    with pytest.raises(InputError, match='jobs = "stints"'):
        jobs(text)
    with pytest.raises(InputError, match='jobs = "the key'):
        jobs(text.replace('"id"', '"skills": [], "id"'))
    assert jobs(text, columns={"careers": {"jobs": "stints"}})[0]["location"].tolist() == ["Oslo"]


def test_an_archive_of_profiles_needs_room_for_one_at_a_time(jobs, tmp_path, monkeypatch):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for person in range(50):
            content = json.dumps({"id": person, "summary": "x" * 10_000, "experience": [JOB]}).encode()
            entry = tarfile.TarInfo(f"{person}.json")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    held, read = [], files.json_records

    def watched(*arguments):
        held.append(sum(path.stat().st_size for path in tmp_path.iterdir() if path.is_file()))
        return read(*arguments)

    monkeypatch.setattr(files, "json_records", watched)
    assert len(jobs(stream.getvalue(), max_unpacked_gb=2e-5)[0]) == 50
    assert max(held) < 11_000


def test_ids_are_compared_without_padding_and_with_composed_accents(jobs):
    ids = [" NULL", "n/a   ", " 7.0", "Jose\u0301", "Jos\u00e9 "]
    records, _ = jobs("start_date,person_id,location\n" + "".join(f"2010,{id},Oslo\n" for id in ids))
    assert records["person_id"].tolist() == ["", "", "7", "Jos\u00e9", "Jos\u00e9"]


def test_a_home_address_is_not_the_place_of_work(jobs):
    content = "person_id,City,State,Work City,start_date\n1,Salem,NH,Boston,2010\n"
    assert jobs(content)[1].parts[0].source.unused == ("City", "State")
    assert jobs(content, columns={"careers": {"state": "State"}})[1].parts[0].source.unused == ("City",)


@pytest.mark.parametrize(
    ("columns", "cells", "dates"),
    [
        ("year,month", "2010,9", ["2010-9", ""]),
        ("year,month", "2010,2010-09", ["2010", ""]),
        ("period", "seit 05.2013", ["seit 05.2013", ""]),
    ],
)
def test_a_month_beside_a_year_and_a_range_without_an_end(jobs, columns, cells, dates):
    records, _ = jobs(f"person_id,location,{columns}\n1,Oslo,{cells}\n")
    assert records.loc[0, ["start_date", "end_date"]].tolist() == dates


def test_an_id_that_repeats_beside_names_is_asked_about(jobs):
    header = "id,employee,location,start_date\n"
    assert set(jobs(header + "1,Wei,Oslo,2010\n2,Wei,Rome,2012\n")[0]["person_id"]) == {"Wei"}
    with pytest.raises(InputError, match='person_id = "id"'):
        jobs(header + "1,Wei,Oslo,2010\n1,Wei,Rome,2012\n2,Wei,Lyon,2011\n")


def settled(jobs, text, line):
    """The records once the line that the question prints is in the settings."""
    with pytest.raises(InputError, match=line) as question:
        jobs(text)
    return jobs(text, **tomllib.loads(str(question.value).split("pipeline.toml:")[1])["input"])[0]


def test_an_end_is_told_by_its_dates_in_any_language(jobs):
    text = "id,city,start,Slutdatum\n1,Oslo,2010-01-01,2012-05-31\n1,Rome,2012-06-01,2019-02-28\n"
    assert settled(jobs, text, 'end_date = "Slutdatum"')["end_date"].tolist() == ["2012-05-31", "2019-02-28"]
    for harmless in (text.replace("Slutdatum", "Last updated"), text.replace("2012-05-31", "2004-05-31")):
        assert "end_date" not in jobs(harmless)[1].columns
    nested = lines({"id": 1, "jobs": [{"location": "Oslo", "period": {"start": "2010-01", "stop": "2012-05"}}]})
    assert settled(jobs, nested, 'end_date = "period.stop"')["end_date"].tolist() == ["2012-05"]


@pytest.mark.parametrize("start", ["Hire Date", "Start Date"])
def test_snapshots_are_not_dated_by_the_day_of_hire(jobs, start):
    text = f"id,Snapshot,city,{start}\n1,2017-12-31,Oslo,2010-03-01\n1,2018-12-31,Rome,2010-03-01\n"
    assert settled(jobs, text, 'start_date = "Snapshot"')["start_date"].tolist() == ["2017-12-31", "2018-12-31"]


def test_an_id_that_only_numbers_the_rows_is_asked_about(jobs):
    text = "id,Badge No,city,start\n1,B7,Oslo,2010\n2,B7,Rome,2012\n"
    assert settled(jobs, text, 'person_id = "Badge No"')["person_id"].tolist() == ["B7", "B7"]
    assert jobs(text.replace("Badge No", "Office ID"))[0]["person_id"].tolist() == ["1", "2"]


def test_a_city_that_never_follows_the_site_is_asked_about(jobs):
    rows = ["1,Oslo,Bergen,2010", "1,Rome,Bergen,2012", "2,Oslo,Turin,2010", "2,Rome,Turin,2012"]
    text = "\n".join(["id,location,city,start", *rows, ""])
    assert settled(jobs, text, 'city = ""')["location"].tolist() == ["Oslo", "Rome"] * 2


def test_a_weight_beside_a_height_is_asked_about(jobs):
    assert settled(jobs, "id,city,start,height,weight\n1,Oslo,2010,190,88\n", 'weight = ""')["weight"].tolist() == [""]


def test_a_file_with_another_name_for_the_place_is_asked_about(jobs):
    with pytest.raises(InputError, match='location = "Branch Office"'):
        jobs("id,location,start\n1,Oslo,2010\n", "id,Branch Office,company,start\n2,Rome,Yew,2010\n")


def test_the_kind_of_job_is_told_by_its_values(jobs):
    header = "id,city,start,Worker Type,Hours Status,Desired Mode,Work Model\n"
    records, _ = jobs(header + "1,Oslo,2010,Regular,Part Time,Remote,Hybrid\n")
    assert records.loc[0, ["employment_type", "remote"]].tolist() == ["Part Time", "Hybrid"]
    assert jobs("id,company,start\n1,Yew · Internship,2010\n")[0]["employment_type"].tolist() == ["Internship"]


@pytest.mark.parametrize(
    "text",
    [
        "id,city_1,start_1,city_2,start_2,city_3,start_3\n7,Oslo,2010,Rome,2012,,\n",
        "id,city,start,city2,start2\n7,Oslo,2010,Rome,2012\n",
        "id,city,Job 1 City,Job 1 Start,Job 2 City,Job 2 Start\n7,Lima,Oslo,2010,Rome,2012\n",
        "id,location,positions.id,positions.city,positions.start\n7,Lima,1,Oslo,2010\n7,Lima,2,Rome,2012\n",
    ],
)
def test_jobs_in_numbered_or_prefixed_columns(jobs, text):
    records, _ = jobs(text)
    found = records[["person_id", "location", "start_date"]].replace("\x1f", "", regex=True)
    assert found.to_numpy().tolist() == [["7", "Oslo", "2010"], ["7", "Rome", "2012"]]


ONE, TWO = ({"experience": [JOB | {"location": town}]} for town in ("Oslo", "Rome"))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"ann": ONE, "bo": TWO}),
        json.dumps({"hits": {"total": 2, "hits": [{"_id": 1, "_source": ONE}, {"_id": 2, "_source": TWO}]}}),
        json.dumps({"data": {"people": [ONE, TWO]}, "errors": [{"code": 404}]}),
        lines({"page": 1, "items": [ONE, TWO]}, {"page": 2, "items": []}),
        lines({"experience": 9, "positions": ONE["experience"]}, {"experience": [], "work": TWO["experience"]}),
        lines({"current_jobs": ONE["experience"], "past_jobs": []}, {"jobs": [], "past_jobs": TWO["experience"]}),
    ],
)
def test_profiles_in_envelopes_and_pages_stay_two_people(jobs, text):
    records, _ = jobs(text)
    assert records["location"].tolist() == ["Oslo", "Rome"]
    assert records["person_id"].nunique() == 2


def test_a_frame_with_records_periods_and_time_zones_in_its_cells(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [1, 1],
            "location": [{"city": "Oslo"}, {"city": "Rome"}],
            "start": [pd.Timestamp("2010-01-01", tz="America/Lima"), pd.Timestamp("2012-01-01", tz="Asia/Tokyo")],
            "end": pd.Categorical(pd.PeriodIndex(["2011-12", None], freq="M")),
            "band": pd.cut([1, 2], 2),
            "notes": [{}, {}],
        }
    )
    with saved(frame, "careers") as path, connect() as con:
        load_jobs(con, [path], InputSettings(), tmp_path)
        found = con.sql("SELECT replace(location, chr(31), ''), start_date[:10], end_date FROM records").fetchall()
    assert found == [("Oslo", "2010-01-01", "2011-12"), ("Rome", "2012-01-01", None)]


def test_kinds_of_work_in_other_languages_and_in_the_negative():
    types = pa.array(["Estagio", "Tempo parziale", "Vollzeit"])
    assert kinds.secondary_types(types).tolist() == [True, True, False]
    workplaces = pa.array(["Ja", "Telework", "No remote", "kein Homeoffice"])
    assert kinds.remote_types(workplaces).tolist() == [True, True, False, False]


def test_ids_collide_without_ends_where_all_people_are_in_two_files_that_share_no_place(jobs):
    def staff(town, step, first=0):
        return "id,city,start\n" + "".join(f"{first + n},{town},{2005 + n * step % 11}\n" for n in range(40))

    with pytest.raises(InputError, match="use the same ids"):
        jobs(staff("Oslo", 2), staff("Lima", 3))
    assert jobs(staff("Oslo", 2), staff("Lima", 3, first=30))[0]["person_id"].nunique() == 70  # ten transfers


def test_columns_that_only_look_like_others_are_left_alone(jobs):
    text = "id,city,Hire Date,Monthly Pay,Team Type,city_2,fy_2\n1,Oslo,2010-01,2000,Remote Sensing,Rome,2011\n"
    assert jobs(text)[1].columns == ("person_id", "location", "start_date")


def test_ids_that_lost_their_zeros_in_one_file(jobs):
    padded, plain = "id,city,start\n0042,Oslo,2010\n", "id,city,start\n42,Rome,2012\n"
    with pytest.raises(InputError, match="careers/0 has ids like 007, and careers/1"):
        jobs(padded, plain)
    assert jobs(padded, plain.replace("42", "43"))[0]["person_id"].tolist() == ["0042", "43"]


def test_an_id_that_stands_for_unknown_people_stops_the_run(jobs):
    rows = population(0, "Oslo")
    assert jobs(*files_of(rows))[0]["person_id"].nunique() == 40
    with pytest.raises(InputError, match="The id 0 has 24 jobs"):
        jobs(*files_of([*rows, *(f"0,Bergen,E1,{year}-02,\n" for year in range(2000, 2020))]))


def test_a_table_of_education_is_not_read_as_jobs(jobs):
    positions = "user_id,company,title,start_date\n1,Yew,Clerk,2015-04\n"
    with pytest.raises(InputError, match="may list education"):
        jobs(positions, "user_id,institution,degree,start_date\n1,NTNU,MSc,2010-08\n")
