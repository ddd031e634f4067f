"""Time and peak memory of whole commands, as the input grows. Linux only."""

import random
import tempfile
from pathlib import Path

import srsly
import typer

from spacy_debias.data.demo import generate_demo

from .processes import run_python
from .store import Store

STORE = Store("scale")


def _measure(title: str, *arguments: object) -> None:
    STORE.add(title, run_python("-m", "spacy_debias", *arguments)._asdict())


def main(sizes: str = "100000,1000000") -> None:
    """Texts are the starts of the demo's, made distinct by two of 50,000 extra words."""
    rng, records = random.Random(0), generate_demo()["train"]
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch, "data.jsonl"), Path(scratch, "out")
        for size in map(int, sizes.split(",")):
            rows = (
                {
                    "text": f"{own.text[:60]} w{rng.randrange(50_000)} w{rng.randrange(50_000)}",
                    "label": own.positives[0],
                }
                for own in rng.choices(records, k=size)
            )
            srsly.write_jsonl(data, rows)
            short = (
                "--set",
                "training.max_steps=500",
                "--set",
                "components.textcat.model.filters=16",
            )
            _measure(f"`fit`, {size:,} texts", "fit", data, "-o", out, "--overwrite", *short)
        long = " ".join(record.text for record in records * 9)[:999_000]
        srsly.write_jsonl(data, ({"text": f"{i} {long}"} for i in range(60)))
        _measure("`predict`, 60 texts of 999,000 characters", "predict", out, data)


if __name__ == "__main__":
    typer.run(main)
