import numpy as np
import spacy

from spacy_debias.models.tokens import Tokens
from spacy_debias.shortcuts.association import LabelCounts
from spacy_debias.shortcuts.contexts import usual_contexts
from spacy_debias.shortcuts.terms import find_terms
from spacy_debias.shortcuts.thresholds import Thresholds
from spacy_debias.shortcuts.word_index import WordIndex
from spacy_debias.task import Task


def test_a_word_gets_the_stop_words_that_it_mostly_stands_in():
    texts = [
        "Wow, can't wait!",
        "Lovely, can't wait.",
        "Can't wait, thanks",
        "Long wait",
        "Soup tastes nice",
    ] * 2
    index = WordIndex.of(Tokens.of(list(spacy.blank("en").pipe(texts))))
    labels = LabelCounts(Task(("a", "b")), np.arange(10)[:, None] // 5)
    terms = find_terms(index, labels, Thresholds())
    found = usual_contexts(terms, np.array([terms.texts.index(word) for word in ("wait", "soup")]))
    assert list(found.values()) == ["can't wait"]
