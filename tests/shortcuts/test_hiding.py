import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias.models.tokens import Tokens
from spacy_debias.shortcuts.hiding import Hider, holders_of_each

NLP = spacy.blank("en")
SHORTCUTS = [["app"], ["my app", "mail"], ["e-mail"], ["οδος"], ["absent"]]
PIECES = ["App", "apple", "MY", "E-Mail", "ΟΔΟΣ", ".", " ", " ", "  ", "\n"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=1, max_size=8))
def test_skipping_texts_by_their_letters_loses_no_holder(texts):
    tokens = Tokens.of(list(NLP.pipe([*texts, "My\n APP", "an apple"])))
    found = [own.tolist() for own in holders_of_each(SHORTCUTS, tokens)]
    assert found == [Hider(spellings).holders(tokens).tolist() for spellings in SHORTCUTS]
    assert len(texts) in found[1] and len(texts) + 1 not in found[0]
