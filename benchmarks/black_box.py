"""`audit` and `correct` on a public sentiment model, with no data given to either."""

import random
from pathlib import Path

import numpy as np
import typer

import spacy_debias
from spacy_debias.adapters.loading import open_model
from spacy_debias.data.datasets import load_dataset

from .peers import SENTIMENT
from .store import CACHE, Store

STORE = Store("black_box")
REVIEWS, WORDS = 300, 50


def main(source: str = "") -> None:
    model = open_model(f"hf:{SENTIMENT}")
    nlp = spacy_debias.correct(model)
    records = random.Random(0).sample(
        load_dataset("imdb", CACHE, Path(source) if source else None)["test"], REVIEWS
    )
    texts = [" ".join(record.text.split()[:WORDS]) for record in records]
    gold = np.array([record.positives[0].upper() == "POSITIVE" for record in records])
    docs = list(nlp.pipe(texts))
    scores = (
        model(texts)[:, model.labels.index("POSITIVE")],
        np.array([doc.cats["POSITIVE"] for doc in docs]),
    )
    results = {"with_mentions": float(np.mean([bool(doc.spans["mentions"]) for doc in docs]))}
    for name, own, scored in zip(("before", "after"), (model, nlp), scores):
        metrics = spacy_debias.audit(own, thorough=True).to_dict()
        measured = metrics["models"][metrics["judged"]]
        results[name] = {"flip_rate": measured["flip_rate"]["value"]}
        rows = metrics["swap_test"][metrics["judged"]]["categories"]
        results[name]["proxy_gap"] = max(row["gap"] for row in rows if row["probe"] == "proxy")
        results[name]["group_gap"] = max(
            row["gap"] for row in rows if row["probe"] == "mention" and not row["against_nobody"]
        )
        results[name]["accuracy"] = float(np.mean((scored > 0.5) == gold))
    STORE.add("sentiment", results)


if __name__ == "__main__":
    typer.run(main)
