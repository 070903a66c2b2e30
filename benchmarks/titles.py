"""Titles: job functions against model-made labels, and occupations and speed beside a vote of 15 neighbours.

labels/vacancy_titles_model_labelled.csv labels 300 odd-numbered rows of vacancy_titles.csv.gz (row 0 is the first after
the header), drawn at random. A title that names two jobs has both, and one that shows no function has none.
"""

import random
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.harness import cpu_seconds, peak_mb, show
from talent_pipeline.careers.titles.coding import code_titles
from talent_pipeline.careers.titles.taxonomy import read_occupations
from talent_pipeline.careers.titles.words import spelling
from talent_pipeline.reading.settings import InputSettings

LABELS = Path(__file__).parent / "labels" / "vacancy_titles_model_labelled.csv"


def functions(data: Path) -> None:
    labels = pd.read_csv(LABELS, keep_default_na=False)
    accepted = labels["job_functions"].str.split("|")
    found = {
        "code_titles": code_titles(vacancies(data)["title"][labels["row"]])["job_function"].fillna(""),
        "the commonest label": pd.Series(accepted.explode().mode()[0], index=labels.index),
    }
    rows = []
    for name, given in found.items():
        right = pd.Series([function in some for function, some in zip(given, accepted, strict=True)])
        shares = {"right": right, "wrong": ~right & (given != ""), "missed": ~right & (given == "")}
        rows.append(
            {"300 titles (model-labelled)": name} | {k: f"{v.sum()} = {v.mean():.1%}" for k, v in shares.items()}
        )
    show(rows)


def occupations(data: Path) -> None:
    """A tenth of the distinct titles is held out. Right is any code that the source gives the title."""
    alternates = onet(data)[["other_title", "code"]].rename(columns={"other_title": "title"})
    rows = []
    for name, titles in {"O*NET": alternates, "vacancies": vacancies(data)}.items():
        held_out = spelling(titles["title"]).map(lambda title: zlib.crc32(title.encode()) % 10 == 0)
        known, codes = titles[~held_out], titles[held_out].groupby("title")["code"].agg(set)
        found = {
            "code_titles": code_titles(codes.index.to_series(), taxonomy=known)["occupation"].fillna(""),
            "15 neighbours": neighbour_vote(known).predict(codes.index),
        }
        for coder, given in found.items():
            pairs = list(zip(given, codes, strict=True))
            exact = np.mean([code in some for code, some in pairs])
            major = np.mean([code[:2] in {c[:2] for c in some} for code, some in pairs]) if name == "O*NET" else None
            rows.append({"data": name, "titles": len(codes), "coder": coder, "exact": exact, "major group": major})
    show(rows)


def speed(data: Path) -> None:
    """The vote's time grows with the number of titles, so it is timed on a tenth of them."""
    taxonomy, titles = onet(data), made_up_titles(data, 2_000_000)
    seconds = {
        "2,000,000 titles, no taxonomy": cpu_seconds(lambda: code_titles(titles)),
        "100,000 against O*NET": cpu_seconds(lambda: code_titles(titles[:100_000], taxonomy=taxonomy)),
        "peak MB": peak_mb(),
    }
    votes = []
    fitting = cpu_seconds(lambda: votes.append(neighbour_vote(taxonomy.assign(title=taxonomy["other_title"]))))
    seconds["15 neighbours"] = fitting + 10 * cpu_seconds(lambda: votes[0].predict(titles[:10_000]))
    show([seconds | {"ratio": seconds["100,000 against O*NET"] / seconds["15 neighbours"]}])


def neighbour_vote(taxonomy: pd.DataFrame) -> Pipeline:
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32)
    vote = KNeighborsClassifier(15, metric="cosine", weights="distance")
    return make_pipeline(grams, vote).fit(taxonomy["title"], taxonomy["code"].to_numpy(object))


def onet(data: Path) -> pd.DataFrame:
    return read_occupations([data / "occupations" / "onet_alternate_titles.xlsx"], InputSettings()).frame


def vacancies(data: Path) -> pd.DataFrame:
    return pd.read_csv(data / "occupations" / "vacancy_titles.csv.gz", dtype=str, keep_default_na=False)


def made_up_titles(data: Path, count: int) -> pd.Series:
    """Distinct titles: a vacancy's, and one more word."""
    rng, real = random.Random(0), vacancies(data)["title"].tolist()
    words = sorted({word for title in real for word in title.split()})
    titles = pd.Series([f"{rng.choice(real)} {rng.choice(words)}" for _ in range(int(1.05 * count))], dtype="str")
    return titles.drop_duplicates()[:count]


BENCHMARKS = [functions, occupations, speed]
