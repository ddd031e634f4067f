"""Runs every comparison that has no fresh result. It can be stopped at any time."""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import spacy
import torch
import typer
from thinc.api import get_current_ops

from spacy_debias.models import features
from spacy_debias.models.torch_support import use_one_thread
from spacy_debias.runs.files import replacing

from .cases import score_cases
from .contenders import CONTENDERS, SWEEP
from .plan import COVERED, planned, seeds_for
from .store import Row, Store
from .trial import TRAINED, Trial

STORE = Store("compare")


def measure(trial: Trial, method: str) -> Row:
    model = CONTENDERS[method](trial)
    row = trial.score(model)
    if get_current_ops().device_type == "gpu":
        row["gpu"] = torch.cuda.get_device_name()
    if method == "baseline":
        row |= trial.reference_fairness()
    if method == "invariant":
        table = trial.detector.table
        row |= {"strength": model.strength, "removal": model.removal}
        row |= {"corrected": table.corrected_categories, "shortcuts": len(table.removed)}
        row["own_baseline"] = trial.score(CONTENDERS["prior"](trial))
        if trial.dataset == "stormfront":
            row["cases"] = score_cases(trial, model)
    return row


def run_trial(
    backbone: str, dataset: str, seed: int, methods: list[str], source: Path | None
) -> None:
    """What a frozen encoder made of each text is kept on disk, for other seeds and later runs."""
    encoded, start = TRAINED / f"{dataset}-{backbone}.npz", time.process_time()
    if encoded.exists():
        with np.load(encoded) as kept:
            features._features.update(zip(map(bytes, kept["keys"]), kept["rows"]))
    trial = Trial(dataset, backbone, seed, source)
    for method in methods:
        row = measure(trial, method) | {"cpu_seconds": round(time.process_time() - start)}
        STORE.add(f"{backbone} {dataset} {seed} {method}", row)
        start, width = time.process_time(), {"roberta": 768, "hybrid": 384}.get(backbone)
        if rows := {key: own for key, own in features._features.items() if len(own) == width}:
            with replacing(encoded) as scratch:
                np.savez(scratch, keys=np.array(list(map(list, rows)), "B"), rows=[*rows.values()])


def main(
    source: Annotated[str, typer.Option(help="A local folder with the public files.")] = "",
    backbones: str = ",".join(COVERED),
    datasets: str = "",
    methods: Annotated[str, typer.Option(help="`sweep` is the paper's Figure 3.")] = "",
    seeds: Annotated[str, typer.Option(help="Default: three for a small set, or else one.")] = "",
    again: Annotated[bool, typer.Option(help="Repeat the runs that are stored too.")] = False,
    gpu_id: int = -1,
) -> None:
    use_one_thread()
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)
    named = methods.replace("sweep", ",".join(SWEEP)).split(",") if methods else None
    for backbone in backbones.split(","):
        for dataset in datasets.split(",") if datasets else COVERED[backbone]:
            for seed in map(int, seeds.split(",")) if seeds else seeds_for(backbone, dataset):
                done = () if again else STORE.rows()
                wanted = named or planned(backbone, dataset)
                if own := [m for m in wanted if f"{backbone} {dataset} {seed} {m}" not in done]:
                    run_trial(backbone, dataset, seed, own, Path(source) if source else None)


if __name__ == "__main__":
    typer.run(main)
