"""The words with strong support. A correction keeps those, and can weaken all others."""

from collections.abc import Container, Mapping, Sequence
from itertools import compress

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..adapters.base import Adapter, all_logits
from ..mentions.word_classes import PAST, VERB, class_of
from ..models.tokens import Tokens
from .bag_of_words import ridge_weights
from .support import SupportModel, correlation, standardised
from .task_type import ResidualTask
from .thresholds import Thresholds

# New texts bring new words. Of those that the encoder knows, this many of the likeliest are scored.
GUESSED_WORDS, GUESSED_VERBS = 800, 500
# A verb with a lower z is not tried with an object.
PROMISING_Z = 0.6
# A model scores up to this many words, one at a time, or the second number if it is a transformer.
ASKED_WORDS, COSTLY_WORDS, MIN_ASKED = 4000, 1000, 200
# It has usually learned from far more texts than are given here, so its scores count double.
ASKED_WEIGHT = 2
# Its scores correlate with the texts' own weights by .7 or more if it is a bag of words that was
# fitted on them, and by under .5 otherwise.
SAME_WEIGHTS = 0.6


def supported_words(
    support: SupportModel,
    spellings: Sequence[str],
    frequent: Container[str],
    contexts: Mapping[str, str],
    thresholds: Thresholds,
) -> tuple[str, ...]:
    """`spellings` are those of the embedded vocabulary, as they stand in texts.

    The list is saved, so it must not show which rare words the texts have. A word that is not
    `frequent` is treated like one that no text has. A word counts if it has support alone, or in
    its usual phrase. A verb is also tried with an object, as in "returned it".
    """
    embeddings, encoder = support.embeddings, support.embeddings.encoder
    words = [*spellings, *embeddings.words[embeddings.size :]]
    is_public = np.array([i >= embeddings.size or word in frequent for i, word in enumerate(words)])
    z = np.where(is_public, abs(support.scores).max(axis=1), 0)
    verbs: list[str] = []
    if known := [i for i, word in enumerate(embeddings.words) if word in encoder.known]:
        # The encoder's input vectors cost nothing, and pick out the words that are worth encoding.
        unseen = sorted(encoder.known.keys() - set(compress(embeddings.words, is_public)))
        vectors = encoder.input_vectors([embeddings.words[i] for i in known])
        centre, scores = vectors.mean(axis=0), support.scores[known]
        rough = (encoder.input_vectors(unseen) - centre) @ ridge_weights(vectors, scores, 1)
        rough += scores.mean(axis=0)
        order = np.argsort(-abs(rough).max(axis=1))
        likely = [unseen[i] for i in order[:GUESSED_WORDS]]
        verbs = [unseen[i] for i in order.tolist() if class_of(unseen[i]) == PAST][:GUESSED_VERBS]
        words, z = words + likely, np.append(z, abs(support.predict(likely)).max(axis=1))
    supported = set(compress(words, z >= thresholds.unweakened_z))
    verbs += filter(_is_verb, compress(words, z >= PROMISING_Z))
    phrases = {f"{word} it": word for word in sorted({*verbs} - supported)}
    phrases |= {phrase: word for word, phrase in contexts.items() if word in frequent}
    in_context = abs(support.predict(list(phrases))).max(axis=1, initial=0)
    return tuple(
        sorted(supported.union(compress(phrases.values(), in_context >= thresholds.supported_z)))
    )


def _is_verb(word: str) -> bool:
    return class_of(word) in (VERB, PAST)


def refit_with_model(
    residual: ResidualTask, spellings: Sequence[str], model: Adapter, vocab: Vocab
) -> tuple[SupportModel, bool]:
    """Add the model's scores for single words to their polarities, and fit the support again.

    Also returns whether the model seems to have been fitted on these very texts.
    """
    count = int(min(model.calls_left - 1, COSTLY_WORDS if model.costly else ASKED_WORDS))
    if count < MIN_ASKED:
        return residual.support, False
    words, polarities = residual.support.words, residual.support.polarities.copy()
    asked = np.argsort(-residual.matrix.getnnz(axis=0), kind="stable")[:count]
    docs = [Doc(vocab, words=[spellings[i]], spaces=[False]) for i in words[asked]]
    logits = all_logits(model, Tokens.of(docs))
    scores = standardised(logits - np.median(logits, axis=0))
    polarities[asked] += ASKED_WEIGHT * scores
    saw_texts = bool(correlation(scores, residual.weights[asked]).mean() >= SAME_WEIGHTS)
    return SupportModel.fit(residual.support.embeddings, words, standardised(polarities)), saw_texts
