from talent_pipeline.cli.check import CHECKS, describe
from talent_pipeline.lake.store import MAIN_FOLDERS, SIDE_FOLDERS, Lake

CAREERS = "User ID;Place;Start;Note\n" + "1;Boston, MA;2010;x\n" * 20 + "2;Remote\x1b[2J;2011;x\n2;Paris;soon;x\n"


def test_every_folder_has_a_check():
    assert set(CHECKS) == {*MAIN_FOLDERS, *SIDE_FOLDERS}


def test_shows_form_mapping_rejects_and_places_and_writes_nothing(save, tmp_path):
    save(CAREERS, "careers/a.csv")
    save("", "attrition/b.csv")
    save("1 2 1500000000\n2 3 1500000060\n", "contacts/c.txt")
    before = set(tmp_path.rglob("*"))
    text, readable = describe(Lake(tmp_path))
    assert not readable
    for expected in (
        "careers/a.csv: utf-8, semicolons; layout: one row per job",
        "person_id = User ID, location = Place, start_date = Start (not used: Note)",
        "Rows: 22. Rejected: 1, of which malformed: 1.",
        "careers/a.csv, line 23: unreadable start date.",
        '1  "Remote [2J"',
        "Error: attrition/b.csv is empty",
        "contacts/c.txt: utf-8, spaces, no header",
    ):
        assert expected in text
    assert set(tmp_path.rglob("*")) == before


def test_lists_the_places_when_none_resolves(save, tmp_path):
    save("id,location,start\n1,Remote,2010\n", "careers/a.csv")
    text, readable = describe(Lake(tmp_path))
    assert not readable
    assert '"Remote"' in text and "Error: No location" in text
