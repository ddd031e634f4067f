"""The commands that project.yml is made of, beside `fit --convert-only`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..errors import check_choice
from . import options as o
from .options import option


def data(
    name: Annotated[str, Argument(help="demo, which is synthetic, or a public set such as ARC.")],
    folder: Annotated[Path, Argument(help="Where to write train.jsonl, dev.jsonl and test.jsonl.")],
    source: Annotated[
        str, option("A local folder to take the files from. Default: download.")
    ] = "",
    overwrite: o.Overwrite = False,
) -> None:
    """Generate the synthetic demo, or get and verify a public data set."""
    from ..data.datasets import load_dataset
    from ..data.outputs import refuse_existing, replacing
    from ..data.records import SPLITS, write_jsonl

    refuse_existing([folder / f"{split}.jsonl" for split in SPLITS], overwrite)
    local = Path(source).expanduser() if source else None
    splits = load_dataset(name, folder / "downloads", local)
    with replacing(folder) as scratch:
        scratch.mkdir()
        for split, records in splits.items():
            write_jsonl(scratch / f"{split}.jsonl", records)
    kind = "synthetic texts" if name.lower() == "demo" else "texts"
    for split, records in splits.items():
        print(f"Wrote {len(records):,} {kind} to {folder / split}.jsonl.")


def step(
    stage: Annotated[str, Argument(help="baseline, detect, train, calibrate or evaluate.")],
    folder: Annotated[Path, Argument(help="The output folder of `fit --convert-only`.")],
    code: o.Code = None,
    n_process: o.NProcess = 1,
    gpu_id: o.GpuId = -1,
) -> None:
    """Run one stage of `fit`, in place of its earlier result."""
    from ..jobs.training.run_folder import Run
    from ..jobs.training.stages import STAGES
    from ..workers import Workers

    check_choice("stage", stage, STAGES)
    o.set_up(gpu_id, code)
    fitting = Run(folder, Workers(n_process, code=code, gpu_id=gpu_id)).run_stage(stage)
    if fitting.report is not None:
        o.print_summary(fitting.report)
