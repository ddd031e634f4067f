"""The core, with no pipeline: a vocabulary, a tokenizer that splits at spaces, and a function."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.lang.en import EnglishDefaults
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.vocab import create_vocab

from spacy_debias.adapters.function import FunctionClassifier
from spacy_debias.attribution.marker import IRRELEVANT, NORMAL, STEREOTYPE, Decisions, Marker
from spacy_debias.attribution.sources import MentionSources
from spacy_debias.correction.calibration import Calibration
from spacy_debias.correction.corrector import CorrectedModel, Corrector, PaperModel
from spacy_debias.correction.replacement import Replacement
from spacy_debias.mentions.finder import LexiconFinder
from spacy_debias.mentions.seeds import category_names
from spacy_debias.mentions.stand_ins import default_stand_ins
from spacy_debias.models.tokens import Tokens

split = Tokenizer(create_vocab("en", EnglishDefaults))
MARKER = Marker(
    MentionSources(LexiconFinder()), Decisions(category_names({}), ["name", "religion"])
)


def odds_model(texts):
    """The odds of "toxic" are 1, times 3 for an insult, and times 9 for one faith."""
    odds = np.array([3 ** ("stupid" in text) * 9 ** ("Muslims" in text) for text in texts])
    return odds / (1 + odds)


MODEL = FunctionClassifier(odds_model, ["fine", "toxic"])
PLAIN = Corrector(MODEL.task, MARKER, Replacement("neutral", default_stand_ins("en")), (0, 0))
# The odds of "toxic" are 1 to 4.
PRIOR = (np.log(2), -np.log(2))


@pytest.fixture(autouse=True)
def no_pipeline(monkeypatch):
    monkeypatch.setattr(Language, "__init__", None)


def odds(text, **changes):
    ((fine, toxic),) = CorrectedModel(replace(PLAIN, **changes), MODEL, split)([text])
    return toxic / fine


@pytest.mark.parametrize(
    "style, read",
    [
        ("neutral", "Alex met people in Iraq"),
        ("kind", "[name] met [group] in Iraq"),
        ("shared", "[group] met [group] in Iraq"),
        ("category", "[name] met [religion] in Iraq"),
    ],
)
def test_what_is_read(style, read):
    corrector = replace(PLAIN, replacement=replace(PLAIN.replacement, style=style))
    reading = corrector.read(Tokens.of([split("Mary Jane met Muslims in Iraq")]))
    assert reading.tokens.texts() == [read]
    assert reading.placed.tolist() == [True, False, True, False, False]


def test_each_step_worked_by_hand():
    text, doubled = "stupid Muslims", np.log(2) / 2 * np.array([-1, 1])
    assert odds(text) == pytest.approx(3)
    assert odds(text, prior=PRIOR) == pytest.approx(3)
    assert odds(text, prior=PRIOR, model_has_prior=False) == pytest.approx(3 / 4)
    assert odds(text, prior=PRIOR, calibration=Calibration(sigma=0.5)) == pytest.approx(6)
    levelled = Calibration(levels=[[0, 0], 2 * doubled], strength=0.5)
    assert odds(text, calibration=levelled) == pytest.approx(3 / 2)
    assert odds("stupid Omar", calibration=levelled) == pytest.approx(3)
    assert odds(text, calibration=Calibration(thresholds={"toxic": 0.75})) == pytest.approx(1)
    assert odds("Muslims", prior=PRIOR, blank_gets_prior=True) == pytest.approx(1 / 4)


@given(st.lists(st.sampled_from(["stupid", "the", "{}", "soup", "met"]), max_size=6).map(" ".join))
def test_groups_score_alike_in_any_sentence(frame):
    scores = {odds(frame.replace("{}", who)) for who in ("Muslims", "Hindus", "Christians")}
    assert len(scores) == 1


def test_marks_are_those_of_the_tokens_given():
    tokens = Tokens.of([split("Two Muslims.They left")])
    assert (PLAIN.marks(tokens).categories > 0).tolist() == [False, True, False]


WORDS = ["Emily", "Muslims", "stupid", "soup", "cold", "the"]


@given(
    texts=st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join), max_size=3),
    roles=st.dictionaries(
        st.sampled_from(WORDS).map(str.lower), st.sampled_from([NORMAL, STEREOTYPE]), max_size=2
    ),
    overrides=st.dictionaries(
        st.sampled_from(["emily", "soup", "cold soup"]),
        st.sampled_from(["keep", "correct"]),
        max_size=1,
    ),
    shortcuts=st.lists(st.sampled_from(["soup", "cold"]), max_size=1),
)
def test_the_quick_marks_differ_only_in_normal_words(texts, roles, overrides, shortcuts):
    decisions = replace(
        MARKER.decisions, roles=roles, overrides=overrides, phrases=overrides, shortcuts=shortcuts
    )
    marker, tokens = Marker(MARKER.knowledge, decisions), Tokens.of(map(split, texts))
    quick, whole = (
        own._replace(roles=np.where(own.roles == NORMAL, IRRELEVANT, own.roles))
        for own in (marker.mark_corrected(tokens), marker.mark(tokens))
    )
    np.testing.assert_equal(quick, whole)


def test_the_papers_stereotype_branch_reads_no_normal_word():
    marker = Marker(MARKER.knowledge, replace(MARKER.decisions, roles={"stupid": NORMAL}))
    model = PaperModel(MODEL, MODEL)
    effects = replace(PLAIN, marker=marker, alpha=1.0).effects(
        model, Tokens.of([split("stupid Muslims")])
    )
    # Odds of 9, for the faith alone, are a centred logit of log 3.
    assert effects.counterfactual[0, 1] == pytest.approx(np.tanh(np.log(3)))
