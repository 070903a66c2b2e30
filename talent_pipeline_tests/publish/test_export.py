import shutil

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from talent_pipeline.cli import app
from talent_pipeline.publish import export as exporting
from talent_pipeline_tests.lakes import build, flow_lake

HOSTILE = ["=1+1", "{=2+2}", "01001"]
CELLS = [("Zürich", "Paris", year, 30) for year in (2010, 2011)] + [
    ("Paris", "Paris", 2010, 9),
    ("Paris", "Zürich", 2010, 3),
]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """A lake that holds nothing but its warehouse."""
    built = build(flow_lake(tmp_path_factory.mktemp("lake"), CELLS + [("Paris", name, 2011, 7) for name in HOSTILE]))
    return shutil.copy(built.warehouse, tmp_path_factory.mktemp("alone")).removesuffix("warehouse.duckdb")


def export(lake, form, folder):
    return CliRunner().invoke(app, ["export", form, "--out", str(folder), "--lake", str(lake)])


def test_flowmap_gets_the_corridors_between_located_regions(lake, tmp_path):
    assert export(lake, "flowmap", tmp_path).exit_code == 0
    locations, flows = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("locations", "flows"))
    assert locations.set_index("id").loc["Paris"].to_dict() == {
        "name": "Paris",
        "lat": pytest.approx(48.9, abs=0.1),
        "lon": pytest.approx(2.3, abs=0.1),
    }
    assert flows.to_dict("list") == {
        "origin": ["Zürich"] * 2,
        "dest": ["Paris"] * 2,
        "count": [30, 30],
        "time": [2010, 2011],
    }
    assert pd.read_csv(tmp_path / "flows_all_years.csv")["count"].tolist() == [60]


def test_csv_holds_no_formula_and_no_table_of_an_earlier_export(lake, tmp_path):
    (tmp_path / "forecasts.csv").write_text("year\n2012\n")
    assert export(lake, "csv", tmp_path).exit_code == 0
    flows = pd.read_csv(tmp_path / "flows.csv", dtype={"destination_name": str})
    assert (
        set(flows.query("flow == 7")["destination_name"]) == {"'=1+1", "{=2+2}", "01001"} and flows["flow"].min() >= 5
    )
    assert pd.read_csv(tmp_path / "region_years.csv")["net_flow"].min() <= -25
    assert pd.read_csv(tmp_path / "forecasts.csv").empty and not (tmp_path / "link_scores.csv").exists()


def test_a_warehouse_of_a_lower_min_cell_than_the_settings_ask_is_not_exported(lake, tmp_path):
    shutil.copytree(lake, tmp_path / "lake")
    (tmp_path / "lake" / "pipeline.toml").write_text("[publish]\nmin_cell = 10")
    assert "`min_cell` has risen" in export(tmp_path / "lake", "csv", tmp_path / "out").output


def test_a_workbook_keeps_text_as_text(lake, tmp_path):
    assert export(lake, "xlsx", tmp_path).exit_code == 0
    book = CalamineWorkbook.from_path(tmp_path / "warehouse.xlsx")
    assert book.sheet_names[0] == "about" and "link_scores" not in book.sheet_names
    assert {
        row[2] for row in book.get_sheet_by_name("flows", load_merged_cells=False).to_python() if row[3] == 7
    } == set(HOSTILE)


def test_mistakes_get_a_plain_message(lake, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "SHEET_ROWS", 3)
    for root, form, folder, words in [
        (lake, "pdf", tmp_path, "Choose from flowmap, csv, xlsx"),
        (tmp_path, "csv", tmp_path, "not built yet"),
        (lake, "csv", f"{lake}/raw/flows", "among the lake's inputs"),
        (lake, "xlsx", tmp_path, "Export `csv` instead"),
    ]:
        result = export(root, form, folder)
        assert result.exit_code == 1 and words in result.output
    assert list(tmp_path.iterdir()) == []
