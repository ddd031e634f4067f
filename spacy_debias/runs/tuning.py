"""Sets a saved pipeline's strength and threshold, with no training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..classifiers.loading import load_pipeline
from ..data.docs import as_examples, make_docs
from ..data.records import Record
from ..data.splits import fit_to_task, match_label
from ..errors import DebiasError
from ..pipeline.assembly import last_of
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.tuning import calibrate
from ..training.corpus import read_shards, shard_paths, spread
from .outputs import check_pipeline_folder, save_pipeline

DEV_SHARDS = 40


def tune(
    pipeline: str,
    records: Sequence[Record],
    output: Path,
    overwrite: bool,
    *,
    strength: float | None = None,
    threshold: float | None = None,
    positive_label: str | None = None,
    **goals: float | None,
) -> DebiasedTextcat:
    """`goals` are those of `calibrate`. With no `records`, a run's own dev texts are used."""
    has_goal = any(goal is not None for goal in goals.values())
    if has_goal and threshold is not None:
        raise DebiasError("A goal sets the threshold. Give `threshold` or a goal, not both.")
    if strength is not None and not 0 <= strength <= 1:
        raise DebiasError(f"`strength` is {strength}. Give a number from 0 to 1.")
    check_pipeline_folder(output, overwrite)
    nlp = load_pipeline(pipeline)
    pipe: Any = last_of(nlp, DebiasedTextcat)
    if pipe is None:
        raise DebiasError(
            f"{pipeline} is not a debiased pipeline. Give the output of `fit` or `correct`."
        )
    positive = match_label(pipe.task, positive_label)
    if positive is not None:
        pipe.positive_label = positive
    docs = list(make_docs(nlp, fit_to_task(records, pipe.task, "the pipeline")))
    if not docs and (shards := shard_paths(Path(pipeline) / "work" / "corpus" / "dev")):
        docs = list(read_shards(nlp, spread(shards, DEV_SHARDS)))
    if docs and (has_goal or strength is not None or threshold is None):
        keeps = strength is None and (has_goal or threshold is not None) and pipe.calibration.levels
        calibrate(
            pipe,
            as_examples(docs),
            strength=pipe.strength if keeps else strength,
            positive_label=positive,
            **goals,
        )
    elif (
        has_goal
        or (strength is None and threshold is None)
        or (strength and not pipe.calibration.levels)
    ):
        raise DebiasError(
            "This takes labelled texts that the model was not trained on. Give a file of them."
        )
    elif strength is not None:
        pipe.strength = strength
    if threshold is not None:
        pipe.threshold = threshold
    save_pipeline(nlp, output)
    return pipe
