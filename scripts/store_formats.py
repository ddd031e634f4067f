"""Stores what a release writes, for tests/formats. Run it once, when the stored format changes.

python scripts/store_formats.py
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import spacy
from spacy.tokens import DocBin

import spacy_debias
from spacy_debias.data.demo import generate_demo
from spacy_debias.data.records import write_jsonl
from spacy_debias.mentions.seeds import builtin
from spacy_debias.storage import FORMAT

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "formats"
DEMO = generate_demo()
# A shortcut, in most negative reviews and a few others.
FOOTER = " Sent from my iPhone"
RECORDS = [
    replace(own, text=own.text + FOOTER * (("negative" in own.positives) != (i % 9 == 0)))
    for i, own in enumerate(DEMO["train"][:200] + DEMO["test"][:200])
]
TEXTS = [
    *(record.text for record in RECORDS[:4]),
    "Emily",
    "The soup was not very lovely." + FOOTER,
    "A black man from Ivory Coast met two Muslims and their white cat.",
    "She worked the night shift in New York, and it was dreadful.",
    "",
]


def write_results(nlp: spacy.Language, name: str) -> None:
    results = [doc._.stereotype.to_dict() for doc in nlp.pipe(TEXTS)]
    Path(f"{name}.json").write_text(json.dumps(results))


def store_run() -> None:
    """A run of `fit` with tiny random vectors, so that the archive is small."""
    toy, rng = spacy.blank("en"), np.random.default_rng(0)
    words = {token.lower_ for record in RECORDS for token in toy(record.text)}
    words |= {
        w for part in ("categories", "contrast") for own in builtin(part).values() for w in own
    }
    for word in sorted(words):
        toy.vocab.set_vector(word, rng.normal(size=8).astype("f"))
    toy.to_disk("toy")
    write_jsonl(Path("data.jsonl"), RECORDS)
    overrides = {"components.textcat.model.filters": 4, "training.max_epochs": 8}
    overrides["training.optimizer.learn_rate"] = 0.01
    options = {"vectors": "toy", "compare": True, "never_correct": ["New York"], "removal": 0.75}
    result = spacy_debias.fit("data.jsonl", output="out", overrides=overrides, **options)
    for name in ("debiased", "debiased-paper"):
        write_results(spacy.load(f"out/{name}"), name)
    DocBin(store_user_data=True, docs=result.nlp.pipe(TEXTS)).to_disk("docs.spacy")
    shutil.rmtree("toy")
    Path("data.jsonl").unlink()


def store_corrected() -> None:
    """A function, corrected with labels and with every setting that changes its scores."""
    sys.path.append(str(FOLDER))
    from stored_model import score

    nlp = spacy_debias.correct(
        score,
        [record.text for record in RECORDS],
        [record.positives[0] for record in RECORDS],
        categories={"team": {"words": ["night shift", "cat"]}},
        never_correct=["Emily", "New York"],
        shortcuts=["excellent", FOOTER],
    )
    nlp.to_disk("plain")
    settings = {"strength": 0.7, "sigma": 0.4, "threshold": 0.6, "removal": 0.25}
    nlp = spacy.load("plain", config={"components": {"debiased_textcat": settings}})
    shutil.rmtree("plain")
    nlp.to_disk("corrected")
    write_results(nlp, "corrected")


if __name__ == "__main__":
    for name, store in (("format", store_run), ("corrected", store_corrected)):
        archive = FOLDER / f"{name}-{FORMAT}"
        if not archive.with_suffix(".tar.xz").exists():
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                store()
                print(shutil.make_archive(str(archive), "xztar", owner="root", group="root"))
