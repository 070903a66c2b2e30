"""The attrition group: its scores on public files, its intervals, its speed and its memory."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import cpu_seconds, measured, peak_mb, show
from talent_pipeline.attrition import results, tables
from talent_pipeline.attrition.data.employees import read_employees
from talent_pipeline.attrition.models.svm import COSTS, WIDTHS, SmoteSvm
from talent_pipeline.attrition.results import assess, undated_backtest
from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.lake.output import Output
from talent_pipeline.reading.frames import Rows, read_frame
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.simulate.attrition import roster
from talent_pipeline.tabular.encoding import Design, Encoder
from talent_pipeline.tabular.folds import make_folds
from talent_pipeline.tabular.staff import Staff

UNDATED = ("ibm.csv", "babushkin.csv", "hr_comma_sep.csv")
DATED = ("huebner.csv", "mfg_person_years.xlsx", "roster_dates_only.csv.gz")
SHOWN = ["model", "auc", "average_precision", "brier", "lift", "f1", "g_mean", "beats_chance", "setting"]
MEANS = ["auc", "average_precision", "brier", "lift", "f1", "g_mean"]


def read(file: Path, **settings: object) -> Rows:
    return read_frame([file], InputSettings.model_validate(settings), others=True)


def run(rows: Rows, seed: int = 0, **settings: object) -> Output:
    return assess(rows, AttritionSettings.model_validate(settings), seed)


def load(data: Path, file: str, seed: int = 0, **settings: object) -> Staff:
    return read_employees(read(data / "attrition" / file), AttritionSettings.model_validate(settings), seed).staff


def undated(data: Path) -> None:
    """The public files without dates, with default settings, and with the labels shuffled."""
    for file in UNDATED:
        print(file)
        show(undated_backtest(load(data, file), 0)[1][SHOWN])
    print("ibm.csv, labels shuffled")
    staff = load(data, "ibm.csv")
    y = np.random.default_rng(0).permutation(staff.y)
    show(undated_backtest(replace(staff, y=y, folds=make_folds(y, staff.folds.groups, 5, 0)), 0)[1][SHOWN])


def dated(data: Path) -> None:
    """The public files with dates, with default settings."""
    for file in DATED:
        found = run(read(data / "attrition" / file))
        print(file, "leaks:", found.tables[tables.COLUMNS].query("role == 'leak'")["column_name"].tolist())
        show(found.tables[tables.SCORES][SHOWN])
        show(found.tables[tables.OUTLOOK])


def agents(data: Path) -> None:
    """agents_monthly.csv.gz cut at a month's end, against what happened in the next six months."""
    file, found = data / "attrition" / "agents_monthly.csv.gz", []
    rows, table = read(file, date_order="month-first"), pd.read_csv(file, dtype=str)
    exits = pd.to_datetime(table["MMM-YY"], format="%m-%d-%Y").set_axis(table["Emp_ID"])[
        table["Target"].eq("YES").array
    ]
    for as_of, seed in (("2017-06-30", 0), ("2017-06-30", 1), ("2017-06-30", 2), ("2017-03-31", 0), ("2016-12-31", 0)):
        output = run(rows, seed, as_of=as_of, horizon_months=6)
        risk, auc = output.tables[tables.RISK], output.tables[tables.SCORES].set_index("model")["auc"]
        left = risk["employee_id"].map(exits) <= pd.Timestamp(as_of) + pd.offsets.MonthEnd(6)
        outlook = output.tables[tables.OUTLOOK].iloc[-1][["people", "expected_leavers", "lower", "upper"]].to_dict()
        later = {"actual": left.sum(), "auc": roc_auc_score(left, risk["risk"])}
        reported = {f"backtest_{name}": auc[name] for name in ("winner", "life_table", "three_cost_svm")}
        found.append({"as_of": as_of, "seed": seed} | outlook | later | reported)
    show(found)


def intervals(data: Path) -> None:
    """How often a department's 80% interval holds next year's leavers, on simulated rosters. Without the SVMs."""
    results.MODELS = tuple(model for model in results.MODELS if "svm" not in model.name)
    covered = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(15):
            table = roster(2000, seed)[0]
            table["Department"] += " " + table["Office"]
            table.to_csv(Path(folder, "staff.csv"), index=False)
            found = run(read(Path(folder, "staff.csv")), seed, as_of="2023-12-31").tables
            left = table[(table["HireDate"] <= "2023-12-31") & (table["ExitDate"] > "2023-12-31")]
            own, everyone = found[tables.DEPARTMENTS], found[tables.OUTLOOK].iloc[-1]
            actual = own["department"].map(left["Department"].value_counts()).fillna(0)
            inside = actual.between(own["lower"], own["upper"]).mean()
            covered.append({"departments": inside, "everyone": everyone["lower"] <= len(left) <= everyone["upper"]})
    show([pd.DataFrame(covered).mean()])


def seeds(data: Path) -> None:
    """Every model on ibm.csv with all its columns, over five seeds."""
    scores = pd.concat(undated_backtest(load(data, "ibm.csv", seed, use_protected=True), seed)[1] for seed in range(5))
    by_model = scores.groupby("model", sort=False)
    show(by_model[MEANS].mean().assign(auc_sd=by_model["auc"].std()).reset_index())


def search(data: Path) -> None:
    """The SVM search on ibm.csv against the same search by an imbalanced-learn pipeline under GridSearchCV.

    Both try the same widths and costs on the same five folds, refit, and report the best AUC. Only ours also eliminates
    features. imbalanced-learn cannot give synthetic rows their own cost, so the three-cost SVM has no rival.
    """
    staff = load(data, "ibm.csv", use_protected=True)
    features, y, folds = staff.features, staff.y, staff.folds
    splits = [(folds.train(fold), folds.test(fold)) for fold in range(folds.count)]
    frame: pd.DataFrame = staff.roster.typed[list(features.names)]
    variance = Design(Encoder(features, folds.train()), features.values).standard.var(axis=0).sum()
    best = {}

    def ours() -> None:
        scores = []
        for train, test in splits:
            encoder = Encoder(features, train)
            fitted = SmoteSvm().fit(Design(encoder, features.values[train], y[train]))
            found = fitted.predict(Design(encoder, features.values[test]), range(len(SmoteSvm.settings)))
            scores.append([roc_auc_score(y[test], one[:, 1]) for one in found])
        SmoteSvm().fit(Design(Encoder(features, folds.train()), features.values, y))
        best["ours"] = np.mean(scores, axis=0).max()

    def theirs() -> None:
        levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False), list(frame.select_dtypes("category"))
        prepare = make_column_transformer(levels, remainder=StandardScaler())
        pipeline = Pipeline([("prepare", prepare), ("smote", SMOTE(random_state=0)), ("svm", SVC())])
        grid = {"svm__gamma": [width / variance for width in WIDTHS], "svm__C": COSTS}
        best["theirs"] = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=splits).fit(frame, y).best_score_

    seconds = {work.__name__: min(cpu_seconds(work) for _ in range(3)) for work in (ours, theirs)}
    show({"search": name, "cpu_s": s, "ratio": s / seconds["theirs"], "auc": best[name]} for name, s in seconds.items())


def write_snapshots(file: str, people: int = 100_000, months: int = 24) -> None:
    """Simulated monthly snapshots of 13 columns. Whoever leaves is replaced, so each lists `people`."""
    rng, frames = np.random.default_rng(0), []
    pool = roster(2 * people, 0)[0].drop(columns=["ExitDate", "HireDate", "TrainingDays"])
    present, hired = np.arange(people), people
    for day in pd.date_range("2023-01-31", periods=months, freq="ME"):
        staff = pool.iloc[present].assign(SnapshotDate=day, Satisfaction=rng.integers(1, 6, people))
        left = rng.random(people) < expit(-4.2 + staff["OverTime"].eq("Yes") - 0.1 * staff["JobLevel"]).to_numpy() / 2
        frames.append(staff.assign(Hours=rng.integers(120, 200, people), Status=np.where(left, "Left", "Active")))
        present[left], hired = hired + np.arange(left.sum()), hired + left.sum()
    pd.concat(frames).to_csv(file, index=False)


def scale(data: Path) -> None:
    """Time and memory from file to tables, reasons included, against reading the file."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "snapshots.csv")
        measured("-c", "import sys, benchmarks.attrition as own; own.write_snapshots(sys.argv[1])", file)
        started = time.process_time()
        found = run(read(file))
        seconds, peak = time.process_time() - started, peak_mb()
        ratio = seconds / cpu_seconds(lambda: pd.read_csv(file))
    show([{"simulated_rows": found.input_rows, "cpu_s": seconds, "times_read_csv": ratio, "peak_mb": peak}])
    show(found.tables[tables.OUTLOOK])


BENCHMARKS = [undated, dated, agents, intervals, seeds, search, scale]
