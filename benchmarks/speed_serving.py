"""How fast saved pipelines start, and how fast they score texts that they have never seen."""

from collections import deque
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language

import spacy_debias
from spacy_debias.attribution.explainer import Explainer
from spacy_debias.attribution.shapley_exact import all_coalitions, shapley_matrix
from spacy_debias.data.outputs import replacing
from spacy_debias.jobs.training.steps import train_debiased
from spacy_debias.models.tokens import Tokens

from .peers import SENTIMENT
from .processes import run_python
from .timing import briefly_trained, seconds, shap_peer, shap_seconds, trial_of
from .trial import TRAINED

ROUNDS = 3
# A short text has at most this many words.
SHORT = 20


@cache
def saved_pipeline(source: Path | None) -> Path:
    if not (folder := TRAINED / "brief-parties-debiased").exists():
        trial = trial_of("parties", source)
        config = trial.config("invariant", {"training.max_epochs": 1})
        trial.detect(config)
        train_debiased(trial.nlp, config, trial.train[:500], trial.dev[:50], 0)
        with replacing(folder) as scratch:
            trial.nlp.to_disk(scratch)
    return folder


def _fresh(folder: Path, enable: str) -> Language:
    """One text loads the code. No cache holds any other word."""
    nlp = spacy.load(folder, enable=[enable])
    nlp("Emily is here")
    return nlp


def _time(nlp: Language, texts: list[str]) -> float:
    return seconds(lambda: deque(nlp.pipe(texts), 0))


def _texts(source: Path | None) -> list[str]:
    return [record.text for record in trial_of("parties", source).records["train"]]


def detector(source: Path | None) -> dict[str, Any]:
    folder, texts = saved_pipeline(source), _texts(source)[:300]
    taken = min(_time(_fresh(folder, "stereotype_detector"), texts) for _ in range(ROUNDS))
    nlp = spacy.load(folder)
    docs, explainer, peer = (
        list(map(nlp.make_doc, texts)),
        nlp.get_pipe("stereotype_detector").explainer,
        shap_peer(nlp),
    )
    errors = []
    for doc in [doc for doc in docs if 8 <= len(doc) <= 12 and not any(t.is_space for t in doc)][
        :15
    ]:
        tokens = Tokens.of([doc])
        exact = shapley_matrix(len(doc)) @ Explainer(explainer.classifier).outputs_for(
            tokens, [(0, all_coalitions(len(doc)))]
        )
        errors.append(
            [
                np.linalg.norm(own - exact) / np.linalg.norm(exact)
                for own in (explainer(tokens)[0].values, peer(doc))
            ]
        )
    ours, theirs = np.mean(errors, axis=0)
    return {
        "ratio": shap_seconds(nlp, docs, 30) / taken,
        "quality": f"error {ours:.3f}, against {theirs:.3f} for shap",
    }


def _in_batches(nlp: Language, texts: list[str]) -> dict[str, float]:
    first, _, later = (_time(nlp, texts[a:b]) for a, b in ((0, 2000), (2000, 6000), (6000, 8000)))
    return {"first": first, "later": later}


def _one_by_one(nlp: Language, texts: list[str]) -> dict[str, float]:
    return {name: seconds(lambda: deque(map(nlp, texts[:2000]), 0)) for name in ("new", "known")}


@cache
def _serving_seconds(source: Path | None) -> dict[str, np.ndarray]:
    """For 2,000 texts in each way of serving: our time, and that of spaCy's default model."""
    texts, trial = _texts(source), trial_of("parties", source)
    briefly_trained(trial, "ensemble")
    pipelines = (
        (saved_pipeline(source), "debiased_textcat"),
        (TRAINED / "brief-parties-ensemble", "textcat"),
    )
    rounds = [
        [_in_batches(_fresh(*own), texts) | _one_by_one(_fresh(*own), texts) for own in pipelines]
        for _ in range(ROUNDS)
    ]
    return {
        way: np.min([[own[way] for own in pair] for pair in rounds], axis=0) for way in rounds[0][0]
    }


def serving(way: str, source: Path | None) -> dict[str, Any]:
    ours, theirs = _serving_seconds(source)[way]
    return {"ratio": theirs / ours, "quality": f"{2000 / ours:,.0f} texts a second"}


def scikit(source: Path | None) -> dict[str, Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    records = trial_of("parties", source).records
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    model.fit(*zip(*((own.text, own.positives[0]) for own in records["dev"])))
    texts = [own.text for own in records["train"] if len(own.text.split()) <= SHORT]
    rounds = []
    for _ in range(ROUNDS):
        exported = spacy_debias.export(spacy_debias.correct(model))
        exported.predict(["Emily is here"])
        models = model, exported, exported
        rounds.append([seconds(lambda own=own: own.predict_proba(texts)) for own in models])
    plain, new, known = len(texts) / np.min(rounds, axis=0)
    return {
        "ratio": new / plain,
        "quality": f"{new:,.0f} texts a second, and {known:,.0f} once their words are known",
    }


def punctuation(source: Path | None) -> dict[str, Any]:
    nlp = _fresh(saved_pipeline(source), "debiased_textcat")
    half, whole = (seconds(lambda n=n: nlp("!" * n)) for n in (5000, 10_000))
    return {"seconds": whole, "quality": f"5,000 take {half:.2f} s"}


@cache
def _sentiment_peer(source: Path | None) -> tuple[Any, list[str], float]:
    import transformers

    model, texts = (
        transformers.pipeline("text-classification", SENTIMENT, device="cpu"),
        _texts(source)[:200],
    )
    model(texts[:2])
    return (
        model,
        texts,
        min(seconds(lambda size=size: model(texts, batch_size=size)) for size in (1, 4, 16)),
    )


def hugging_face(int8: bool, source: Path | None) -> dict[str, Any]:
    model, texts, peer = _sentiment_peer(source)
    nlp, docs = spacy_debias.correct(model, int8=int8), []
    taken = seconds(lambda: docs.extend(nlp.pipe(texts)))
    plain = [doc for doc in docs if not doc.spans["mentions"]]
    expected = model([doc.text for doc in plain])
    errors = [abs(doc.cats[one["label"]] - one["score"]) for doc, one in zip(plain, expected)]
    return {
        "ratio": peer / taken,
        "quality": f"scores with no mention differ by {np.mean(errors):.4f} on average",
    }


def _process_seconds(*arguments: str) -> float:
    return min(run_python(*arguments).seconds for _ in range(ROUNDS))


def help_page(source: Path | None) -> dict[str, Any]:
    return {
        "seconds": _process_seconds("-m", "spacy_debias", "--help"),
        "quality": "spaCy is not imported",
    }


def first_score(source: Path | None) -> dict[str, Any]:
    blank = _process_seconds("-c", "import spacy; spacy.blank('en')")
    script = f"import spacy; spacy.load({str(saved_pipeline(source))!r})('Emily is here').cats"
    return {
        "seconds": _process_seconds("-c", script),
        "quality": f"of which {blank:.1f} s is `spacy.blank`",
    }
