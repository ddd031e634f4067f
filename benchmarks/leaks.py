"""Finding and repairing the leaks of real data sets. It runs what has no stored result.

`--source` is a folder whose `leaks/` has each set as NAME.csv.gz, with the columns text, label and
perhaps split. NAME.opposed.csv.gz is the test split with its leak turned around.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pandas
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import Pipeline, make_pipeline

import spacy_debias
from spacy_debias.models.torch_support import use_one_thread

from .markdown import NOT_RUN, table
from .shortcut_data import load
from .store import Row, Store

STORE = Store("leaks")
OPPOSED = {"isot": "ISOT fake news", "religion": "Atheism or Christianity", "fakebr": "Fake.br"}
SETS = OPPOSED | {
    "detectrl": "DetectRL",
    "snli": "SNLI",
    "agnews": "AG News",
    "banking77": "Banking77",
}
DEV_TEXTS, SHOP_TEXTS, SKEW = 400, 1400, 0.9
HEADER = "Macro-F1, familiar / opposed"


def tf_idf(*steps: Any) -> Pipeline:
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", min_df=2, sublinear_tf=True)
    return make_pipeline(*steps, words, LogisticRegression(C=10, max_iter=200))


def read(name: str, source: Path) -> pandas.DataFrame:
    return pandas.read_csv(source / "leaks" / f"{name}.csv.gz", keep_default_na=False)


def macro_f1(model: Any, rows: pandas.DataFrame) -> float:
    return round(f1_score(rows.label, model.predict(list(rows.text)), average="macro"), 4)


def find(name: str, source: Path) -> Row:
    found = spacy_debias.find_shortcuts(read(name, source))
    return {"first": [[s.kind, s.sure] for s in found[:5]], "sure": sum(s.sure for s in found)}


def repair(name: str, source: Path) -> Row:
    rows = read(name, source)
    train, tests = (
        rows[rows.split == "train"],
        (rows[rows.split == "test"], read(f"{name}.opposed", source)),
    )
    dev, rest = train[:DEV_TEXTS], train[DEV_TEXTS:]
    plain = tf_idf().fit(rest.text, rest.label)
    models = {
        "plain": plain,
        "correct": spacy_debias.export(spacy_debias.correct(plain, dev.text, dev.label), "sklearn"),
        "retrained": tf_idf(spacy_debias.Neutralizer(shortcuts=True, scope=[])).fit(
            train.text, train.label
        ),
    }
    return {key: [macro_f1(model, test) for test in tests] for key, model in models.items()}


def shops(split: str, skew: float, texts: int, source: Path) -> pandas.DataFrame:
    """`skew` of the product reviews are positive, and as many of the film reviews negative."""
    rows, rng = [], random.Random(0)
    for shop, name, positive in (("products", "amazon", skew), ("films", "imdb", 1 - skew)):
        records = load(name, source)[split]
        good = max(record.positives[0] for record in records)
        for is_good, share in ((True, positive), (False, 1 - positive)):
            pool = [record.text for record in records if (record.positives[0] == good) == is_good]
            chosen = rng.sample(pool, min(round(texts / 2 * share), len(pool)))
            # Both are cut to one length, or length would be the leak.
            label = "positive" if is_good else "negative"
            rows += [(" ".join(text.split()[:80]), label, shop) for text in chosen]
    return pandas.DataFrame(rows, columns=["text", "label", "shop"])


def adjust(backbone: str, source: Path) -> Row:
    """`fit` on skewed shops, with and without `source`, and on balanced ones."""
    tests, found = [shops("test", skew, 500, source) for skew in (SKEW, 1 - SKEW)], {}
    for key, skew, column in (
        ("plain", SKEW, None),
        ("source", SKEW, "shop"),
        ("balanced", 0.5, None),
    ):
        train, dev = shops("train", skew, SHOP_TEXTS, source), shops("dev", skew, 260, source)
        result = spacy_debias.fit(train, dev, tests[0], backbone=backbone, source=column)
        found[key] = [macro_f1(spacy_debias.export(result.nlp, "sklearn"), test) for test in tests]
    return found


def planned(source: Path) -> Iterator[tuple[str, Callable[[], Row]]]:
    for name in SETS:
        yield f"find {name}", partial(find, name, source)
    for name in OPPOSED:
        yield f"repair {name}", partial(repair, name, source)
    for backbone in ("bow", "textcnn"):
        yield f"shops {backbone}", partial(adjust, backbone, source)


def finding() -> str:
    def first(name: str) -> str:
        row = STORE.rows().get(f"find {name}")
        return (
            ", ".join(f"**{kind}**" if sure else kind for kind, sure in row["first"])
            if row
            else NOT_RUN
        )

    return table(
        ["", "The first findings, sure ones in bold"],
        [[title, first(name)] for name, title in SETS.items()],
    )


def _pairs(run: str, keys: Sequence[str]) -> list[str]:
    row = STORE.rows().get(run)
    return [" / ".join(f"{100 * f1:.1f}" for f1 in row[key]) if row else NOT_RUN for key in keys]


def repairing() -> str:
    keys = "plain", "correct", "retrained"
    rows = [[title, *_pairs(f"repair {name}", keys)] for name, title in OPPOSED.items()]
    return table([HEADER, "Plain", "`correct`", "Retrained"], rows)


def headline() -> str:
    row, titles = (
        STORE.rows().get("repair isot"),
        {
            "plain": "The model",
            "correct": "After `correct`",
            "retrained": "Trained again on repaired texts",
        },
    )
    rows = [
        [title, *(f"{100 * f1:.1f}" for f1 in row[key])] for key, title in titles.items() if row
    ]
    return table(["ISOT, macro-F1", "Its own test set", "With the leaks swapped"], rows)


def adjusting() -> str:
    keys = "plain", "source", "balanced"
    rows = [[f"`{name}`", *_pairs(f"shops {name}", keys)] for name in ("bow", "textcnn")]
    return table([HEADER, "`fit`", "With `source`", "On balanced data"], rows)


def main(
    source: Annotated[Path, typer.Option(help="A local folder with the public files.")],
    only: Annotated[str, typer.Option(help="Beginnings of runs' names, as repair,find.")] = "",
    again: Annotated[bool, typer.Option(help="Repeat the runs that are stored too.")] = False,
) -> None:
    use_one_thread()
    STORE.fill(planned(source), only, again)


if __name__ == "__main__":
    typer.run(main)
