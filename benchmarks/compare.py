"""Runs every comparison that has no stored result. It can be stopped at any time."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import spacy
import torch
import typer
from thinc.api import get_current_ops

from spacy_debias.data.outputs import replacing
from spacy_debias.models import features
from spacy_debias.models.torch_support import use_one_thread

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


def left_to_run(wanted: Sequence[str], stored: dict[str, Row], baseline: str | None) -> list[str]:
    """A trial's rows must rest on one baseline, and training it again can give another."""
    methods = dict.fromkeys([*wanted, *stored])
    return [own for own in methods if own not in stored or stored[own]["baseline"] != baseline]


def run_trial(
    backbone: str, dataset: str, seed: int, wanted: Sequence[str], again: bool, source: Path | None
) -> None:
    """What a frozen encoder made of each text is kept on disk, for other seeds and later runs."""
    name, rows = f"{backbone} {dataset} {seed} ", STORE.rows()
    stored = {run.removeprefix(name): row for run, row in rows.items() if run.startswith(name)}
    stored = {method: row for method, row in stored.items() if not (again and method in wanted)}
    if not left_to_run(wanted, stored, next((row["baseline"] for row in stored.values()), None)):
        return
    encoded, start = TRAINED / f"{dataset}-{backbone}.npz", time.process_time()
    if encoded.exists():
        with np.load(encoded) as kept:
            features._features.update(zip(map(bytes, kept["keys"]), kept["rows"]))
    trial = Trial(dataset, backbone, seed, source)
    with (trial.folder / "textcat" / "model").open("rb") as weights:
        baseline = hashlib.file_digest(weights, "sha256").hexdigest()[:12]
    for method in left_to_run(wanted, stored, baseline):
        row = measure(trial, method) | {"cpu_seconds": round(time.process_time() - start)}
        STORE.add(name + method, row | {"baseline": baseline}, seed)
        start, width = time.process_time(), {"roberta": 768, "hybrid": 384}.get(backbone)
        if rows := {key: own for key, own in features._features.items() if len(own) == width}:
            with replacing(encoded) as scratch:
                np.savez(scratch, keys=np.array(list(map(list, rows)), "B"), rows=[*rows.values()])


def main(
    source: Annotated[str, typer.Option(help="A local folder with the public files.")] = "",
    backbones: str = ",".join(COVERED),
    datasets: str = "",
    methods: Annotated[str, typer.Option(help="`sweep` is the paper's Figure 3.")] = "",
    seeds: Annotated[str, typer.Option(help="Default: three, or one if a run is slow.")] = "",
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
                wanted = named or planned(backbone, dataset)
                run_trial(backbone, dataset, seed, wanted, again, Path(source) if source else None)


if __name__ == "__main__":
    typer.run(main)
