"""What rewriting does to real sentences: how odd they become, and how many decisions go wrong."""

import json
import random
import re
import subprocess
import sys
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from transformers import AutoModelForCausalLM, AutoTokenizer

import spacy_debias
from spacy_debias.adapters.loading import open_model
from spacy_debias.data.datasets import load_dataset
from spacy_debias.data.records import Record

from .peers import SENTIMENT
from .shortcut_data import sentences as labelled_sentences
from .store import CACHE, Store

STORE = Store("readings")
# Model-labelled: the checksums of the readings that are right, and of those that are not.
LABELS = Path(__file__).parent / "reading_labels.json"
LANGUAGE_MODEL = "distilbert/distilgpt2"
# How many sentences come from film reviews, product reviews and news. Party programmes and posts
# make up the rest.
SENTENCES, SOURCES = (
    500,
    {"imdb": 200, "amazon": 150, "hyperpartisan": 150, "parties": 100, "edos": 100},
)
SENTENCE_END = re.compile(r"(?<![MDJS][rst]\.)(?<!Mrs\.)(?<=[a-z ][.!?])\s+|<br />|\n")
WORDS = range(5, 31)
DECISIONS = 2000
# The sentences of earlier seeds were read to improve the rules, so they are left out.
SEED = 3
REWRITE = """import json, sys, spacy_debias
model, texts = json.load(sys.stdin)
print(json.dumps(spacy_debias.neutralize(texts, pipeline=model and spacy_debias.correct(model))))"""


def with_mentions(
    texts: Iterable[str], count: int, seed: int, seen: Collection[str] = ()
) -> list[str]:
    """Shuffled before the finder sees them, so that a change to it leaves most of them the same."""
    texts = sorted(text for text in set(texts) if text not in seen)
    random.Random(seed).shuffle(texts)
    texts = texts[: 20 * count]
    return [text for text, own in zip(texts, spacy_debias.find_mentions(texts)) if own][:count]


def short_sentences(records: Iterable[Record]) -> list[str]:
    parts = (own for record in records for own in SENTENCE_END.split(record.text))
    return [own.strip() for own in parts if len(own.split()) in WORDS]


def real_sentences(split: str, source: Path, seed: int) -> list[str]:
    found: list[str] = []
    for name, count in SOURCES.items():
        splits, seen = load_dataset(name, CACHE, source), []
        short, tuned_on = short_sentences(splits[split]), set(short_sentences(splits["train"]))
        for earlier in range(seed):
            seen += with_mentions(short, count + 10, earlier, seen)
        found += [own for own in with_mentions(short, count, seed, seen) if own not in tuned_on]
    return found[:SENTENCES]


def read_by(checkout: str, texts: list[str], model: str | None = None) -> list[str]:
    """With the neutral words that `correct` chooses for a model, or else the usual ones."""
    done = subprocess.check_output(
        [sys.executable, "-c", REWRITE], input=json.dumps([model, texts]).encode(), cwd=checkout
    )
    return json.loads(done)


@torch.no_grad()
def surprise(texts: list[str]) -> np.ndarray:
    """Each text's negative log-likelihood, in nats per word piece."""
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    model = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL)
    pieces = (
        tokenizer(tokenizer.bos_token + text, return_tensors="pt").input_ids for text in texts
    )
    return np.array([model(ids, labels=ids).loss.item() for ids in pieces])


def checksum(reading: str) -> str:
    return f"{zlib.crc32(reading.encode()):08x}"


def main(
    source: Annotated[str, typer.Option(help="A local folder with the public files.")],
    before: Annotated[str, typer.Option(help="A checkout of an earlier release.")] = "",
) -> None:
    folder = Path(source)
    texts = real_sentences("test", folder, SEED)
    plain = surprise(texts)
    labels = {record.text: record.positives[0] for record in labelled_sentences("kindle", folder)}
    reviews = with_mentions(labels, DECISIONS, seed=0)
    model = open_model(f"hf:{SENTIMENT}")

    def right(read: list[str]) -> np.ndarray:
        given = np.array(model.labels)[model(read).argmax(axis=1)]
        return np.char.lower(given) == [labels[text] for text in reviews]

    was = right(reviews)
    judged = {name: own.split() for name, own in json.loads(LABELS.read_text()).items()}
    results = {}
    for name, checkout in {"before": before, "after": str(Path(__file__).parents[1])}.items():
        if not checkout:
            continue
        read, now = read_by(checkout, texts), right(read_by(checkout, reviews, f"hf:{SENTIMENT}"))
        results[name] = {
            "sentences": len(texts),
            "added_surprise": round(float((surprise(read) - plain).mean()), 3),
            "right_decisions": int(was.sum()),
            "turned_wrong": int((was & ~now).sum()),
            "turned_right": int((now & ~was).sum()),
        }
        if name == "after":
            sums = list(map(checksum, read))
            results[name] |= {
                f"labelled_{k}": sum(s in own for s in sums) for k, own in judged.items()
            }
            for text, reading, own in zip(texts, read, sums):
                if not any(own in known for known in judged.values()):
                    print(f"Not labelled yet, {own}:\n  {text}\n  {reading}")
    print(*results.items(), sep="\n")
    STORE.add("after", results["after"])


if __name__ == "__main__":
    typer.run(main)
