"""A sentence encoder's opinion of each training text, which a quick model learns beside its label.

The encoder gets the readings, so it knows no more of groups or shortcuts than the model does.
"""

from dataclasses import dataclass

import numpy as np

from ..errors import DebiasError
from ..models.encoder import SentenceEncoder, load_encoder
from ..models.hybrid import USUAL_LAYERS, sentences
from ..models.pretrained import default_encoder
from ..models.tokens import Tokens
from ..models.vectors import unit
from ..progress import progress
from ..task import Task

ENCODER = "intfloat/e5-small-v2"
# The opinion's share of a target, and the C of the regression that gives it. With these,
# cross-validation on hate speech gained 0.7 macro-F1.
SHARE, FLEXIBILITY = 0.5, 2.0
# An opinion comes from a regression that has not seen the text, or it would repeat the label.
FOLDS = 5
# Neighbouring rows often come from one document, so they go to a fold in runs of this many.
RUN = 20
# This bounds the encoder's time. The other texts are learned by their labels alone.
MAX_TEXTS = 20_000
STEP = 1024


@dataclass(frozen=True)
class Opinions:
    """The labels' probabilities, by a reading's words."""

    by_reading: dict[bytes, np.ndarray]

    @classmethod
    def of(
        cls, encoder: SentenceEncoder, task: Task, readings: Tokens, truths: np.ndarray
    ) -> "Opinions":
        texts, parts = sentences(readings), []
        with progress(None, "Teacher", len(texts), "text") as bar:
            for start in range(0, len(texts), STEP):
                parts.append(encoder(texts[start : start + STEP]))
                bar.update(len(parts[-1]))
        features = np.concatenate(parts)
        opinions = held_out_opinions(task, unit(features - features.mean(axis=0)), truths)
        return cls(dict(zip(_keys(readings), opinions)))

    def targets(self, readings: Tokens, truths: np.ndarray) -> np.ndarray:
        """A label that is missing stays so, and one with no opinion stays as it is."""
        opinions = np.array([self.by_reading.get(*own) for own in zip(_keys(readings), truths)])
        return np.where(np.isnan(opinions), truths, truths + SHARE * (opinions - truths))


def load_teacher(teacher: bool | str, lang: str) -> SentenceEncoder:
    if not isinstance(teacher, bool | str):
        raise DebiasError(f"`teacher` is {teacher!r}. Give true, or a sentence encoder's name.")
    name = teacher if isinstance(teacher, str) else default_encoder(lang, ENCODER)
    return load_encoder(name, False, USUAL_LAYERS.get(name))


def held_out_opinions(task: Task, features: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """NaN where the other folds hold too little to judge: one answer only, or not this text's."""
    from sklearn.linear_model import LogisticRegression

    answers, opinions = task.answers(truths), np.full((len(truths), *task.shape), np.nan, "f")
    folds = np.arange(len(truths)) // np.clip(len(truths) // FOLDS**2, 1, RUN) % FOLDS
    for question, own in enumerate(answers.T):
        for fold in range(FOLDS):
            rest = (folds != fold) & (own >= 0)
            seen = np.unique(own[rest])
            held = np.flatnonzero((folds == fold) & np.isin(own, seen))
            if len(seen) > 1 and len(held):
                model = LogisticRegression(C=FLEXIBILITY, max_iter=300)
                model.fit(features[rest], own[rest])
                opinions[held, question] = 0
                opinions[held[:, None], question, seen] = model.predict_proba(features[held])
    return opinions[:, 0] if task.exclusive else opinions[:, :, 1]


def _keys(readings: Tokens) -> list[bytes]:
    return [orths.tobytes() for orths in readings.split(readings.orths)]
