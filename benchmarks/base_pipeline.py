"""`fit --base` on a full pipeline with spaCy's default textcat, on the planted-names task."""

import tempfile
from pathlib import Path

import spacy
import typer

from spacy_debias.corpus.public import load_dataset
from spacy_debias.corpus.reader import Layout
from spacy_debias.workflow.fit import start
from spacy_debias.workflow.settings import Settings
from spacy_debias.workflow.shards import Workers

from .trial import CACHE, Trial, write_splits

ANNOTATIONS = ["ORTH", "TAG", "POS", "LEMMA", "HEAD", "DEP", "ENT_IOB", "ENT_TYPE"]


def main(pipeline: str = "en_core_web_sm", source: str = "") -> None:
    folder = Path(source) if source else None
    base = spacy.load(pipeline)
    base.add_pipe("textcat", source=Trial("planted", "ensemble", 0, folder).nlp)
    splits = load_dataset("planted", CACHE, folder)
    with tempfile.TemporaryDirectory() as scratch:
        files = write_splits(splits, scratch)
        base.to_disk(f"{scratch}/base")
        settings = Settings(**files, base=f"{scratch}/base", layout=Layout(group_column="group"))
        metrics = start(settings, Path(scratch, "out"), Workers()).finish()
        debiased = spacy.load(f"{scratch}/out/debiased", disable=["stereotype_detector"])
    for name, own in metrics["models"].items():
        print(name, {key: own[key]["value"] for key in ("worst_group_accuracy", "macro_f1")})
    texts = [record.text for record in splits["test"]]
    changed = sum(
        before.to_array(ANNOTATIONS).tolist() != after.to_array(ANNOTATIONS).tolist()
        for before, after in zip(base.pipe(texts), debiased.pipe(texts))
    )
    print(f"Tags, lemmas, parses or entities changed in {changed} of {len(texts)} test texts.")


if __name__ == "__main__":
    typer.run(main)
