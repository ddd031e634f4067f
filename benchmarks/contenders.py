"""Our methods, their rivals and the controls. Each takes a trial and gives a model to score."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from spacy.pipeline import TextCategorizer
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_debias.adapters.spacy_pipeline import classifier_of
from spacy_debias.correction.fusion import Effects
from spacy_debias.correction.search import search_sigma
from spacy_debias.data.docs import as_examples, make_docs
from spacy_debias.jobs.training.folds import calibrate_trained
from spacy_debias.jobs.training.loop import start_training, train_component
from spacy_debias.jobs.training.steps import train_baseline, train_debiased
from spacy_debias.models.branch import run_branch
from spacy_debias.models.tokens import Tokens
from spacy_debias.pipeline.tuning import calibrate

from .corsair import corsair
from .trial import Logits, Trial, relabel

# JTT's first model trains for this many epochs, and its errors count this many times.
JTT_EPOCHS, JTT_WEIGHT = 1, 5
# The paper's Figure 3: methods and their proportions of stereotype words. Plain `paper` is 5%.
SWEEP = {f"paper@{step / 20:g}": step / 20 for step in range(2, 21)}


@lru_cache(maxsize=1)
def _trained(trial: Trial, method: str, *settings: tuple[str, Any]) -> Any:
    config = trial.config(method, dict(settings))
    trial.detect(config)
    return train_debiased(trial.nlp, config, trial.train, trial.dev, trial.seed)


def fused(method: str, settings: dict[str, Any], trial: Trial) -> Any:
    pipe = _trained(trial, method, *settings.items())
    if method == "paper":
        pipe.alpha = trial.config(method)["components"]["debiased_textcat"]["alpha"]
        calibrate(pipe, trial.dev)
    else:
        config = trial.config(method, settings)
        calibrate_trained(trial.nlp, config, trial.train, trial.dev, trial.seed)
    return pipe


def paper_without_stereotype_term(trial: Trial) -> Any:
    pipe = fused("paper", {}, trial)
    pipe.alpha = 0.0
    calibrate(pipe, trial.dev)
    return pipe


def minus_log_prior(trial: Trial) -> Logits:
    """The baseline with a tuned threshold."""
    prior = trial.task.prior_logits(trial.truths("train"))
    dev = Effects(trial.baseline.logits(trial.tokens("dev")), prior)
    sigma = search_sigma(trial.task, dev, trial.truths("dev")).sigma
    return Logits(trial.task, lambda tokens: trial.baseline.logits(tokens) - sigma * prior)


class WeightedTextcat(TextCategorizer):
    """A textcat whose loss has a weight for each example."""

    weights: dict[int, float]

    def get_loss(self, examples: Sequence[Example], scores: Any) -> tuple[float, Any]:
        loss, gradient = super().get_loss(examples, scores)
        return loss, gradient * np.array([[self.weights[id(eg)]] for eg in examples], "f")


class Weighted:
    """The baseline's model and schedule, with a weight per training example."""

    def __init__(self, trial: Trial, view: Callable[[Tokens], Tokens] | None = None) -> None:
        self.trial, self.task, self.nlp = trial, trial.task, trial.blank()
        self.view = view or (lambda tokens: tokens)
        self.examples, self.dev = (
            relabel(trial.docs[s], self.view(trial.tokens(s))) for s in ("train", "dev")
        )
        fix_random_seed(trial.seed)
        self.pipe = self.nlp.get_pipe("textcat")
        self.pipe.__class__ = WeightedTextcat
        self.pipe.initialize(lambda: self.examples[:10], nlp=self.nlp, labels=self.task.labels)
        self.model = self.pipe.model

    def logits(self, tokens: Tokens) -> np.ndarray:
        return run_branch(self.model, self.view(tokens), self.task)[0]

    def train(self, weights: np.ndarray | None = None, **changes: Any) -> "Weighted":
        weights = np.ones(len(self.examples)) if weights is None else weights / weights.mean()
        self.pipe.weights = dict(zip(map(id, self.examples), weights))
        training = start_training(
            self.nlp.config.interpolate()["training"] | changes, self.trial.seed
        )
        train_component(self.nlp, "textcat", self.examples, self.dev, training, "")
        return self


def longer(trial: Trial) -> Weighted:
    model = Weighted(trial)
    model.model.from_bytes(trial.baseline.model.to_bytes())
    return model.train()


def balanced(trial: Trial) -> Weighted:
    truths = trial.truths("train")
    return Weighted(trial).train(truths @ (1 / truths.mean(axis=0)))


def ips_weight(trial: Trial) -> Weighted:
    """Zhang et al. (ACL 2020). z is the length, and the count of each word in any category."""
    from scipy.sparse import csr_matrix, hstack
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    tokens, truths = trial.tokens("train"), trial.truths("train")
    chosen = trial.detector.marker.mark(tokens).categories > 0
    lower = [tokens.vocab[orth].lower for orth in tokens.orths[chosen].tolist()]
    words, columns = np.unique(np.array(lower, "uint64"), return_inverse=True)
    counts = csr_matrix(
        (np.ones(len(columns)), (tokens.owners[chosen], columns)), (len(tokens), len(words))
    )
    z = hstack([counts.log1p(), np.log1p(tokens.lengths)[:, None]]).tocsr()
    folds = StratifiedKFold(5, shuffle=True, random_state=trial.seed)
    given_z = cross_val_predict(
        LogisticRegression(max_iter=500), z, truths.argmax(axis=1), cv=folds, method="predict_proba"
    )
    return Weighted(trial).train(
        truths @ truths.mean(axis=0) / np.maximum((given_z * truths).sum(axis=1), 0.01)
    )


def just_train_twice(trial: Trial) -> Weighted:
    """Liu et al. (ICML 2021), with fixed settings, since tuning them needs group labels."""
    first = Weighted(trial).train(max_epochs=JTT_EPOCHS)
    wrong = first.logits(trial.tokens("train")).argmax(axis=1) != trial.truths("train").argmax(
        axis=1
    )
    return Weighted(trial).train(np.where(wrong, JTT_WEIGHT, 1.0))


def masking(trial: Trial) -> Weighted:
    """Masks the very list that bias is scored on."""

    def view(tokens: Tokens) -> Tokens:
        return tokens.replace(trial.listed(tokens), trial.baseline.mask)

    return Weighted(trial, view).train()


def spacy_default(trial: Trial) -> Logits:
    nlp = trial.blank("ensemble")
    train, dev = (as_examples(make_docs(nlp, trial.records[split])) for split in ("train", "dev"))
    train_baseline(nlp, trial.task, train, dev, trial.seed)
    return Logits(trial.task, classifier_of(nlp, "textcat").logits)


CONTENDERS: dict[str, Callable[[Trial], Any]] = {
    "baseline": lambda trial: trial.baseline,
    "prior": minus_log_prior,
    "corsair": corsair,
    "invariant": partial(fused, "invariant", {}),
    "paper": partial(fused, "paper", {}),
    "no_stereotype_term": paper_without_stereotype_term,
    "keyword": partial(fused, "paper", {"components.stereotype_detector.selection": "keyword"}),
    "imbword": partial(fused, "paper", {"components.stereotype_detector.selection": "imbword"}),
    "ips": ips_weight,
    "longer": longer,
    "balanced": balanced,
    "jtt": just_train_twice,
    "masking": masking,
    "spacy_default": spacy_default,
    **{
        name: partial(fused, "paper", {"components.stereotype_detector.proportion": share})
        for name, share in SWEEP.items()
    },
}
