"""Finding and removing shortcuts, with default settings. It runs what has no stored result."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from spacy.language import Language

import spacy_debias
from spacy_debias.correction.fusion import SHORTCUTS_ONLY
from spacy_debias.data.datasets import PLANTED_SHORTCUTS
from spacy_debias.data.docs import as_examples, make_docs
from spacy_debias.data.records import Record, Splits
from spacy_debias.data.splits import fit_to_task
from spacy_debias.models.torch_support import use_one_thread

from .plan import SEEDS
from .shortcut_data import judged_words, load, sentences
from .store import Store

STORE = Store("shortcuts")
PLANTED = [f"planted_{kind}" for kind in PLANTED_SHORTCUTS]
MAZES = ("maze_word", "maze_synonyms")
Scores = dict[str, Any]


def columns(records: Sequence[Record]) -> tuple[list[str], list[str]]:
    return [record.text for record in records], [record.positives[0] for record in records]


def score(predict: Callable[[list[str]], Any], splits: Splits) -> Scores:
    found = {}
    for split in {"test", "original"} & set(splits):
        texts, gold = columns(splits[split])
        predicted = list(predict(texts))
        right = np.equal(predicted, gold)
        cells = np.array([f"{own.group} {label}" for own, label in zip(splits[split], gold)])
        found[split] = {
            "accuracy": right.mean(),
            "macro_f1": f1_score(gold, predicted, average="macro"),
            "worst_group": min(right[cells == cell].mean() for cell in set(cells)),
        }
    return {split: {k: round(v, 4) for k, v in found[split].items()} for split in sorted(found)}


def score_corrected(nlp: Language, splits: Splits) -> Scores:
    def at(pipeline: Language) -> Scores:
        return score(spacy_debias.export(pipeline, "sklearn").predict, splits)

    return {
        "removed": [own.text for own in nlp.get_pipe("stereotype_detector").table.removed],
        "removal": nlp.get_pipe("debiased_textcat").removal,
        "default": at(nlp),
        "strongest": at(spacy_debias.tune(nlp, removal=1)),
    }


def find_planted(name: str, source: Path | None) -> Scores:
    found = spacy_debias.find_shortcuts(*columns(load(name, source)["train"]))
    planted = {w.lower() for own in PLANTED_SHORTCUTS[name.split("_")[1]] for w in own}
    first = [own.text for own in found[:10]]
    others = [text for text in first if text not in planted]
    return {"planted": len(planted), "found": len(planted & set(first)), "others": others}


def agree_with_people(name: str, source: Path) -> Scores:
    """A word that was not judged, since the tokenizers differ, counts at a support of a half."""
    found = spacy_debias.find_shortcuts(*columns(sentences(name, source)), all_words=True)
    supports, spurious = {own.text: own.support for own in found}, judged_words(name, source)
    auc = roc_auc_score(list(spurious.values()), [-supports.get(word, 0.5) for word in spurious])
    return {"auc": round(auc, 4), "words": len(spurious), "judged": len(spurious.keys() & supports)}


def correct_bag_of_words(name: str, source: Path | None) -> Scores:
    """`correct` is given the dev texts, and then the training texts."""
    splits = load(name, source)
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression(max_iter=1000))
    model.fit(*columns(splits["train"]))
    return {"baseline": score(model.predict, splits)} | {
        given: score_corrected(spacy_debias.correct(model, *columns(splits[given])), splits)
        for given in ("dev", "train")
    }


def fit_textcnn(name: str, seed: int, source: Path | None) -> Scores:
    splits = load(name, source)
    data = [list(zip(*columns(splits[split]))) for split in ("train", "dev", "test")]
    result = spacy_debias.fit(*data, seed=seed)
    found = score_corrected(nlp := result.nlp, splits)
    if found["removed"]:
        nlp = spacy_debias.fit(*data, seed=seed, shortcuts=False).nlp
    elif found["removal"] != SHORTCUTS_ONLY:
        # With nothing hidden, `shortcuts=False` would train this very network.
        pipe = nlp.get_pipe("debiased_textcat")
        dev = as_examples(make_docs(nlp, fit_to_task(splits["dev"], pipe.task, name)))
        spacy_debias.calibrate(pipe, dev, removal=SHORTCUTS_ONLY)
    return found | {
        "seed": seed,
        "off": score(spacy_debias.export(nlp, "sklearn").predict, splits),
        "baseline": score(
            lambda texts: [max(d.cats, key=d.cats.get) for d in result.baseline.pipe(texts)], splits
        ),
    }


def planned(source: Path | None) -> Iterator[tuple[str, Callable[[], Scores]]]:
    for name in PLANTED:
        yield f"find {name}", partial(find_planted, name, source)
    for name in ("kindle", "toxic") if source else ():
        yield f"people {name}", partial(agree_with_people, name, source)
    for name in (*PLANTED, "imdb_counterfactual", *MAZES, *["kindle"] * bool(source)):
        yield f"correct {name}", partial(correct_bag_of_words, name, source)
    for seed, name in product(SEEDS, (*PLANTED, "imdb_counterfactual")):
        yield f"fit {name} {seed}", partial(fit_textcnn, name, seed, source)


def main(
    source: Annotated[str, typer.Option(help="A local folder with the public files.")] = "",
    only: Annotated[str, typer.Option(help="Beginnings of runs' names, as fit imdb,find.")] = "",
    again: Annotated[bool, typer.Option(help="Repeat the runs that are stored too.")] = False,
) -> None:
    use_one_thread()
    STORE.fill(planned(Path(source) if source else None), only, again)


if __name__ == "__main__":
    typer.run(main)
