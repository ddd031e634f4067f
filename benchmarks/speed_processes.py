"""What is timed in a process of its own: `fit` beside release 0.2, a large search, and a server."""

import json
import random
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import islice, pairwise
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import spacy_debias
from spacy_debias.data.datasets import load_dataset
from spacy_debias.data.records import Record, labelled, write_jsonl

from .processes import run_python
from .speed_serving import saved_pipeline
from .store import CACHE, HERE

RELEASE_0_2 = "41d149d"
SEARCHED, FOOTER = 1_000_000, "sent from my iphone"
REQUESTS = 1_000_000


def _earlier_release() -> Path:
    """Installed apart, since spaCy finds its components by their entry points."""
    if not (folder := CACHE / RELEASE_0_2).exists():
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "release.tar")
            subprocess.run(
                ["git", "archive", "-o", archive, RELEASE_0_2], check=True, cwd=HERE.parent
            )
            install = "-m", "pip", "install", "-q", "--no-deps", "--target", folder, archive
            subprocess.run([sys.executable, *install], check=True)
    return folder


@cache
def _fit(source: Path | None, earlier: bool, *options: str) -> tuple[float, float]:
    """The seconds that `fit` takes on Stormfront, and the corrected model's macro-F1."""
    with tempfile.TemporaryDirectory() as scratch:
        files = {}
        for split, records in load_dataset("stormfront", CACHE, source).items():
            write_jsonl(files.setdefault(split, Path(scratch, f"{split}.jsonl")), records)
        data = files["train"], "--dev", files["dev"], "--test", files["test"]
        command = "-m", "spacy_debias", "fit", *data, "-o", Path(scratch, "out"), *options
        usage = run_python(*command, folder=_earlier_release() if earlier else None)
        metrics = json.loads(Path(scratch, "out", "metrics.json").read_text("utf8"))
    return usage.seconds, 100 * metrics["models"]["debiased"]["macro_f1"]["value"]


def fit(backbone: str, options: tuple[str, ...], source: Path | None) -> dict[str, Any]:
    before = _fit(source, True, "--backbone", backbone)
    now = _fit(source, False, "--backbone", backbone, *options)
    return {
        "seconds": now[0],
        "quality": f"{now[0] / before[0]:.2f} of release 0.2's {before[0]:.0f} s; "
        f"macro-F1 {now[1]:.1f}, against {before[1]:.1f}",
    }


def _babble(reviews: list[Record], count: int) -> list[Record]:
    """Distinct texts of 20 words, in which each follows one that it follows in such a review."""
    rng, following = random.Random(1), defaultdict(list)
    for review in reviews:
        for word, after in pairwise(["", *review.text.split(), ""]):
            following[review.positives[0], word].append(after)
    records = []
    for label in (review.positives[0] for review in rng.choices(reviews, k=count)):
        words = [""]
        while len(words) <= 20:
            words.append(rng.choice(following[label, words[-1]]))
        signed = rng.random() < (0.3 if label == reviews[0].positives[0] else 0.01)
        records.append(labelled(" ".join(filter(None, [*words, FOOTER * signed])), label))
    return records


def find_shortcuts(source: Path | None) -> dict[str, Any]:
    script = (
        "import json, sys, spacy_debias; found = spacy_debias.find_shortcuts(sys.argv[1]);"
        "json.dump([own.text for own in found], open(sys.argv[2], 'w'))"
    )
    with tempfile.TemporaryDirectory() as scratch:
        data, listed = Path(scratch, "data.jsonl"), Path(scratch, "found.json")
        write_jsonl(data, _babble(load_dataset("imdb", CACHE, source)["train"], SEARCHED))
        usage = run_python("-c", script, data, listed)
        found = json.loads(listed.read_text())
    place = f"is number {found.index(FOOTER) + 1}" if FOOTER in found else "is missed"
    return {
        "seconds": usage.seconds,
        "quality": f"{usage.peak_gb:.1f} GB; a planted footer {place}",
    }


def _peaks(folder: Path) -> list[float]:
    """The process's peak memory in MB, after each tenth of the requests."""
    model, rng, peaks = spacy_debias.export(folder), random.Random(0), []
    requests = (model([f"a {rng.getrandbits(48):x}"]) for _ in range(REQUESTS))
    while sum(1 for _ in islice(requests, REQUESTS // 10)):
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return peaks


def server(source: Path | None) -> dict[str, Any]:
    # A child of this process would start with its peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        peaks = pool.submit(_peaks, saved_pipeline(source)).result()
    return {
        "megabytes": peaks[-1] - peaks[2],
        "peaks": peaks,
        "quality": f"a peak of {peaks[2]:,.0f} MB after 300,000, when its caches are full",
    }
