"""Our methods, their rivals and the controls. Each takes a trial and gives a model to score."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from spacy.training import Example
from thinc.api import Model, Optimizer, fix_random_seed, set_dropout_rate

from spacy_debias.evaluation.calibration import calibrate, search_sigma
from spacy_debias.evaluation.quality import macro_f1
from spacy_debias.models.branch import run_branch
from spacy_debias.models.fusion import Effects, cross_entropy
from spacy_debias.models.tokens import Tokens
from spacy_debias.pipeline.classifier import Classifier
from spacy_debias.workflow.docs import as_examples, make_docs
from spacy_debias.workflow.loop import train_component
from spacy_debias.workflow.training import train_baseline, train_debiased

from .compare import STRENGTHS
from .corsair import corsair
from .proportions import SWEEP
from .trial import Logits, Trial, relabel

# JTT's first model trains for this many epochs, and its errors count this many times.
JTT_EPOCHS, JTT_WEIGHT = 1, 5


@lru_cache(maxsize=1)
def _trained(trial: Trial, method: str, *settings: tuple[str, Any]) -> Any:
    config = trial.config(method, {f"components.{key}": value for key, value in settings})
    trial.detect(config)
    return train_debiased(trial.nlp, config, trial.train, trial.dev, trial.seed)


def fused(method: str, settings: dict[str, Any], trial: Trial) -> Any:
    pipe = _trained(trial, method, *settings.items())
    if method == "paper":
        pipe.cfg["alpha"] = trial.config(method)["components"]["debiased_textcat"]["alpha"]
    calibrate(pipe, trial.dev)
    return pipe


def paper_without_stereotype_term(trial: Trial) -> Any:
    pipe = fused("paper", {}, trial)
    pipe.cfg["alpha"] = 0.0
    calibrate(pipe, trial.dev)
    return pipe


def minus_log_prior(trial: Trial, mentions: Callable[[Tokens], np.ndarray] | None = None) -> Logits:
    """The baseline with a tuned threshold and, given each text's `mentions`, less their levels."""
    prior = trial.task.prior_logits(trial.truths("train"))

    def effects(tokens: Tokens) -> Effects:
        return Effects(trial.baseline.logits(tokens), prior, mentions(tokens) if mentions else None)

    found = search_sigma(trial.task, effects(trial.tokens("dev")), trial.truths("dev"))
    return Logits(trial.task, lambda tokens: effects(tokens).corrected(found.sigma, found.levels))


class Weighted:
    """The baseline's model and schedule, with a weight per training example."""

    def __init__(self, trial: Trial, examples: Sequence[Example] | None = None) -> None:
        fix_random_seed(trial.seed)
        self.trial, self.task, self.examples = trial, trial.task, examples or trial.train
        self.model: Model = trial.blank().get_pipe("textcat").model
        self.model.initialize(X=trial.docs["train"][:10], Y=trial.truths("train")[:10])
        self.view: Callable[[Tokens], Tokens] = lambda tokens: tokens

    def logits(self, tokens: Tokens) -> np.ndarray:
        return run_branch(self.model, self.view(tokens), self.task)[0]

    def update(self, batch: list[Example], drop: float, sgd: Optimizer) -> None:
        set_dropout_rate(self.model, drop)
        tokens = Tokens.of([eg.predicted for eg in batch])
        logits, backprop = run_branch(self.model, tokens, self.task, is_train=True)
        _, gradient = cross_entropy(self.task, logits, self.task.truths(eg.y.cats for eg in batch))
        backprop(gradient * np.array([[self.weights[id(eg)]] for eg in batch]))
        self.model.finish_update(sgd)

    def train(self, weights: np.ndarray | None = None, **changes: Any) -> "Weighted":
        weights = np.ones(len(self.examples)) if weights is None else weights / weights.mean()
        self.weights = dict(zip(map(id, self.examples), weights))
        dev, truths = self.trial.tokens("dev"), self.trial.truths("dev")
        training = self.trial.nlp.config.interpolate()["training"] | changes
        train_component(
            self, self.examples, lambda: macro_f1(self.task, truths, self.logits(dev)), training, ""
        )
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
    chosen = trial.detector.lexicon.mark(tokens).categories > 0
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

    model = Weighted(trial, relabel(trial.docs["train"], view(trial.tokens("train"))))
    model.view = view
    return model.train()


def list_levels(trial: Trial) -> Logits:
    """The baseline, less levels for having a word of the very list that bias is scored on."""

    def in_group(tokens: Tokens) -> np.ndarray:
        return np.bincount(tokens.owners[trial.listed(tokens)], minlength=len(tokens)).clip(max=1)

    return minus_log_prior(trial, in_group)


def spacy_default(trial: Trial) -> Logits:
    nlp = trial.blank("ensemble")
    train, dev = (as_examples(make_docs(nlp, trial.records[split])) for split in ("train", "dev"))
    train_baseline(nlp, trial.task, train, dev, trial.seed)
    return Logits(trial.task, Classifier(nlp, "textcat").logits)


CONTENDERS: dict[str, Callable[[Trial], Any]] = {
    "baseline": lambda trial: trial.baseline,
    "prior": minus_log_prior,
    "corsair": corsair,
    "invariant": partial(fused, "invariant", {}),
    "paper": partial(fused, "paper", {}),
    "no_stereotype_term": paper_without_stereotype_term,
    "keyword": partial(fused, "paper", {"stereotype_detector.selection": "keyword"}),
    "imbword": partial(fused, "paper", {"stereotype_detector.selection": "imbword"}),
    "per_category": partial(fused, "invariant", {"debiased_textcat.placeholders": "category"}),
    **{
        name: partial(fused, "invariant", {"debiased_textcat.strength": strength})
        for name, strength in STRENGTHS.items()
    },
    "ips": ips_weight,
    "longer": longer,
    "balanced": balanced,
    "jtt": just_train_twice,
    "masking": masking,
    "list_levels": list_levels,
    "spacy_default": spacy_default,
    **{
        name: partial(fused, "paper", {"stereotype_detector.proportion": share})
        for name, share in SWEEP.items()
    },
}
