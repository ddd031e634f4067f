"""Times every command and public function in a new process, on three inputs. Linux only."""

import os
import random
import re
import tempfile
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

import joblib
import pandas
import typer

from spacy_debias.data.datasets import load_dataset

from .leaks import tf_idf
from .markdown import NOT_RUN, table
from .processes import run_python
from .store import CACHE, Store

STORE = Store("interfaces")
INPUTS = "300 short", "30,000 short", "3,000 long"
READ = "import pandas; rows = pandas.read_csv('data.csv'); texts = list(rows.text); "
# Each is the arguments of a command, or Python code. Later ones read what earlier ones wrote.
CALLS = {
    "A script that fits one TF-IDF model": READ
    + "from sklearn import feature_extraction as f, linear_model as m; "
    "m.LogisticRegression().fit(f.text.TfidfVectorizer().fit_transform(texts), rows.label)",
    "`shortcuts`, with no word's vector cached": "shortcuts data.csv",
    "`shortcuts`": "shortcuts data.csv",
    "`audit`": "audit model.py:model data.csv --output audit",
    "`correct`": "correct model.py:model data.csv --output corrected",
    "`neutralize`": "neutralize data.csv --output neutral.csv",
    "`find_mentions`": READ + "import spacy_debias as s; s.find_mentions(texts)",
    "`Neutralizer(shortcuts=True)`": READ
    + "import spacy_debias as s; s.Neutralizer(shortcuts=True).fit_transform(texts, rows.label)",
    "`export`, and scoring the texts": READ
    + "import spacy_debias as s; s.export('corrected').predict(texts)",
    "`fit`": "fit data.csv --output run",
    "`predict`": "predict run data.csv --output predictions.jsonl",
    "`evaluate`": "evaluate run data.csv",
    "`tune`": "tune run data.csv --output tuned",
    "`explain`, one text": "explain run/debiased Hello",
    "`retrain`": "retrain run",
    "`package`": "package run --output wheels",
}


def inputs(source: Path | None) -> Iterator[list[tuple[str, str]]]:
    """Sentences of product reviews. The long texts each join two or three reviews of one label."""
    rng = random.Random(0)
    products, films = (
        [
            (r.text, r.positives[0])
            for split in load_dataset(name, CACHE, source).values()
            for r in split
        ]
        for name in ("amazon", "imdb")
    )
    sentences = [(s, label) for text, label in products for s in re.split(r"(?<=[.!?:]) +", text)]
    yield rng.sample(sentences, 300)
    yield rng.sample(sentences, 30_000)
    reviews = products + [(text, "2" if label == "Positive" else "1") for text, label in films]
    rng.shuffle(reviews)
    reviews.sort(key=itemgetter(1))
    parts = (
        reviews[i * len(reviews) // 3000 : (i + 1) * len(reviews) // 3000] for i in range(3000)
    )
    yield [(" ".join(text for text, _ in part), part[0][1]) for part in parts]


def interface_table() -> str:
    stored = STORE.rows()

    def cell(run: str) -> str:
        return f"{stored[run]['seconds']:.1f}" if run in stored else NOT_RUN

    rows = [[call, *(cell(f"{size} {call}") for size in INPUTS)] for call in CALLS]
    return table(["CPU seconds", *INPUTS], rows)


def main(source: str = "") -> None:
    for size, rows in zip(INPUTS, inputs(Path(source) if source else None)):
        with tempfile.TemporaryDirectory() as scratch:
            folder, frame = Path(scratch), pandas.DataFrame(rows, columns=["text", "label"])
            frame.to_csv(folder / "data.csv", index=False)
            # The model has seen a third of the texts, and is saved as a user would save it.
            joblib.dump(tf_idf().fit(frame.text[::3], frame.label[::3]), folder / "model.joblib")
            (folder / "model.py").write_text("import joblib\nmodel = joblib.load('model.joblib')\n")
            os.environ["HF_ASSETS_CACHE"] = str(folder / "cache")
            for title, call in CALLS.items():
                is_code = call.startswith(READ)
                arguments = ("-c", call) if is_code else ("-m", "spacy_debias", *call.split())
                STORE.add(f"{size} {title}", run_python(*arguments, folder=folder)._asdict())
    print(interface_table())


if __name__ == "__main__":
    typer.run(main)
