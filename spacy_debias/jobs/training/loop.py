"""Trains one component through spaCy's loop, and keeps its best weights in memory.

`spacy train` reads the same configs. It would also run the detector over the dev set, and save the
whole pipeline, at every evaluation.
"""

import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from spacy import registry
from spacy.language import DEFAULT_CONFIG, Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example
from spacy.training.loop import create_evaluation_callback, train_while_improving
from thinc.api import Model, fix_random_seed, get_current_ops, set_gpu_allocator

from ...errors import DebiasError
from ...models.tokens import batches_by_size
from ...progress import logger, progress
from .rare_words import for_training

# A list, which is shuffled for each epoch, or a stream that shuffles itself whenever it is read.
Examples = Iterable[Example]
# Checkpoints are compared on this many dev texts, so that a large dev set does not stall training.
CHECKPOINT_TEXTS = 5000
# These name data or components for `spacy train`. Here the caller has given both.
NOT_USED = ("train_corpus", "dev_corpus")


@registry.loggers("spacy_debias.Logger.v1")
def make_logger() -> Callable[..., tuple[Callable, Callable]]:
    """Reports each evaluation to the `spacy_debias` logger, which is silent unless set to INFO."""

    def log_step(info: dict[str, Any] | None) -> None:
        if info is not None:
            logger.info(
                "%s, step %d: dev score %.1f",
                info.get("title", "Training"),
                info["step"],
                100 * info["score"],
            )

    return lambda nlp, stdout=None, stderr=None: (log_step, lambda: None)


def start_training(block: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """Resolve a [training] block and seed everything. Call it before any weight is drawn.

    A seed in the block is added to `seed`, so that either one changes the run.
    """
    defaults = DEFAULT_CONFIG.interpolate()["training"]
    block = defaults | {"logger": {"@loggers": "spacy_debias.Logger.v1"}} | dict(block)
    training = registry.resolve(block, schema=ConfigSchemaTraining)  # type: ignore[arg-type]
    for key in NOT_USED:
        if block[key] != defaults[key]:
            logger.warning(
                "training.%s is only read by `spacy train`. Give the data directly.", key
            )
    fix_random_seed((seed + (training["seed"] or 0)) % 2**32)
    if training["gpu_allocator"] and get_current_ops().device_type == "gpu":
        set_gpu_allocator(training["gpu_allocator"])
    return training


def train_component(
    nlp: Language,
    name: str,
    train: Examples,
    dev: Sequence[Example],
    training: Mapping[str, Any],
    title: str,
) -> float:
    """Returns the best dev score, by `score_weights`. `training` comes from `start_training`."""

    pipe: Any = nlp.get_pipe(name)
    optimizer, annotating = training["optimizer"], training["annotating_components"]
    sample = [Example(eg.predicted.copy(), eg.reference) for eg in dev[:CHECKPOINT_TEXTS]]
    trainee: Any = nlp if annotating else _WithoutCopies(nlp, pipe)
    evaluate = create_evaluation_callback(trainee, lambda _: sample, training["score_weights"])
    before_update = training["before_update"]
    train = for_training(pipe, train)
    _encode_ahead(pipe, train)
    restore, best = _snapshot(pipe.model), -1.0
    with nlp.select_pipes(enable=[name, *(other for other in annotating if other != name)]):
        log_step, finish_log = training["logger"](nlp, sys.stdout, sys.stderr)
        steps = train_while_improving(
            trainee,
            optimizer,
            _batches(train, training),
            evaluate,
            dropout=float(training["dropout"]),
            eval_frequency=training["eval_frequency"],
            accumulate_gradient=training["accumulate_gradient"],
            patience=training["patience"],
            max_steps=training["max_steps"],
            exclude=[other for other in nlp.pipe_names if other != name],
            annotating_components=annotating,
            before_update=before_update and (lambda _, info: before_update(nlp, info)),
        )
        try:
            for info in _evaluated_last(
                progress(steps, title, None, "step"), nlp, optimizer, evaluate
            ):
                # Of equal scores the later is kept: early ties are undertrained.
                if info["score"] is not None and info["score"] >= best:
                    with pipe.model.use_params(optimizer.averages or {}):
                        restore, best = _snapshot(pipe.model), info["score"]
                log_step(None if info["score"] is None else info | {"title": title})
        finally:
            finish_log()
    restore()
    return best


def before_saving(nlp: Language, block: Mapping[str, Any]) -> Language:
    """The pipeline that a [training] block's `before_to_disk` gives in place of `nlp`."""
    if not block.get("before_to_disk"):
        return nlp
    returned = registry.resolve({"callback": block["before_to_disk"]})["callback"](nlp)
    if returned is None:
        return nlp
    if not isinstance(returned, Language):
        raise DebiasError(
            f"training.before_to_disk returned a {type(returned).__name__}. Return the pipeline."
        )
    return returned


def _encode_ahead(pipe: Any, train: Examples) -> None:
    """Fill a frozen encoder's cache. Texts of like length are encoded twice as fast."""
    frozen = any("encoder" in node.attrs or node.attrs.get("frozen") for node in pipe.model.walk())
    if frozen and isinstance(train, Sequence):
        docs = sorted((eg.predicted for eg in train if len(eg.predicted)), key=len)
        for batch in batches_by_size(progress(docs, "Encoding", len(docs), "text")):
            pipe.predict(batch)


class _WithoutCopies:
    """A pipeline in which one classifier trains, which writes nothing that it reads.

    `Language` would copy every Doc at each step, and score the tokenizer at each evaluation. For a
    small model that doubles the time.
    """

    def __init__(self, nlp: Language, pipe: Any) -> None:
        self.nlp, self.pipe = nlp, pipe

    def __getattr__(self, name: str) -> Any:
        return getattr(self.nlp, name)

    def update(self, examples: list[Example], *, drop: float, losses: Any, **_: Any) -> None:
        self.pipe.update(examples, drop=drop, sgd=None, losses=losses)

    def evaluate(self, examples: list[Example]) -> dict[str, Any]:
        start = time.perf_counter()
        batches = batches_by_size(eg.predicted for eg in examples)
        words = sum(
            len(doc) for batch in batches for doc in self.pipe.pipe(batch, batch_size=len(batch))
        )
        return {"speed": words / (time.perf_counter() - start), **self.pipe.score(examples)}


def _batches(train: Examples, training: Mapping[str, Any]) -> Iterator[tuple[int, list[Example]]]:
    examples = list(train) if isinstance(train, Sequence) else train
    for epoch in range(training["max_epochs"]) if training["max_epochs"] > 0 else count():
        if isinstance(examples, list):
            random.shuffle(examples)
        # Several architectures raise on an empty text.
        batches = training["batcher"](eg for eg in examples if len(eg.predicted))
        yield from ((epoch, batch) for batch in batches)


def _evaluated_last(
    steps: Iterable[Any], nlp: Language, optimizer: Any, evaluate: Callable
) -> Iterator[dict[str, Any]]:
    """Each step's figures. The last step is always evaluated, or a short run would be wasted."""
    info = None
    for _, info, _ in steps:
        yield info
    if info is not None and info["score"] is None:
        with nlp.use_params(optimizer.averages):
            score, others = evaluate()
        yield info | {"score": score, "other_scores": others}


def _snapshot(model: Model) -> Callable[[], None]:
    """A function that puts the model's present weights back."""
    frozen = {n.id for top in model.walk() if top.attrs.get("frozen") for n in top.walk()}
    nodes = [node for node in model.walk() if node.id not in frozen]
    params = [(n, p, n.get_param(p).copy()) for n in nodes for p in n.param_names if n.has_param(p)]
    shims = [(shim, shim.to_bytes()) for node in nodes for shim in node.shims]

    def restore() -> None:
        for node, name, value in params:
            node.set_param(name, value)
        for shim, data in shims:
            shim.from_bytes(data)

    return restore
