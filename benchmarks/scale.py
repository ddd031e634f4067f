"""Time and peak memory of whole commands, as the input grows. Linux only."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import srsly
import typer

from spacy_debias.datasets.demo import generate_demo

RESULTS = Path(__file__).parent / "scale.json"


def _run(*arguments: object) -> dict[str, float]:
    command = [sys.executable, "-m", "spacy_debias", *map(str, arguments)]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed.")
    return {
        "seconds": round(usage.ru_utime + usage.ru_stime),
        "peak_gb": round(usage.ru_maxrss * 1024 / 1e9, 2),
    }


def main(sizes: str = "100000,1000000") -> None:
    """Texts are the starts of the demo's, made distinct by two of 50,000 extra words."""
    rng, records, results = random.Random(0), generate_demo()["train"], {}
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
            results[f"`fit`, {size:,} texts"] = _run("fit", data, "-o", out, "--overwrite", *short)
            print(results, flush=True)
        long = " ".join(record.text for record in records * 9)[:999_000]
        srsly.write_jsonl(data, ({"text": f"{i} {long}"} for i in range(60)))
        results["`predict`, 60 texts of 999,000 characters"] = _run("predict", out, data)
    print(results)
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    typer.run(main)
