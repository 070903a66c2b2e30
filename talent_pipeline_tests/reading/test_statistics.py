"""Ready-made flows as statistical offices publish them. Every expected figure is worked by hand."""

import pytest

from talent_pipeline.careers.layouts.flows import read_flows
from talent_pipeline.errors import InputError
from talent_pipeline.reading.settings import InputSettings

HEADER = "origin,destination,year,flow"


@pytest.fixture
def read(save):
    def read(*lines, name="a.csv", **settings):
        return read_flows([save("\n".join(lines) + "\n", f"flows/{name}")], InputSettings(**settings))

    return read


def flows(rows):
    return rows.frame.groupby(["origin", "destination", "year"])["flow"].sum().to_dict()


@pytest.mark.parametrize(
    ("periods", "years"),
    [
        ("2010-11 2011-12 2012-13", [2010, 2011, 2012]),
        ("2010-11 2010-12 2011-01", [2011]),
        ("1999/00 2000/2001 FY2001", [1999, 2000, 2001]),
        ("910 1011 1112", [2009, 2010, 2011]),
        ("2020 2021", [2020, 2021]),
        ("2021 2021", [2021, 2021]),
        ("2018p 2019* FY20", [2018, 2019, 2020]),
        ("2018-06-30 2019-06-30", [2018, 2019]),
    ],
)
def test_years(read, periods, years):
    assert read(HEADER, *(f"A,B,{period},1" for period in periods.split())).frame["year"].tolist() == years


@pytest.mark.parametrize(
    ("periods", "whole", "unfinished"),
    [
        ("2018H1,2018H2,2019H1", {2018: 2}, {2019: 1}),
        ("2017Q4,2018Q1,2018Q2,2018Q3,2018Q4", {2018: 4}, {}),
        (",".join(f"{2018 + n // 12}M{n % 12 + 1:02}" for n in range(23)), {2018: 12}, {2019: 11}),
        ("2018,2019 YTD", {2018: 1}, {2019: 1}),
        ("2018,2018 Q1,2018 Q2,2019 Q1", {2018: 1}, {2019: 1}),
    ],
)
def test_parts_of_years(read, periods, whole, unfinished):
    frame = read(HEADER, *(f"A,B,{period},1" for period in periods.split(","))).frame
    for flag, expected in ((False, whole), (True, unfinished)):
        assert frame[frame["unfinished"] == flag].groupby("year")["flow"].sum().to_dict() == expected


def test_flags_go_and_suppressed_cells_are_not_malformed(read):
    cells = ["12 e", "7*", '"1,200 (p)"', "..", "[c]", "<5", ": z", "(D)", "-1", "3k"]
    rows = read(HEADER, *(f"R{n},B,2019,{cell}" for n, cell in enumerate(cells)), max_malformed=0.1)
    assert rows.frame["flow"].tolist() == [12, 7, 1200]
    assert rows.left_out["malformed"].tolist() == [False] * 6 + [True]


def test_two_breakdowns_with_their_totals_count_once(read):
    cells = {("All", "Total"): 30, ("All", "young"): 20, ("All", "old"): 9, ("F", "Total"): 18, ("M", "Total"): 12}
    lines = [f"A,B,2019,{flow},{sex},{age}" for (sex, age), flow in cells.items()]
    rows = read(f"{HEADER},sex,age", *lines, "B,A,2019,3,F,old", "B,A,2019,4,M,old")
    assert flows(rows) == {("A", "B", 2019): 30, ("B", "A", 2019): 7}


def test_a_total_without_a_name_is_found_by_its_sums_or_asked_about(read):
    def lines(years):
        return [f"A,B,{2000 + n},{flow},{code}" for n in range(years) for code, flow in enumerate((9 + n, 5 + n, 4))]

    assert read(f"{HEADER},group", *lines(3)).frame["flow"].tolist() == [9, 10, 11]
    with pytest.raises(InputError, match=r'(?s)0 may be the total.*input.only.*"group" = "0"'):
        read(f"{HEADER},group", *lines(1))
    assert flows(read(f"{HEADER},group", *lines(1), only={"group": ["0", "1"]})) == {("A", "B", 2000): 14}


def test_parts_add_up_and_units_do_not(read):
    assert flows(read(f"{HEADER},contract", "A,B,2019,9,T", "A,B,2019,4,P")) == {("A", "B", 2019): 13}
    with pytest.raises(InputError, match="column unit gives each flow in several ways"):
        read(f"{HEADER},unit", "A,B,2019,9,NR", "A,B,2019,0.4,PC")


@pytest.mark.parametrize(("name", "extra"), [("World", 0), ("EU27_2020", 1), ("All regions", 5), ("900", 0)])
def test_a_region_that_is_a_sum(read, name, extra):
    parts = {"DE": 50, "FR": 20, "IT": 7}
    lines = [f"{origin},AT,{2000 + n},{flow + n}" for origin, flow in parts.items() for n in range(3)]
    lines += [f"{name},AT,{2000 + n},{77 + 3 * n + extra}" for n in range(3)]
    assert set(read(HEADER, *lines).frame["origin"]) == set(parts)


def test_a_region_beside_its_own_parts_and_the_setting(read):
    sizes = {"NL": 9, "NL1": 4, "NL2": 5, "BE": 3}
    lines = [f"AT,{region},{2000 + n},{size * n}" for region, size in sizes.items() for n in (1, 2, 3)]
    assert set(read(HEADER, *lines).frame["destination"]) == {"NL1", "NL2", "BE"}
    assert set(read(HEADER, *lines, totals=["NL1", "NL2"]).frame["destination"]) == {"NL", "BE"}


def test_a_name_beside_a_code_tells_a_total(read):
    rows = read(f"{HEADER},origin_name", "0,7,2019,99,Total inflow", "1,7,2019,5,Kent", "2,7,2019,6,Totnes")
    assert rows.frame["origin"].tolist() == ["1", "2"]


def test_one_region_has_one_id_unless_a_table_lists_both(read):
    assert set(read(HEADER, "01,kent,2019,1", "1,Kent,2020,2").frame["origin"]) == {"01"}
    assert set(read(HEADER, "01,B,2019,1", "1,B,2019,2").frame["origin"]) == {"01", "1"}


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.csv", ["from,to,moves_2019,moves_2020", "NO,TO,5,", "TO,NO,7,:", "NO,FI,1,"]),
        ("a.csv", ["from\\to,year,NO,TO,FI", "NO,2019,-,5,1", "TO,2019,7,-,", "FI,2019,,,-"]),
        ("moves 2019.csv", ["Destination,NO,TO,FI,Total", "NO,,7,,7", "TO,5,,,5", "FI,1,,,1", "Total,6,7,0,13"]),
        ("year=2019/a.csv", ["origin,destination,flow", "NO,TO,5", "TO,NO,7", "NO,FI,1"]),
        ("a.tsv", ["sex,origin,dest\\TIME_PERIOD\t2019 ", "T,NO,TO\t5 p", "F,NO,TO\t2 ", "T,TO,NO\t7 ", "T,NO,FI\t1 "]),
        ("a.csv", [HEADER, '"NO,""TO"",2019,5"', "TO,NO,2019,7", "NO,FI,2019,1"]),
    ],
    ids=["years", "matrix", "turned matrix", "folder", "Eurostat", "a row in quotes"],
)
def test_other_shapes(read, name, lines):
    expected = {("NO", "TO", 2019): 5, ("TO", "NO", 2019): 7, ("NO", "FI", 2019): 1}
    assert flows(read(*lines, name=name)) == expected


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([",A,B", "A,0,1", "B,2,0"], "whether its rows are origins or destinations"),
        (["from,A,B", "A,0,1", "B,2,0"], "has no column year"),
        (["from,to,moves_2019,rent_2019", "A,B,1,900"], "column measure gives each flow in several ways"),
    ],
)
def test_shapes_that_leave_a_question(read, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(*lines)


def test_continents_beside_their_countries(read):
    def origins(**more):
        sizes = {"Japan": 6, "IND": 4, "Peru": 3, "South Africa": 2, "Oceania": 9} | more
        return set(read(HEADER, *(f"{name},CA,2019,{n}" for name, n in sizes.items())).frame["origin"]) - {"Oceania"}

    countries = {"Japan", "IND", "Peru", "South Africa"}
    assert origins(Asia=10, Americas=3) == countries
    assert origins(Asia=5) == countries | {"Asia"}
    for name, flow in (("Asia", 40), ("South-Eastern Asia", 5)):
        with pytest.raises(InputError, match=f'totals = ."{name}"'):
            origins(**{name: flow})


def test_a_total_without_a_label(read):
    lines = [f"A,B,{2000 + n},{flow},{sex}" for n in range(3) for sex, flow in (("M", 4), ("F", 5 + n), ("", 9 + n))]
    assert read(f"{HEADER},sex", *lines).frame["flow"].tolist() == [9, 10, 11]
    assert read(f"{HEADER},sex", *lines, only={"sex": "M"}).frame["flow"].tolist() == [4, 4, 4]


def test_a_column_for_two_years_beside_their_own(read):
    rows = read("from,to,2018,2019,2018-2019", "A,B,1,2,3")
    assert flows(rows) == {("A", "B", 2018): 1, ("A", "B", 2019): 2}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([HEADER, "A,B,2019,1", ",C,2019,2", "B,A,2019,3", ",C,2019,4"], "line 3: the origin is empty.*pivot"),
        ([f"{HEADER},type", "A,B,2019,90,Estimate", "A,B,2019,12,Margin of error"], '"type" = "Estimate"'),
    ],
)
def test_rows_that_would_be_lost_or_added_stop_the_run(read, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(*lines)


@pytest.mark.parametrize(
    "periods",
    ["2016¹|2017²", "SY2016-17|SY2017-18", "201617|201718", "2016JJ00|2017JJ00", "Year to May 2016|Year to May 2017"],
)
def test_years_with_footnotes_codes_and_wording(read, periods):
    assert read(HEADER, *(f"A,B,{period},1" for period in periods.split("|"))).frame["year"].tolist() == [2016, 2017]


@pytest.mark.parametrize("form", ["{y}{q},", "{y}K{q},", "{q}. Quartal {y},", "{y},{q}"])
def test_quarters_in_other_forms_or_in_a_column_of_their_own(read, form):
    periods = [(y, q) for y in (2016, 2017) for q in (1, 2, 3, 4)][:-1]
    rows = read("origin,destination,flow,year,quarter", *("A,B,10," + form.format(y=y, q=q) for y, q in periods))
    assert flows(rows) == {("A", "B", 2016): 40, ("A", "B", 2017): 30}
    assert rows.frame["unfinished"].tolist() == [False] * 4 + [True] * 3


def test_a_quarter_replaces_its_months(read):
    months = [f"A,B,2016-{month:02},10" for month in range(1, 13)]
    assert flows(read(HEADER, *months, "A,B,2016-Q1,30", "A,B,2016-Q2,30")) == {("A", "B", 2016): 120}


def test_footnotes_are_not_digits_and_signs_are_not_figures(read):
    cells = ["7²", "7 [note 2]", "~7", "7 E", "/", "1-4", "-99", "withheld"]
    rows = read(HEADER, *(f"A,B{n},2016,{cell}" for n, cell in enumerate(cells)))
    assert rows.frame["flow"].tolist() == [7] * 4
    assert rows.left_out["reason"].tolist() == ["no flow"] * 4


def test_a_table_in_thousands(read):
    assert read(f"{HEADER},UNIT_MULT", "A,B,2016,1.5,3").frame["flow"].tolist() == [1500]
    assert read(f"{HEADER},unit", "A,B,2016,1.5,Thousand persons").frame["flow"].tolist() == [1500]


def split(*parts):
    return [f"A,B,{2015 + n},{n * flow},{labels}" for n in (1, 2, 3) for labels, flow in parts]


@pytest.mark.parametrize(
    ("columns", "parts"),
    [
        ("age", [("0-17", 2), ("18-64", 7), ("18-24", 3), ("65+", 1)]),
        ("age", [("00", 9), ("0-17", 2), ("18-24", 3)]),
        ("group", [("Foreign", 5), ("of which EU", 2)]),
        ("vintage", [("2022", 5), ("2023", 6)]),
        ("by,group", [("sex,F", 6), ("sex,M", 4), ("age,young", 3), ("age,old", 7)]),
    ],
)
def test_values_that_overlap_are_asked_about(read, columns, parts):
    with pytest.raises(InputError, match=r"\[input.only\]"):
        read(f"{HEADER},{columns}", *split(*parts))


def test_coded_totals_of_two_breakdowns(read):
    lines = split(("0,0", 10), ("1,0", 6), ("2,0", 4), ("0,1", 3), ("0,2", 7))
    assert read(f"{HEADER},sex,age", *lines).frame["flow"].tolist() == [10, 20, 30]
    lines = split(("00,Total", 10), ("01,Young", 3), ("02,Old", 2))
    assert read(f"{HEADER},code,age", *lines).frame["flow"].tolist() == [10, 20, 30]
    assert read(f"{HEADER},age", *split(("0-15", 2), ("15-65", 7), ("65+", 1))).frame["flow"].sum() == 60


def test_a_matrix_that_names_its_header_in_the_corner(read):
    rows = read("destination,A,B,C", "origin,,,", "A,,1,", "B,,,2", "C,3,,", name="2016.csv")
    assert flows(rows) == {("A", "B", 2016): 1, ("B", "C", 2016): 2, ("C", "A", 2016): 3}


def test_wide_years_with_words_and_beside_other_figures(read):
    expected = {("A", "B", 2016): 1, ("A", "B", 2017): 2}
    assert flows(read("origin,destination,2016 movers,2017 movers", "A,B,1,2")) == expected
    assert flows(read("origin,destination,2016,2017,2016-17,pop2020", "A,B,1,2,3,900")) == expected


def test_the_day_of_an_export_is_not_its_year(read):
    with pytest.raises(InputError, match="no column year"):
        read("origin,destination,flow", "A,B,1", name="export 2023-05-17.csv")


def test_the_totals_that_a_question_prints_include_those_already_found(read):
    counts = {"DE": 9, "CH": 4, "EFTA": 5, "EU27_2020": 11, "World": 30}
    lines = [HEADER, *(f"{origin},AT,2016,{flow}" for origin, flow in counts.items())]
    with pytest.raises(InputError, match=r'totals = \["EFTA", "EU27_2020", "World"\]'):
        read(*lines)


def test_sums_of_all_regions_but_one_are_named(read, caplog):
    counts = {"A": 11, "B": 6, "Abroad": 3, "Home": 17, "Anywhere": 20}
    read(HEADER, *(f"{origin},C,{2015 + n},{n * flow}" for origin, flow in counts.items() for n in (1, 2, 3)))
    assert "may be sums of others: Anywhere, Home." in caplog.text


def test_business_units_add_up(read):
    assert read(f"{HEADER},business_unit", "A,B,2016,5,Sales", "A,B,2016,6,Legal").frame["flow"].sum() == 11
