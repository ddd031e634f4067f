"""Back-door adjustment for the source of a text (Landeiro and Culotta, 2016).

In training, the stereotype branch adds what a text's source says about its label, so the text
branch gains nothing from words that only show the source. Prediction drops that term.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..data.docs import SOURCE_KEY
from ..shortcuts.association import LabelCounts
from ..shortcuts.sources import MIN_TEXTS, labels_by_source
from ..task import Task

# A source's rates are smoothed with this many texts at the class prior.
SMOOTHING = 5
# The limits of the search for the weight of the source's term.
MAX_TRAININGS, MAX_STEP = 3, 0.75


def source_logits(task: Task, docs: Sequence[Doc], truths: np.ndarray) -> dict[str, np.ndarray]:
    """What each source adds to the logits of the class prior.

    A label that a source lacks gets nothing. It would otherwise be explained by the source alone,
    and the text branch would learn nothing about it.
    """
    if not any(SOURCE_KEY in doc.user_data for doc in docs):
        return {}
    labels, found = LabelCounts(task, task.answers(truths)), {}
    prior = (labels.totals + 1) / (labels.totals + 1).sum(axis=1, keepdims=True)
    sources = [doc.user_data.get(SOURCE_KEY, "") for doc in docs]
    for source, counts in labels_by_source(sources, labels).items():
        present, ratios = counts >= MIN_TEXTS, np.log(counts / prior + SMOOTHING)
        mean = (ratios * present).sum(axis=1) / np.maximum(present.sum(axis=1), 1)
        ratios = (ratios - mean[:, None]) * present
        found[source] = ratios[0] if task.exclusive else ratios[:, 1] - ratios[:, 0]
    return found


def balanced_by_source(examples: Sequence[Example]) -> Sequence[Example]:
    """As many, drawn so that a source says nothing about the label. Some are drawn several times.

    Settings that were chosen on skewed dev texts would bring the source back.
    """
    sources = [eg.reference.user_data.get(SOURCE_KEY) for eg in examples]
    if not any(sources):
        return examples
    labels = [frozenset(k for k, v in eg.reference.cats.items() if v) for eg in examples]
    of_source, of_label, of_both = Counter(sources), Counter(labels), Counter(zip(sources, labels))
    weights = np.array(
        [
            of_source[s] * of_label[y] / max(of_both[s, y], MIN_TEXTS)
            for s, y in zip(sources, labels)
        ]
    )
    steps = (np.arange(len(examples)) + 0.5) * weights.sum() / len(examples)
    return [examples[i] for i in weights.cumsum().searchsorted(steps)]


def source_terms(
    by_source: Mapping[str, np.ndarray], docs: Sequence[Doc], task: Task
) -> np.ndarray:
    """(texts, labels): what each text's source says about its label."""
    none = np.zeros(len(task.labels))
    return np.array([by_source.get(doc.user_data.get(SOURCE_KEY, ""), none) for doc in docs], "f")


def source_effect(logits: np.ndarray, terms: np.ndarray, truths: np.ndarray) -> float:
    """The t-value with which logits follow the `source_terms` among texts with equal labels."""
    gold = np.column_stack([np.nan_to_num(truths, nan=0.5), np.ones(len(truths))])
    x, y = (a - gold @ np.linalg.lstsq(gold, a, rcond=None)[0] for a in (terms, logits))
    if not (spread := np.linalg.norm(x) * np.linalg.norm(y)) > 1e-6:
        return 0.0
    correlation = np.clip(np.sum(x * y) / spread, -0.99, 0.99)
    return float(correlation * np.sqrt(len(truths) / (1 - correlation**2)))


def next_weight(effects: Mapping[float, float]) -> float | None:
    """The weight of the source's term to train with next, given the effect at those tried.

    At 1 the term is right for a calibrated model. One that learns its training texts by heart still
    follows the source then, so the secant method looks for the weight at which dev shows no effect.
    """
    (before, was), (weight, effect) = list(effects.items())[-2:]
    if abs(effect) < 1 or len(effects) > MAX_TRAININGS or effect == was:
        return None
    step = effect * (weight - before) / (was - effect)
    # More weight leaves less of an effect, whatever the noise in two trainings suggests.
    return max(weight + float(np.sign(effect)) * min(abs(step), MAX_STEP), 0.0)
