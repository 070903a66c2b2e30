import logging

import numpy as np
import pandas as pd
import pytest

from talent_pipeline.attrition.data.employees import read_employees
from talent_pipeline.attrition.data.outcome import read_outcome
from talent_pipeline.attrition.results import current_rows
from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.errors import InputError
from talent_pipeline.reading.frames import read_frame
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.simulate.attrition import simulate
from talent_pipeline.tabular.columns import categories
from talent_pipeline.tabular.periods import in_time_order


@pytest.fixture
def table():
    return simulate(200, 0)[0]


@pytest.fixture
def read(tmp_path):
    def read(table, save=None, **settings):
        table.to_csv(tmp_path / "staff.csv", index=False, **(save or {}))
        return read_employees(
            read_frame([tmp_path / "staff.csv"], InputSettings(), others=True), AttritionSettings(**settings), 0
        )

    return read


def roles(staff):
    return dict(zip(staff.columns["column_name"], staff.columns["role"], strict=True))


def outcome(values, name="Attrition", left=None):
    return read_outcome(categories(pd.Series(values, name=name, dtype="str")), AttritionSettings(left=left).left)[
        0
    ].tolist()


def test_plain_labels_need_no_setting():
    left, stayed = ["Yes", " yes", "1", "1.0", "true", "Terminated", "Voluntarily Terminated"], ["NO", "0", "Active"]
    assert outcome([*left, *stayed, None]) == [1] * 7 + [0] * 3 + [-1]


def test_yes_means_stayed_under_a_name_like_active():
    assert outcome(["Yes", "No"], name="Is Active") == [0, 1]


def test_other_labels_ask_for_the_setting():
    with pytest.raises(InputError, match=r'"A", "B".*set left'):
        outcome(["A", "B"])
    assert outcome(["A", "B", "C"], left=["b", "c"]) == [0, 1, 1]
    assert outcome(["-1", "1"], left=1) == [0, 1]
    with pytest.raises(InputError, match='but not "Gone"'):
        outcome(["A", "B"], left="Gone")


def test_case_and_spaces_do_not_make_a_new_category():
    merged = categories(pd.Series(["R & D", "r\u00a0&  d ", "R&D.", "R & D", "C++", "C#", None], dtype="str"))
    assert merged.tolist()[:6] == ["R & D"] * 4 + ["C++", "C#"]


def test_roles_are_found_and_told(read, table, caplog):
    caplog.set_level(logging.INFO)
    found = roles(read(table.assign(Notes=[f"note {i}" for i in range(200)], Country="UK", Row=range(200))))
    assert {name: role for name, role in found.items() if role != "feature"} == {
        "Attrition": "label",
        "EmployeeID": "id",
        "ExitDate": "leak",
        "Age": "protected",
        "Gender": "protected",
        "Notes": "identifier",
        "Row": "identifier",
        "Country": "constant",
    }
    assert 'Taking "Yes" in "Attrition"' in caplog.text and 'Left out "ExitDate"' in caplog.text


def test_settings_let_columns_in_and_out(read, table):
    staff = read(table.assign(EndCode=table["Attrition"]), use_protected=True, keep=["end code"], ignore=["OFFICE"])
    assert {"Age", "Gender", "EndCode"} <= set(staff.features.names) and "Office" not in staff.features.names
    assert list(staff.protected) == ["Age", "Gender"]


def test_an_unclear_label_or_id_lists_the_candidates(read, table):
    with pytest.raises(InputError, match=r'Candidates: .*"OverTime", "Q17"'):
        read(table.rename(columns={"Attrition": "Q17"}))
    with pytest.raises(InputError, match='Candidates: "EmployeeID", "Staff No"'):
        read(table.assign(**{"Staff No": range(200)}))
    with pytest.raises(InputError, match='Did you mean "Attrition"'):
        read(table, label="Atrition")


def test_kinds_of_column(read, table):
    table["Hired"] = [f"{1 + i % 28}/03/{2000 + i % 7}" for i in range(200)]
    table["ManagerID"] = np.arange(200) % 7
    table["Bonus"] = ["n/a", "unknown", *(f"${1000 + i % 9},000.50".replace("$1", "$1,", 1) for i in range(198))]
    staff = read(table)
    assert staff.typed["Hired"][1] == pd.Timestamp("2001-03-02")
    assert staff.typed["ManagerID"].dtype == "category"
    assert staff.typed["Bonus"][:3].tolist() == pytest.approx([np.nan, np.nan, 1_000_000.5], nan_ok=True)


def test_another_dialect_and_order_give_the_same_training_rows(read, table):
    clean = read(table)
    messy = table.sample(frac=1, random_state=0).iloc[:, ::-1].rename(columns=str.upper)
    messy = read(
        messy.assign(DEPARTMENT=messy["DEPARTMENT"].str.lower()), {"sep": ";", "decimal": ",", "encoding": "utf-16"}
    )
    np.testing.assert_array_equal(*(staff.features.values[staff.folds.train(0)] for staff in (clean, messy)))


def test_repeats_are_rejected_with_an_id_and_share_a_fold_without(read, table):
    twice = pd.concat([table, table.head(50)])
    assert read(twice).accounting["rejected"] == 50
    staff = read(twice.drop(columns="EmployeeID"))
    assert staff.people["employee_id"].tolist() == [str(number) for number in range(1, 251)]
    np.testing.assert_array_equal(staff.folds.fold[:50], staff.folds.fold[200:])


def test_without_ids_a_name_keeps_a_persons_rows_together(read, table):
    named = table.drop(columns="EmployeeID").assign(Name=[f"Person {i // 2}" for i in range(200)])
    fold = read(named.replace({"Attrition": {"": "No"}})).folds.fold
    np.testing.assert_array_equal(fold[::2], fold[1::2])


def test_na_is_an_empty_label_and_rare_ticks_are_not_an_empty_column(read, table):
    rare = np.arange(200) % 10 == 0
    table = table.assign(Promoted=np.where(rare, "1", ""), Bonus=np.where(rare, np.arange(200), np.nan))
    staff = read(table.replace({"Attrition": {"": "NA"}}))
    np.testing.assert_array_equal(staff.y < 0, table["Attrition"] == "")
    assert (roles(staff)["Promoted"], roles(staff)["Bonus"]) == ("feature", "empty")


def test_ids_stay_as_written_and_look_alikes_share_a_fold(read, table):
    table.loc[:2, ["EmployeeID", "Attrition"]] = [["aB1", "No"], ["Ab1", "No"], ["007", "No"]]
    staff = read(table)
    assert staff.people["employee_id"][current_rows(staff)[:3]].tolist() == ["aB1", "Ab1", "007"]
    assert staff.folds.groups[0] == staff.folds.groups[1]


def test_quarters_are_put_in_order_and_other_text_is_refused():
    periods = in_time_order(categories(pd.Series(["Q1 2022", "2021-Q4", "FY2021 Q2"], name="When")))
    assert periods.argsort().tolist() == [2, 1, 0]
    with pytest.raises(InputError, match='"When" cannot be put in order'):
        in_time_order(categories(pd.Series(["Spring 2021", "Autumn 2021"], name="When")))


def test_a_panel_runs_forward_and_only_each_persons_latest_row_is_current(read, table):
    stayed = table.drop(columns="ExitDate").assign(Attrition="No")
    years = [stayed.assign(Year=2021), stayed.assign(Year=2022), stayed.assign(Year=2023)]
    panel = pd.concat(
        [year.iloc[20 * i :].assign(Attrition=["Yes"] * 20 + ["No"] * (180 - 20 * i)) for i, year in enumerate(years)]
    )
    staff = read(panel)
    assert roles(staff)["Year"] == "period"
    assert set(staff.period[staff.folds.test(0)]) == {2023}
    current = current_rows(staff)
    assert staff.people["employee_id"][current].tolist() == table["EmployeeID"][60:].tolist()
    assert set(staff.period[current]) == {2023}


def test_categories_alone_will_do_but_leaks_alone_will_not(read, table):
    assert read(table[["Attrition", "OverTime"]]).features.names == ("OverTime",)
    with pytest.raises(InputError, match=r'left to predict from .*leak: "ExitDate"; protected: "Gender"'):
        read(table[["Attrition", "ExitDate", "Gender"]])


def test_too_few_leavers_is_a_clear_error(read, table):
    with pytest.raises(InputError, match="2 left and 198 stayed"):
        read(table.assign(Attrition=["Yes"] * 2 + ["No"] * 198))
