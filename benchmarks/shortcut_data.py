"""The tasks on which shortcuts are measured, and Wang and Culotta's judged words."""

import csv
import io
import json
import random
from pathlib import Path

from spacy_debias.data.datasets import load_dataset
from spacy_debias.data.download import fetch, sources
from spacy_debias.data.records import Record, Splits, labelled

from .store import CACHE

# Upstream has these as pickles and a script, which nothing here loads. assets/README.md has the
# form that they are read in.
CONVERTED = "spurious_words"


def sentences(name: str, source: Path) -> list[Record]:
    lines = (source / CONVERTED / f"{name}.jsonl").read_text("utf8").splitlines()
    return [labelled(row["text"], row["label"]) for row in map(json.loads, lines)]


def judged_words(name: str, source: Path) -> dict[str, bool]:
    """Whether people called each word spurious."""
    with (source / CONVERTED / "judged.tsv").open(encoding="utf8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["word"]: row["spurious"] == "1" for row in rows if row["set"] == name}


def load(name: str, source: Path | None) -> Splits:
    """A set with edited test texts also has the `original` ones."""
    if name == "imdb_counterfactual":
        return load_dataset(name, CACHE, source) | {"original": load("imdb", source)["test"]}
    if name != "kindle":
        return load_dataset(name, CACHE, source)
    assert source is not None
    data = fetch(sources()[f"{CONVERTED}/kindle_edits.csv"], CACHE, source).decode("utf8")
    edits = list(csv.DictReader(io.StringIO(data, newline="")))
    held_out, names = {row["text"] for row in edits}, {1: "positive", -1: "negative"}
    rest = [record for record in sentences(name, source) if record.text not in held_out]
    random.Random(0).shuffle(rest)
    return {
        "train": rest[len(rest) // 10 :],
        "dev": rest[: len(rest) // 10],
        "test": [labelled(row["ct_text_amt"], names[-int(row["label"])]) for row in edits],
        "original": [labelled(row["text"], names[int(row["label"])]) for row in edits],
    }
