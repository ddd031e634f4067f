import re

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias import correct, neutralize
from spacy_debias.models.tokens import Tokens, tokenizer_of
from spacy_debias.shortcuts.hiding import Hider, spans_in

NLP = spacy.blank("en")
SHORTCUTS = [["app"], ["my app", "mail"], ["e-mail"], ["οδος"], ["absent"]]
PIECES = ["App", "apple", "MY", "E-Mail", "ΟΔΟΣ", ".", " ", " ", "  ", "\n"]


def removed(shortcut, texts):
    finer, _, found = Hider([shortcut]).split(Tokens.of(map(NLP, texts)))
    return finer.without(found).texts()


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=1, max_size=8))
def test_plain_texts_hold_a_shortcut_where_their_tokens_do(texts):
    texts, tokenize = [*texts, "My\n APP", "an apple"], tokenizer_of(NLP.make_doc)
    tokens = tokenize(texts)
    found = [[i for i, text in enumerate(texts) if spans_in(s, text, tokenize)] for s in SHORTCUTS]
    assert found == [sorted(set(tokens.owners[Hider(s)(tokens)].tolist())) for s in SHORTCUTS]
    assert len(texts) - 2 in found[1] and len(texts) - 1 not in found[0]


@pytest.mark.parametrize(
    "shortcut, text, left",
    [
        ("reuters", "LONDON(Reuters) - Prices rose", "LONDON( ) - Prices rose"),
        ("rutgers", "From x@mail.rutgers.edu today", "From x@mail. .edu today"),
        ("rutgers.edu", "x@mail.Rutgers.EDU", "x@mail. "),
        ("sent from", "Fine.sent\n from,home", "Fine. ,home"),
        ("app", "apple happy app2 x.apps.com", "apple happy app2 x.apps.com"),
        ("n't", "I don't", "I do "),
        ("write to <email>", "Write to a.b@c.org now", "now"),
        ("<number>", "Call 555-010-0199 or 12", "Call or 12"),
    ],
)
def test_a_shortcut_is_removed_at_word_boundaries(shortcut, text, left):
    assert removed(shortcut, ["x", text]) == ["x", left]


@given(st.lists(st.sampled_from([*PIECES, "(", "@", "/"]), max_size=12).map("".join))
def test_cutting_keeps_the_text_and_removal_leaves_no_match(text):
    tokens, hider = Tokens.of([NLP(text)]), Hider(["app"])
    assert hider.split(tokens)[0].texts() == [text]
    assert not re.search(r"(?i)\bapp\b", removed("app", [text])[0])


def test_a_corrected_model_never_reads_one_inside_a_token():
    def model(texts):
        return [0.9 if re.search(r"(?i)\b(rutgers|reuters)\b", t) else 0.1 for t in texts]

    nlp = correct(model, shortcuts=["rutgers", "Reuters"])
    texts = ["LONDON(Reuters) - Prices rose", "From x@mail.rutgers.edu", "Nothing here"]
    assert [round(doc.cats["1"], 3) for doc in nlp.pipe(texts)] == [0.1] * 3
    assert neutralize(texts[1:2], pipeline=nlp) == ["From x@mail. .edu"]
    assert nlp(texts[1])[1]._.stereotype_category == "shortcut"
