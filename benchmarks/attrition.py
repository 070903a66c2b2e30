"""The attrition group: its scores on public files, its speed and its memory."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.compose import make_column_transformer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import cpu_seconds, peak_mb, show
from talent_pipeline.attrition.data.employees import read_employees
from talent_pipeline.attrition.models.svm import COSTS, WIDTHS, SmoteSvm
from talent_pipeline.attrition.results import assess, backtest
from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.attrition.tables import SCORES
from talent_pipeline.reading.frames import read_frame
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.simulate.attrition import simulate
from talent_pipeline.tabular.encoding import Design, Encoder
from talent_pipeline.tabular.folds import make_folds
from talent_pipeline.tabular.staff import Staff

FILES = ("ibm.csv", "babushkin.csv", "huebner.csv", "hr_comma_sep.csv", "mfg_person_years.xlsx")
SHOWN = ["model", "auc", "average_precision", "brier", "lift", "f1", "g_mean", "beats_chance", "setting"]


def load(data: Path, file: str, seed: int = 0, **settings: object) -> Staff:
    return read_employees(
        read_frame([data / "attrition" / file], InputSettings(), others=True),
        AttritionSettings.model_validate(settings),
        seed,
    )


def files(data: Path) -> None:
    """Attrition on the five public files, with default settings, and with the labels shuffled."""
    for file in FILES:
        staff = load(data, file)
        print(file, "leaks:", staff.columns.loc[staff.columns["role"] == "leak", "column_name"].tolist())
        show(backtest(staff, 0)[1][SHOWN])

    print("ibm.csv, labels shuffled")
    staff = load(data, "ibm.csv")
    y = np.random.default_rng(0).permutation(staff.y)
    show(backtest(replace(staff, y=y, folds=make_folds(y, staff.folds.groups, 5, 0)), 0)[1][SHOWN])


PERSON = ("gender", "extraversion", "independ", "selfcontrol", "anxiety", "novator")
CASES: tuple[tuple[str, dict[str, object]], ...] = (
    ("ibm.csv", {"use_protected": True}),
    ("ibm.csv", {}),
    ("babushkin.csv", {"use_protected": True, "same_person": PERSON}),
    ("babushkin.csv", {"use_protected": True}),
)
MEANS = ["auc", "average_precision", "brier", "lift", "precision", "recall", "accuracy", "f1", "g_mean"]


def seeds(data: Path) -> None:
    """Attrition over five seeds, with all columns and with the default ones."""
    for file, settings in CASES:
        scores = pd.concat(backtest(load(data, file, seed, **settings), seed)[1] for seed in range(5))
        by_model = scores.groupby("model", sort=False)
        print(file, settings, "published:", scores.loc[scores["published"], "setting"].tolist())
        show(by_model[MEANS].mean().assign(auc_sd=by_model["auc"].std()).reset_index())


def search(data: Path) -> None:
    """The SVM search on ibm.csv against the same search by an imbalanced-learn pipeline under GridSearchCV.

    Both try the same widths and costs on the same five folds, refit, and report the best AUC. Only ours also eliminates
    features. imbalanced-learn cannot give synthetic rows their own cost, so the three-cost SVM has no rival.
    """
    staff = load(data, "ibm.csv", use_protected=True)
    features, y, folds = staff.features, staff.y, staff.folds
    splits = [(folds.train(fold), folds.test(fold)) for fold in range(folds.count)]
    frame: pd.DataFrame = staff.typed[list(features.names)]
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


SIZES = (10_000, 100_000)


def measure(size: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    numbers = {f"Survey{i}": rng.integers(1, 5 + 10 * i, size) for i in range(16)}
    levels = {f"Choice{i}": rng.choice(list("abcdef"), size) for i in range(5)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "raw" / "attrition" / "simulated_employees.csv"
        file.parent.mkdir(parents=True)
        simulate(size, 0)[0].assign(**numbers, **levels).to_csv(file, index=False)
        started = time.process_time()
        found = assess(read_frame([file], InputSettings(), others=True), AttritionSettings(), 0)
        seconds, auc = time.process_time() - started, found.tables[SCORES].set_index("model")["auc"]
        return {
            "simulated_rows": size,
            "cpu_s": seconds,
            "times_read_csv": seconds / cpu_seconds(lambda: pd.read_csv(file)),
            "peak_mb": peak_mb(),
            "auc": auc["winner"],
            "three_cost_svm_auc": auc["three_cost_svm"],
        }


def scale(data: Path) -> None:
    """Time and memory of the whole attrition step on simulated tables of 35 columns, against reading them."""
    show(measure(size) for size in SIZES)


BENCHMARKS = [files, seeds, search, scale]
