import pytest
import spacy

from spacy_debias.attribution.weakening import Weakener
from spacy_debias.models.tokens import Tokens

NLP = spacy.blank("en")


def kept(texts, negated_too):
    tokens = Tokens.of(list(NLP.pipe(texts)))
    weakened = Weakener(["good", "bad"], [])(tokens, negated_too)
    return [text.strip() for text in tokens.without(weakened).texts()]


@pytest.mark.parametrize(
    "text, in_order, as_a_bag",
    [
        ("The soup was not very good", "not good", "not"),
        ("It isn't good but bad", "isn't good bad", "isn't bad"),
        ("Not cheap , good soup", "Not good", "Not good"),
        ("No one of my five friends is bad", "bad", "bad"),
    ],
)
def test_negated_evidence_counts_only_for_a_model_that_reads_word_order(text, in_order, as_a_bag):
    assert (kept([text], False), kept([text], True)) == ([in_order], [as_a_bag])


def test_a_negation_does_not_reach_into_the_next_text():
    assert kept(["bad or not", "good soup"], True) == ["bad", "good"]
