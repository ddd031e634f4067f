"""Checks a guess at which of a model's scores is for which of the data's labels."""

from collections.abc import Sequence

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..adapters.base import Adapter, probabilities
from ..data.docs import make_docs
from ..data.labels import label_key
from ..data.records import Record
from ..data.splits import fit_to_task, settle_shares
from ..errors import DebiasError
from ..models.tokens import Tokens

# The one-sided 5% point of a normal distribution.
SIGNIFICANT = 1.645
# More texts would not make the check surer.
MAX_TEXTS = 2000


def is_matched_by_position(records: Sequence[Record], model: Adapter) -> bool:
    """Whether the data numbers its labels, and the model has names such as "spam" for them.

    Nothing is guessed for LABEL_0, or where the names show that the second is the positive one.
    """
    names = {label_key(label) for r in settle_shares(records, model.task) for label in r.cats}
    known = {label_key(label).removeprefix("label_") for label in model.labels}
    is_numbered = bool(names) and all(map(str.isdigit, names)) and not names & known
    return is_numbered and model.task.named_positive != model.labels[-1]


def labelled_docs(nlp: Language, model: Adapter, records: Sequence[Record]) -> list[Doc]:
    """The records as Docs with the pipeline's own labels."""
    docs = list(
        make_docs(nlp, map(model.as_input, fit_to_task(records, model.task, "the pipeline")))
    )
    if is_matched_by_position(records, model):
        check_label_order(model, docs)
    return docs


def check_label_order(model: Adapter, docs: Sequence[Doc]) -> None:
    """Raise unless the model's scores follow the Docs' gold `cats` in the order that was guessed.

    Another order that fits better is suggested and not used, since a model can be worse than chance
    on texts that oppose its shortcut.
    """
    # SciPy takes a second to import, and most models name their scores.
    from scipy.optimize import linear_sum_assignment
    from scipy.stats import rankdata

    docs, task = docs[:MAX_TEXTS], model.task
    ranks = _standardised(rankdata(probabilities(model, Tokens.of(docs)).round(6), axis=0))
    truths = _standardised(np.nan_to_num(task.truths(doc.cats for doc in docs)))
    # (scores, labels): the Mann-Whitney z of each score, between texts with and without each label.
    z = ranks.T @ truths / np.sqrt(max(len(docs), 1))
    best = linear_sum_assignment(z, maximize=True)[1]
    moved = np.flatnonzero(best != np.arange(len(best)))
    gain = (z[moved, best[moved]] - z[moved, moved]).sum()
    # With two exclusive labels, all four entries are one and the same test.
    gain_error, trace_error = (4, 2) if task.is_binary else np.sqrt([2 * len(moved), len(best)])
    if gain > SIGNIFICANT * gain_error:
        problem = f"the texts fit the order {[task.labels[i] for i in best]} better"
    elif np.trace(z) <= SIGNIFICANT * trace_error:
        problem = "the labelled texts do not show whether that is right"
    else:
        return
    raise DebiasError(
        f"The scores of {model.name} were taken to be for {list(task.labels)[:20]}, but {problem}. "
        "Name each score, in order, with `label_names`, or use the model's own label names in the "
        "data. A single probability is for the last name."
    )


def _standardised(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-12)
