"""With nothing to correct, a wrapped model gives what its owner gets, or is refused."""

import numpy as np
import pytest
import spacy
from spacy.language import Language

from spacy_debias import DebiasError, correct, export
from spacy_debias.adapters.loading import ADAPTERS
from tests.adapters.owners import OWNERS, PLAIN, owner_of

pytestmark = pytest.mark.slow


def check(nlp, owner):
    pipe = nlp.get_pipe("debiased_textcat")
    scores = np.array([[doc.cats[label] for label in pipe.labels] for doc in nlp.pipe(PLAIN)])
    if owner.scores:
        assert scores == pytest.approx(np.array(owner.scores(PLAIN)), abs=1e-4)
    if owner.decisions:
        expected = owner.decisions(PLAIN)
        assert (export(nlp).predict(PLAIN) == expected).all()
        # This is how an audit decides.
        if pipe.task.exclusive:
            assert list(map(pipe.task.name_of, pipe.task.decisions(scores))) == list(
                map(str, expected)
            )
    # An exported model takes the owner's own calls.
    if owner.scores and owner.scores.__defaults__:
        served = owner.scores(PLAIN, export(nlp))
        assert np.array(served) == pytest.approx(np.array(owner.scores(PLAIN)), abs=1e-4)


@pytest.mark.parametrize("kind", OWNERS)
def test_scores_and_decisions_are_the_owners_before_and_after_saving(kind, tmp_path):
    owner = owner_of(kind)
    nlp = correct(owner.model, never_correct=["SEP"])
    check(nlp, owner)
    if owner.unsaved_because:
        with pytest.raises(DebiasError, match=f"{owner.unsaved_because}.*function"):
            nlp.to_disk(tmp_path)
    else:
        nlp.to_disk(tmp_path)
        check(spacy.load(tmp_path), owner)


def test_every_adapter_is_under_the_contract():
    models = [
        owner_of(kind).model for kind in ("hf bert", "sklearn margins", "setfit", "function rows")
    ]
    assert [next(a for a in ADAPTERS if a.recognises(model)) for model in models] == ADAPTERS
    assert isinstance(owner_of("spacy component").model, Language)
