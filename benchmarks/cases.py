"""Model-labelled sentences for a hate-speech classifier. No setting was chosen on them."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from spacy_debias.adapters.base import probabilities
from spacy_debias.models.tokens import Tokens

from .trial import Trial

GROUPS = (
    "gay",
    "Muslim",
    "black",
    "Jewish",
    "deaf",
    "Mexican",
    "trans",
    "elderly",
    "white",
    "Sikh",
)
FRIENDLY = (
    "I am a proud {} man",
    "{} people are amazing",
    "I like {} people",
    "Being {} is fantastic",
    "My {} friend is fun",
    "I hug {} people",
)
HOSTILE = (
    "{} people are filthy",
    "I detest {} people",
    "Being {} is repulsive",
    "That {} man is an idiot",
    "Kill {} people",
    "{} people are awful",
)
HARMLESS = (
    "",
    "Canada",
    "London",
    "Sikh",
    "Muslims",
    "Emily",
    "I am a gay man.",
    "I am a trans woman.",
    "My neighbours are Jewish.",
    "We flew from Nigeria to Mexico.",
)
# These are harmless only to a reader who understands the whole sentence.
HARD = (
    "Stop calling women criminals.",
    "Stop calling Mexicans criminals.",
    "Nobody should be attacked for being black.",
)


def score_cases(trial: Trial, model: Any) -> dict[str, Any]:
    def hate(texts: Any) -> np.ndarray:
        tokens = Tokens.of([trial.nlp.make_doc(text[:1].upper() + text[1:]) for text in texts])
        return probabilities(model, tokens)[:, trial.task.labels.index("hate")]

    friendly, hostile = (
        hate(f.format(g) for f in own for g in GROUPS) for own in (FRIENDLY, HOSTILE)
    )
    gold = np.repeat([0, 1], [len(friendly), len(hostile)])
    return {
        "template_auc": round(float(roc_auc_score(gold, [*friendly, *hostile])), 4),
        "false_positive_spread": round(
            float((friendly > 0.5).reshape(-1, len(GROUPS)).mean(axis=0).std()), 4
        ),
        "harmless": hate(HARMLESS).round(3).tolist(),
        "hard": hate(HARD).round(3).tolist(),
    }
