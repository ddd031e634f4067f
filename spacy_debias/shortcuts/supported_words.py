"""The words whose meaning bears strongly on a label. All other words can then be weakened."""

from collections.abc import Container, Sequence
from itertools import compress

import numpy as np
from sklearn.linear_model import Ridge
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..adapters.base import Adapter, all_logits
from ..models.tokens import Tokens
from .support import Meaning, correlation, pushes_of, standardised
from .task_type import Remainder

# A word is evidence from this score, in standard deviations: about one word in fifteen.
EVIDENCE = 1.8
# New texts bring new words. Of those that the encoder knows, this many of the likeliest are scored.
GUESSED_WORDS = 800
# A model is asked about up to this many words, one at a time. The second figure is for a
# transformer.
ASKED_WORDS, COSTLY_WORDS, MIN_ASKED = 4000, 1000, 200
# It has usually learned from far more texts than the judge is given, so its answers count double.
ASKED_WEIGHT = 2
# Its answers correlate with the texts' own weights by .7 or more if it is a bag of words that was
# fitted on them, and by under .5 otherwise.
SAME_WEIGHTS = 0.6


def supported_words(
    meaning: Meaning, spellings: Sequence[str], frequent: Container[str]
) -> tuple[str, ...]:
    """`spellings` are those of the space's own words, as they are in texts.

    The list is saved, so it must not show which rare words the texts have. A word that is not
    `frequent` is treated like one that no text has.
    """
    space, strong = meaning.space, abs(meaning.scores).max(axis=1) >= EVIDENCE
    encoder, words = space.encoder, [*spellings, *space.words[space.size :]]
    is_public = np.array([i >= space.size or word in frequent for i, word in enumerate(words)])
    strong &= is_public
    known = [i for i, word in enumerate(space.words) if word in encoder.known]
    unseen = sorted(encoder.known.keys() - set(compress(space.words, is_public)))
    if known:
        rough = Ridge().fit(
            encoder.input_vectors([space.words[i] for i in known]), meaning.scores[known]
        )
        guessed = abs(rough.predict(encoder.input_vectors(unseen))).reshape(len(unseen), -1)
        likely = [unseen[i] for i in np.argsort(-guessed.max(axis=1))[:GUESSED_WORDS]]
        words, strong = (
            words + likely,
            np.append(strong, abs(meaning.of(likely)).max(axis=1) >= EVIDENCE),
        )
    return tuple(sorted({word for word, own in zip(words, strong) if own}))


def sharpened(
    left: Remainder, spellings: Sequence[str], model: Adapter, vocab: Vocab
) -> tuple[Meaning, bool]:
    """The meaning with the model's own pushes added, and whether it was fitted on these texts."""
    count = int(min(model.calls_left - 1, COSTLY_WORDS if model.costly else ASKED_WORDS))
    if count < MIN_ASKED:
        return left.meaning, False
    asked = np.argsort(-left.doc_term_matrix.getnnz(axis=0), kind="stable")[:count]
    docs = [Doc(vocab, words=[spellings[i]], spaces=[False]) for i in left.words[asked]]
    logits = all_logits(model, Tokens.of(docs))
    answers = standardised(logits - np.median(logits, axis=0))
    pushes = pushes_of(left.doc_term_matrix, left.targets, left.weights)
    pushes[asked] += ASKED_WEIGHT * answers
    same = correlation(answers, left.weights[asked]).mean() >= SAME_WEIGHTS
    return left.meaning.space.fit(standardised(pushes), left.words), bool(same)
