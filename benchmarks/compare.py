"""Runs every comparison that results.jsonl does not hold yet. It can be stopped at any time."""

import json
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_debias import __version__

from .cases import score_cases
from .contenders import CONTENDERS
from .plan import COVERED, SAMPLED, SEEDS, SWEEP, planned
from .trial import Trial

RESULTS = Path(__file__).parent / "results.jsonl"


def stored() -> list[dict[str, Any]]:
    """Of two rows for one run, the later."""
    rows = map(json.loads, RESULTS.read_text().splitlines() if RESULTS.exists() else ())
    return list({(r["backbone"], r["dataset"], r["seed"], r["method"]): r for r in rows}.values())


def run_trial(
    backbone: str, dataset: str, seed: int, methods: list[str], source: Path | None
) -> None:
    key, trial = {"backbone": backbone, "dataset": dataset, "seed": seed}, None
    for method in methods:
        start = time.process_time()
        trial = trial or Trial(dataset, backbone, seed, source)
        model = CONTENDERS[method](trial)
        row = key | {
            "method": method,
            "version": __version__,
            "cpu_seconds": round(time.process_time() - start),
        }
        row |= trial.score(model)
        if method == "baseline":
            row |= trial.reference_fairness()
        if method == "invariant":
            table = trial.detector.table
            row["strength"] = model.strength
            row["own_baseline"] = trial.score(CONTENDERS["prior"](trial))
            if dataset == "stormfront":
                row["cases"] = score_cases(trial, model)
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
    seeds: Annotated[str, typer.Option(help="Default: three, or one for a sampled backbone.")] = "",
    again: Annotated[bool, typer.Option(help="Repeat the runs that are stored too.")] = False,
) -> None:
    wanted = methods.replace("sweep", ",".join(SWEEP)).split(",")
    for backbone in backbones.split(","):
        for seed in (
            map(int, seeds.split(",")) if seeds else SEEDS[: 1 if backbone in SAMPLED else 3]
        ):
            for dataset in datasets.split(",") if datasets else COVERED[backbone]:
                own = [m for m in planned(backbone, dataset, seed) if not methods or m in wanted]
                key = {"backbone": backbone, "dataset": dataset, "seed": seed}
                done = [row["method"] for row in stored() if key.items() <= row.items()]
                own = [method for method in own if again or method not in done]
                run_trial(backbone, dataset, seed, own, Path(source) if source else None)


if __name__ == "__main__":
    typer.run(main)
