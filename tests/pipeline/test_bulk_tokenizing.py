from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias.jobs.rewriter import plain_language
from spacy_debias.models.tokens import PAIR, Tokens
from spacy_debias.pipeline.bulk_tokenizing import BETWEEN, tokenize_in_bulk
from spacy_debias.pipeline.detaching import Splitter

PARTS = [
    " ",
    " ",
    " ",
    "\n",
    "\t",
    "\xa0",
    PAIR,
    BETWEEN,
    *"We don't cannot U.S. ( ) , 5km a-b é".split(),
]
TEXTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), min_size=1, max_size=6)


@pytest.mark.parametrize("lang", ["en", "de"])
def test_it_gives_the_tokens_of_the_pipeline(lang):
    nlp, _ = plain_language(lang)
    copy = deepcopy(Splitter(nlp.tokenizer, nlp.max_length, words_only=True))

    @given(TEXTS)
    def check(texts):
        bulk, docs = tokenize_in_bulk(copy.tokenizer, texts), Tokens.of(map(nlp.make_doc, texts))
        assert bulk.texts() == texts and bulk.lengths.tolist() == docs.lengths.tolist()
        assert np.array_equal(bulk.array, docs.array)

    check()
