"""Who is one person: ids within a file, and across the files of a delivery."""

import random

import pytest

from talent_pipeline.errors import InputError
from talent_pipeline_tests.reading.career_samples import HEADER, JOB, lines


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


def test_ids_are_compared_without_padding_and_with_composed_accents(jobs):
    ids = [" NULL", "n/a   ", " 7.0", "Jose\u0301", "Jos\u00e9 "]
    records, _ = jobs("start_date,person_id,location\n" + "".join(f"2010,{id},Oslo\n" for id in ids))
    assert records["person_id"].tolist() == ["", "", "7", "Jos\u00e9", "Jos\u00e9"]


def test_ids_collide_without_ends_where_all_people_are_in_two_files_that_share_no_place(jobs):
    def staff(town, step, first=0):
        return "id,city,start\n" + "".join(f"{first + n},{town},{2005 + n * step % 11}\n" for n in range(40))

    with pytest.raises(InputError, match="use the same ids"):
        jobs(staff("Oslo", 2), staff("Lima", 3))
    assert jobs(staff("Oslo", 2), staff("Lima", 3, first=30))[0]["person_id"].nunique() == 70  # ten transfers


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
