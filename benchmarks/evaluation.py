"""The evaluation group: its scores on public files, the paper's experiments, and its speed."""

import gzip
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neural_network import BernoulliRBM, MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from benchmarks.harness import cpu_seconds, peak_mb, show
from talent_pipeline.evaluation.data.people import read_people
from talent_pipeline.evaluation.models.dbn import DBN
from talent_pipeline.evaluation.models.harmony import HarmonySearch
from talent_pipeline.evaluation.models.networks import paper_networks, sized_for
from talent_pipeline.evaluation.models.rbm import RBM
from talent_pipeline.evaluation.results import backtest, grade
from talent_pipeline.evaluation.settings import EvaluationSettings
from talent_pipeline.evaluation.studies import RUNS, compare, search_shapes
from talent_pipeline.reading.frames import read_frame
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.simulate.evaluation import write
from talent_pipeline.tabular.encoding import Design, Encoder
from talent_pipeline.tabular.staff import Staff

SETTINGS = EvaluationSettings()
SEEDS = {
    "evaluation/inx.xls": 5,
    "evaluation/esl.csv": 5,
    "evaluation/era.csv": 5,
    "evaluation/managers.csv": 2,
    "attrition/huebner.csv": 2,
}


def read(data: Path, file: str = "evaluation/inx.xls", seed: int = 0) -> Staff:
    return read_people(read_frame([data / file], InputSettings(), others=True), SETTINGS, seed)[0]


def files(data: Path) -> None:
    """The evaluation group with its default settings on five public tables, over several seeds."""
    for file, seeds in SEEDS.items():
        scores = pd.concat(backtest(read(data, file, seed), SETTINGS, seed)[1] for seed in range(seeds))
        by_model = scores.groupby("model", sort=False)
        show(scores.iloc[: len(scores) // seeds][["model", "accuracy", "kappa"]])  # seed 0
        spread = by_model[["accuracy", "kappa"]].std().add_suffix("_sd")
        print(file, "published:", ", ".join(scores.loc[scores["published"], "setting"]))
        show(by_model[["accuracy", "macro_f1", "kappa"]].mean().join(spread).reset_index())


def paper(data: Path) -> None:
    """The paper's experiments on inx.xls, as `talent-pipeline study evaluation` runs them."""
    staff, hidden = read(data), SETTINGS.hidden
    scores, curves = compare(staff, hidden, seed=0)
    show(scores)
    show(
        curves[curves["epoch"].isin([1, 5, 10, 20, 40])]
        .pivot(index="epoch", columns="model", values="accuracy")
        .reset_index()
    )
    shapes = search_shapes(staff, seed=0)
    show(shapes.sort_values("accuracy", ascending=False))

    # What the searches minimise: the first RBM's reconstruction error, here on held-out rows.
    encoder = Encoder(staff.features, staff.folds.train(0))
    train, test = (
        torch.tensor(Design(encoder, staff.features.values[rows]).unit).expand(RUNS, -1, -1)
        for rows in (staff.folds.train(0), staff.folds.test(0))
    )
    rows = []
    for name, network in list(paper_networks(hidden).items())[1:]:
        random = torch.Generator().manual_seed(0)
        errors = RBM.start(train, hidden[0], network.starts[0], random).reconstruction_error(test)
        rows.append({"start of": name, "reconstruction_error": errors.mean().item(), "sd": errors.std().item()})
    show(rows)


PAPER = DBN(hidden=(100, 500), pretrain_epochs=50, pretrain_rate=0.1, epochs=100, rate=0.003, batch=100)
MODELS = {"ihs_dbn": replace(PAPER, starts=(HarmonySearch(improved=True),)), "dbn": PAPER}


def read_mnist(data: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    """Images in [0, 1] and digits of the `train` or `t10k` part."""
    folder = data / "evaluation" / "mnist"
    images = np.frombuffer(gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16)
    digits = np.frombuffer(gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return images.reshape(-1, 784).astype(np.float32) / 255, digits


def mnist(data: Path) -> None:
    """The paper's MNIST experiment at full size: 784-100-500-10, batch 100, 50 + 100 epochs. Minutes for each model."""
    images, digits = read_mnist(data, "train")
    test_images, test_digits = read_mnist(data, "t10k")
    print(f"commonest digit: {np.mean(test_digits != np.bincount(digits).argmax()):.2%} error; the paper: 2.87%")
    for name, model in MODELS.items():
        start = time.process_time()
        guess = model.fit(images, digits, classes=10, seed=0).probabilities(test_images)[0].argmax(1)
        print(f"{name}: {np.mean(guess != test_digits):.2%} error, {time.process_time() - start:.0f} s of CPU")


def speed(data: Path) -> None:
    """CPU time of the evaluation group's parts against scikit-learn, and of the whole group as tables grow."""
    growth()
    networks(data)
    competition(data)


def fastest(work: Callable[[], object]) -> float:
    return min(cpu_seconds(work) for _ in range(3))


def networks(data: Path) -> None:
    staff = read(data)
    unit = Design(Encoder(staff.features, staff.folds.train()), staff.features.values).unit

    def ours(rows: np.ndarray, hidden: int, epochs: int, batch: int) -> None:
        random, tensor = torch.Generator().manual_seed(0), torch.from_numpy(rows)[None]
        RBM.start(tensor, hidden, None, random).train(tensor, epochs, batch, 0.1, random)

    results = []
    digits = read_mnist(data, "t10k")[0]
    for name, rows, hidden, epochs, batch in (
        ("inx.xls", unit, 16, 50, 100),
        ("inx.xls", unit, 16, 50, 256),
        ("MNIST, 10,000 images", digits, 100, 2, 100),
    ):
        theirs = BernoulliRBM(hidden, batch_size=batch, n_iter=epochs, random_state=0)
        mine, baseline = fastest(partial(ours, rows, hidden, epochs, batch)), fastest(partial(theirs.fit, rows))
        results.append(
            {"RBM on": name, "batch": batch, "s": mine, "BernoulliRBM s": baseline, "faster": baseline / mine}
        )
    show(results)

    network = sized_for(paper_networks(SETTINGS.hidden)["ihs_dbn"], len(unit))
    one, ten = (fastest(partial(network.fit, unit, staff.y, staff.y.max() + 1, 0, runs)) for runs in (1, 10))
    show([{"IHS-DBN on inx.xls, one run s": one, "ten runs s": ten, "ratio": ten / one}])


def competition(data: Path) -> None:
    """Against a nested scikit-learn search over like models, which is handed the table ready prepared."""
    staff = read(data)
    rows = Design(Encoder(staff.features, staff.folds.train()), staff.features.values).standard
    grid = [
        {"model": [LogisticRegression(), HistGradientBoostingClassifier(), MLPClassifier((16, 10), random_state=0)]},
        {"model": [SVC()], "model__C": [1, 10, 100], "model__gamma": [0.003, 0.03]},
    ]
    search = GridSearchCV(Pipeline([("model", SVC())]), grid, cv=4)
    with warnings.catch_warnings(action="ignore"):
        baseline = cpu_seconds(lambda: (cross_val_predict(search, rows, staff.y), search.fit(rows, staff.y)))
    mine = cpu_seconds(lambda: backtest(staff, SETTINGS, 0))
    show([{"backtest on inx.xls s": mine, "GridSearchCV s": baseline, "faster": baseline / mine}])


def growth() -> None:
    """From file to finished tables, on simulated teachers."""

    def whole(folder: Path) -> None:
        grade(read_frame(list(folder.rglob("*.csv")), InputSettings(), others=True), SETTINGS, 0)

    results = []
    for size in (400, 10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), size, seed=0)
            results.append(
                {"simulated rows": size, "s": cpu_seconds(partial(whole, Path(folder))), "peak MB": peak_mb()}
            )
    show(results)


BENCHMARKS = [files, paper, mnist, speed]
