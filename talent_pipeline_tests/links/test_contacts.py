import pytest

from talent_pipeline.errors import InputError
from talent_pipeline.links.contacts import read_contacts
from talent_pipeline.reading.settings import InputSettings

ROWS = [("1", "2", 40), ("2", "3", 20), ("3", "1", 60), ("007", "2", 80), ("1", "007", 100)]


@pytest.fixture
def read(tmp_path):
    def from_text(text, directed=True):
        (path := tmp_path / "contacts.txt").write_text(text)
        return read_contacts([path], InputSettings(max_malformed=0.5), directed)

    return from_text


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("source,target,time\n", "{0},{1},{2}"),
        ("Timestamp;Subject;From;To\n", "{2};hello;{0};{1}"),
        ("# SNAP\n", "{0} {1} {2}"),
        ("% asym positive\n% 5 4 4\n", "{0} {1}\t1 {2}"),
        ("", "{2}\t{0}\t{1}"),
        ("", "{2}\t{0}\t{1}\tMED\tADM"),
    ],
)
def test_every_layout_gives_the_same_contacts(read, head, line):
    found = read(head + "".join(line.format(*row) + "\n" for row in ROWS))
    assert list(found.frame.itertuples(index=False, name=None)) == ROWS


def test_two_separate_sets_of_ids_are_told_from_unix_time(read):
    found = read("".join(f"{k} {100 + k} {1_700_000_000 + k}\n" for k in range(5)))
    assert found.frame.iloc[0].tolist() == ["0", "100", 1_700_000_000]


def test_a_few_sensors_that_see_many_devices_are_told_from_a_counter(read):
    found = read("".join(f"{k % 3 + 1} {k + 2} 1 {500 + k}\n" for k in range(30)))
    assert found.frame.iloc[0].tolist() == ["1", "2", 500]


def test_four_columns_of_numbers_are_konect_even_for_a_single_sensor(read):
    assert read("1 2 1 500\n1 3 1 520\n1 4 1 560\n").frame["time"].tolist() == [500, 520, 560]


def test_an_id_saved_as_a_float_is_the_same_node(read):
    assert read("source,target,time\n1,2.0,5\n2,1.0,6\n").frame["target"].tolist() == ["2", "1"]


def test_every_row_is_accounted_for(read):
    text = "source,target,time\nA@x.org,b,1\nb,a@x.org,1\nb,b,2\nb,,3\nb,c,soon\nc,B,4\n"
    found = read(text, directed=False)
    assert found.frame.to_numpy().tolist() == [["a@x.org", "b", 1], ["B", "c", 4]]
    assert found.accounting == {"used": 2, "duplicate": 1, "contact with oneself": 1, "rejected": 2}
    assert found.rejects["line"].tolist() == [5, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 3\n3 1\n", "three columns"),
        ("1 2 3\n2 3 1\n3 1 2\n", "which column is the time"),
        ("source,target\na,b\nb,c\n", "time"),
        ("source,target,time\na,a,1\nb,b,2\n", "two different nodes"),
    ],
)
def test_unusable_files_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_names_with_commas_stay_whole_and_an_empty_list_is_nobody(read):
    found = read('source,target,time\nKim,"Roe, Ann; Li, Bo",1\nKim,"Li, Bo",2\nKim,[],3\n')
    assert found.frame["target"].tolist() == ["Roe, Ann", "Li, Bo", "Li, Bo"] and len(found.rejects) == 1


def test_times_that_are_all_years_are_no_seconds(read):
    assert read("source,target,time\na,b,1971\nb,c,1972\n").frame["time"].tolist() == [365 * 86_400, 730 * 86_400]
