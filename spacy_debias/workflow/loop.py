"""Trains one component by a config's [training] block, and keeps its best weights in memory.

`spacy train` reads the same configs. This loop leaves out what makes that one slow here: running
the detector over the dev set, and saving the whole pipeline, at every evaluation.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

from spacy import registry
from spacy.training import Example
from thinc.api import Model

from ..progress import logger, progress

MIN_PATIENCE_EPOCHS = 3


def train_component(
    pipe: Any,
    examples: Sequence[Example],
    evaluate: Callable[[], float],
    training: Mapping[str, Any],
    title: str,
) -> float:
    """Evaluate after each epoch, and stop after `patience` steps without a better dev score."""
    parts = registry.resolve({key: training[key] for key in ("optimizer", "batcher")})
    optimizer, examples = parts["optimizer"], list(examples)
    epochs = training["max_epochs"]
    best, best_step, step, restore = -1.0, 0, 0, _snapshot(pipe.model)
    for epoch in range(1, epochs + 1) if epochs > 0 else count(1):
        random.shuffle(examples)
        batches = list(parts["batcher"](examples))
        for batch in progress(batches, f"{title}, epoch {epoch}", None, "batch"):
            if filled := [eg for eg in batch if len(eg.predicted)]:
                pipe.update(filled, drop=training["dropout"], sgd=optimizer)
                optimizer.step_schedules()
        step += len(batches)
        with pipe.model.use_params(optimizer.averages or {}):
            score = evaluate()
            # Of equal scores the later is kept: on a small dev set, early ties are undertrained.
            if score >= best:
                restore = _snapshot(pipe.model)
            if score > best:
                best, best_step = score, step
        logger.info("%s, epoch %d: dev macro-F1 %.1f", title, epoch, 100 * score)
        stalled = step - best_step >= max(training["patience"], MIN_PATIENCE_EPOCHS * len(batches))
        if (training["patience"] and stalled) or 0 < training["max_steps"] <= step:
            break
    restore()
    return best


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
