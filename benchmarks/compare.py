"""Runs every comparison that results.jsonl does not hold yet. It can be stopped at any time."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from .proportions import SWEEP

RESULTS = Path(__file__).parent / "results.jsonl"
# Smallest first.
PAPER_SETS = ("twitter", "arc", "scierc", "parties", "hyperpartisan", "amazon")
BIAS_SETS = ("stormfront", "planted", "edos", "imdb")
USES_IDENTITY_TERMS = ("stormfront", "edos")
SHARED = ("baseline", "prior", "corsair", "invariant", "paper", "no_stereotype_term")
PAPER_METHODS = (*SHARED, "keyword", "imbword", "ips", "longer", "balanced")
BIAS_METHODS = (*SHARED, "ips", "jtt", "masking")
STRENGTHS = {"most_strength": 0.75, "half_strength": 0.5, "no_strength": 0.0}
VARIANTS = ("list_levels", "per_category", *STRENGTHS)
# The larger backbones cover few sets, unless --datasets names others.
COVERED = {
    "textcnn": PAPER_SETS + BIAS_SETS,
    "textrcnn": PAPER_SETS[:2],
    "roberta": PAPER_SETS[:1],
    "minilm": ("stormfront",),
}
SEEDS = (0, 1, 2)


def stored() -> list[dict[str, Any]]:
    return (
        [json.loads(line) for line in RESULTS.read_text().splitlines()] if RESULTS.exists() else []
    )


def planned(backbone: str, dataset: str, seed: int) -> Iterator[str]:
    if backbone == "minilm":
        yield from ("baseline", "prior", "invariant", "half_strength")
        return
    yield from BIAS_METHODS if dataset in BIAS_SETS else PAPER_METHODS
    if backbone == "textcnn" and dataset in PAPER_SETS:
        yield "spacy_default"
    if dataset in USES_IDENTITY_TERMS:
        yield from VARIANTS
    if (backbone, dataset, seed) == ("textcnn", "hyperpartisan", 0):
        yield from SWEEP


def run_trial(
    backbone: str, dataset: str, seed: int, methods: list[str], source: Path | None
) -> None:
    from .contenders import CONTENDERS
    from .trial import Trial

    key, trial = {"backbone": backbone, "dataset": dataset, "seed": seed}, None
    for method in methods:
        if any(row["method"] == method and key.items() <= row.items() for row in stored()):
            continue
        start = time.process_time()
        trial = trial or Trial(dataset, backbone, seed, source)
        model = CONTENDERS[method](trial)
        row = key | {"method": method, "cpu_seconds": round(time.process_time() - start)}
        row |= trial.score(model)
        if method == "baseline":
            row |= trial.reference_fairness()
        if method == "invariant":
            table = trial.detector.table
            row["corrected"] = table.corrected_categories
            if dataset == "planted":
                row["names_in_top_20"] = sum(w.word in trial.given_list for w in table.words[:20])
        with RESULTS.open("a") as file:
            file.write(json.dumps(row) + "\n")
        print(backbone, dataset, seed, method, f"{row['cpu_seconds']} s", flush=True)


def main(
    source: Annotated[str, typer.Option(help="A local folder with the public files.")] = "",
    backbones: str = ",".join(COVERED),
    datasets: str = "",
    methods: Annotated[str, typer.Option(help="Only these; `sweep` is the paper's Figure 3.")] = "",
    seeds: str = ",".join(map(str, SEEDS)),
) -> None:
    wanted = methods.replace("sweep", ",".join(SWEEP)).split(",")
    for backbone in backbones.split(","):
        for seed in map(int, seeds.split(",")):
            for dataset in datasets.split(",") if datasets else COVERED[backbone]:
                own = [m for m in planned(backbone, dataset, seed) if not methods or m in wanted]
                run_trial(backbone, dataset, seed, own, Path(source) if source else None)


if __name__ == "__main__":
    typer.run(main)
