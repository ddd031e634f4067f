"""Whether the table of `correct` holds on test texts, for small and lopsided dev sets."""

import random
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from sklearn.pipeline import make_pipeline

import spacy_debias
from spacy_debias.pipeline.debiased import DebiasedTextcat

from .leaks import read
from .markdown import NOT_RUN, table
from .shortcut_data import load
from .store import Row, Store

STORE = Store("dev_sizes")
SETS = {"stormfront": "Stormfront", "edos": "EDOS", "banking77": "Banking77", "kindle": "Kindle"}
SIZES, MIXES, SEEDS = (50, 200, 1000), ("balanced", "lopsided"), (0, 1, 2)
# The rarer of two labels has this share of a lopsided dev set.
RARE_SHARE = 0.06
RECALL_TOLERANCE = 0.05


def train_and_test(name: str, source: Path) -> list[pandas.DataFrame]:
    """Banking77's file has no splits, so a fifth of it is the test set."""
    if name == "banking77":
        rows = read(name, source).sample(frac=1, random_state=0)
        return [rows[len(rows) // 5 :], rows[: len(rows) // 5]]
    splits = load(name, source)
    return [
        pandas.DataFrame({"text": record.text, "label": record.positives[0]} for record in records)
        for records in (splits["train"], splits.get("original", splits["test"]))
    ]


def draw(pool: pandas.DataFrame, size: int, mix: str, seed: int) -> pandas.DataFrame:
    """A label with too few texts gives all that it has. Many labels are lopsided by Zipf's law."""
    labels = [label for label, _ in Counter(pool.label).most_common()]
    if mix == "balanced":
        shares = np.ones(len(labels))
    elif len(labels) == 2:
        shares = np.array([1 - RARE_SHARE, RARE_SHARE])
    else:
        random.Random(seed).shuffle(labels)
        shares = 1 / np.arange(1, len(labels) + 1)
    counts = np.diff(np.round(size * shares.cumsum() / shares.sum()), prepend=0).astype(int)
    return pandas.concat(pool[pool.label == label][:n] for label, n in zip(labels, counts))


def measure(name: str, size: int, mix: str, seed: int, source: Path) -> Row:
    """The seed also chooses the third of the training texts that the model does not see."""
    known, test = train_and_test(name, source)
    known = known.sample(frac=1, random_state=seed)
    dev, train = draw(known[: len(known) // 3], size, mix, seed), known[len(known) // 3 :]
    model = make_pipeline(
        TfidfVectorizer(min_df=2, sublinear_tf=True),
        LogisticRegression(C=3, max_iter=300, class_weight="balanced"),
    ).fit(list(train.text), list(train.label))
    nlp = spacy_debias.correct(model, list(dev.text), list(dev.label))
    pipe = nlp.get_pipe("debiased_textcat")
    assert isinstance(pipe, DebiasedTextcat) and pipe.summary
    predictions = [own.predict(list(test.text)) for own in (model, spacy_debias.export(nlp))]
    rarest = [train.label.value_counts().index[-1]]
    return {
        "dev_texts": len(dev),
        "interval": [round(pipe.summary.macro_f1.low, 4), round(pipe.summary.macro_f1.high, 4)],
        "macro_f1": [round(f1_score(test.label, own, average="macro"), 4) for own in predictions],
        "recall": [
            round(recall_score(test.label, own, labels=rarest, average="macro"), 4)
            for own in predictions
        ],
    }


def coverage() -> str:
    def covered(row: Row) -> bool:
        (low, high), (before, after) = row["interval"], row["macro_f1"]
        return bool(low <= after - before <= high)

    def kept(row: Row) -> bool:
        return bool(np.ptp(row["recall"]) <= RECALL_TOLERANCE)

    stored = STORE.rows()
    lines = [(f"Interval covers the loss, {title}", name, covered) for name, title in SETS.items()]
    lines.append(("Recall of hate within 5 points, Stormfront", "stormfront", kept))
    rows = []
    for title, name, holds in lines:
        runs = [[r for run, r in stored.items() if run.startswith(f"{name} {n} ")] for n in SIZES]
        cells = [f"{sum(map(holds, own))} of {len(own)}" if own else NOT_RUN for own in runs]
        rows.append([title, *cells])
    return table(["Runs, by number of dev texts", *(f"{size:,}" for size in SIZES)], rows)


def main(
    source: Annotated[Path, typer.Option(help="A local folder with the public files.")],
    only: Annotated[str, typer.Option(help="Beginnings of the runs' names, as a,b.")] = "",
    again: Annotated[bool, typer.Option(help="Repeat the runs that are stored too.")] = False,
) -> None:
    runs = (
        (" ".join(map(str, run)), partial(measure, *run, source))
        for run in product(SETS, SIZES, MIXES, SEEDS)
    )
    STORE.fill(runs, only, again)


if __name__ == "__main__":
    typer.run(main)
