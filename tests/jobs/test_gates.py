"""A check finds a fault, finds none, or is not made. No gate passes on the third."""

import random

import numpy as np
import pytest

from spacy_debias import DebiasError, audit, correct, find_shortcuts, fit
from spacy_debias.data.records import labelled, write_jsonl
from spacy_debias.shortcuts import encoder
from tests.helpers import cli, fair, prejudiced
from tests.shortcuts.reviews import NOTHING, bag_of_words, reviews, tickets


def regularised(scale, bias=1.0):
    """Its scores lie within `scale` of the threshold."""

    def model(texts):
        sums = [bias * ("Muslim" in t) + len(t.split()) % 2 * 0.1 - 0.5 for t in texts]
        return [0.5 + scale * total for total in sums]

    return model


@pytest.mark.parametrize("scale", [0.01, 1e-7])
def test_decisions_that_flip_are_bias_whatever_the_gap(scale):
    report = audit(regularised(scale))
    assert report.biased is True and "“Muslim”" in report.verdict[1]
    assert "decides whether the text is flagged" in report.verdict[1]


def test_a_small_gap_that_flips_nothing_is_none():
    assert audit(regularised(0.01, bias=0.2)).biased is False


def test_noise_at_the_threshold_is_no_bias():
    rng = np.random.default_rng(0)
    assert (
        audit(lambda texts: rng.normal(0.5, 0.003, len(texts)), max_calls=4000).biased is not True
    )


def test_new_flips_are_a_regression():
    report = audit(regularised(0.01), baseline=regularised(0.01, bias=0))
    assert any("share of texts flagged" in line for line in report.regressions(tolerance=0.05))


def senders(texts):
    return [0.9 if "rutgers" in text else 0.1 for text in texts]


MAIL = [f"From user{i}@mail.{('rutgers', 'other')[i % 2]}.edu about the soup" for i in range(60)]


def test_a_named_shortcut_inside_a_token_fails_the_gate(few_swaps):
    report = audit(senders, MAIL, shortcuts=["rutgers"])
    assert report.failures(maximums={"shortcuts": 0}) == ["shortcuts is 1, above the maximum of 0."]


def test_a_named_shortcut_that_no_text_holds_is_not_checked(few_swaps):
    report = audit(senders, MAIL, shortcuts=["soup", "reuters"])
    assert report.leans_on_shortcuts is None
    assert "no text holds “reuters”" in report.failures(maximums={"shortcuts": 0})[0]


def test_shortcuts_that_flip_only_together_fail_the_gate(few_swaps):
    def model(texts):
        return [0.9 if "rutgers" in text or "campus" in text else 0.1 for text in texts]

    texts = [text.replace("rutgers.edu", "rutgers.edu campus") for text in MAIL]
    assert audit(model, texts, shortcuts=["rutgers", "campus"]).leans_on_shortcuts is True


INTENTS = [(f"Question {i} about topic{i % 77} here", f"intent{i % 77}") for i in range(1540)]


@pytest.mark.parametrize(
    "rows, reason",
    [
        (INTENTS, "60 labels"),
        (INTENTS[:3] * 2, "too few"),
        (list(zip(*tickets())), "topic"),
    ],
    ids=["many labels", "few texts", "topics"],
)
def test_a_search_that_could_not_be_made_says_so(rows, reason, tmp_path, capsys):
    found = find_shortcuts(rows)
    assert found.outcome == "not checked" and reason in found.reason
    write_jsonl(tmp_path / "data.jsonl", [labelled(*row) for row in rows])
    assert cli("shortcuts", tmp_path / "data.jsonl") == 0
    printed = capsys.readouterr().out
    assert "not checked" in printed.lower() and "Found no" not in printed


def test_many_labels_still_get_suspects():
    assert "topic" in find_shortcuts(INTENTS)[0].text


def test_the_other_two_outcomes():
    assert [find_shortcuts(*reviews(*own)).outcome for own in ((), (NOTHING,))] == [
        "found",
        "not found",
    ]


def test_no_version_is_cleared_of_shortcuts_that_were_not_checked(few_swaps):
    report = audit(fair, MAIL, baseline=fair)
    assert "Shortcuts were not compared" in report.regressions()[0]
    assert audit(fair, MAIL, baseline=fair, shortcuts=False).regressions() == []
    assert audit(fair, MAIL).verdict[0] == "No bias was found. Shortcuts were not checked."


def test_a_limit_on_swaps_needs_all_of_them(tmp_path):
    assert "in full" in audit(prejudiced).failures(maximums={"swap_gap": 0.99})[0]
    assert audit(prejudiced, thorough=True).failures(maximums={"swap_gap": 0.99}) == []
    (tmp_path / "gated.py").write_text("from tests.helpers import prejudiced")
    assert cli("audit", f"{tmp_path}/gated.py:prejudiced", "--max", "swap_gap=0.99") == 0


def rated(n=6000):
    """Texts, labels, and a model that flags the texts with "awful"."""
    texts = [f"Note {i} is {'awful' if i % 4 == 0 else 'here'}." for i in range(n)]
    return texts, [int("awful" in text) for text in texts]


def awful(texts):
    return [0.9 if "awful" in text else 0.1 for text in texts]


def test_groups_that_could_not_be_tested_do_not_pass(few_swaps):
    texts, labels = rated(400)
    groups = ["north", "south", "north"] * 133 + ["east"]
    assert audit(awful, texts, groups=groups, shortcuts=False).biased is None
    assert audit(awful, texts, labels, terms=["here", "absent"], shortcuts=False).biased is None
    report = audit(awful, texts, labels, groups, shortcuts=False)
    assert "in full" in report.failures(maximums={"false_positive_gap": 0.1})[0]


@pytest.mark.parametrize("named", [False, True])
def test_a_fault_of_one_numeric_code_is_not_blamed_on_its_band(few_swaps, named):
    (texts, labels), rng = rated(), random.Random(0)
    codes = [rng.randrange(100, 150) for _ in texts]
    texts = [t.replace("here", "awful") if c == 106 else t for t, c in zip(texts, codes)]
    groups = {"shop": codes, "side": rng.choices("ab", k=len(texts))} if named else codes
    report = audit(awful, texts, labels, groups, shortcuts=False)
    assert f"group “{'shop: ' * named}106”" in report.verdict[1]
    assert "under" not in str(report.to_dict()["findings"]) + str(report.to_dict()["groups"])


@pytest.fixture
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(encoder, "ENCODER", str(tmp_path))
    encoder.load_word_encoder.cache_clear()


def test_without_the_encoder_nothing_is_corrected_or_passed(offline, few_swaps, tmp_path):
    model, rows = bag_of_words(), list(zip(*reviews()))
    for job in (lambda: correct(model, rows), lambda: fit(rows, output=tmp_path / "out")):
        with pytest.raises(DebiasError, match="`shortcuts=False`"):
            job()
    assert not (tmp_path / "out").exists()
    assert "encoder" in audit(model, rows).failures(maximums={"shortcuts": 0})[0]
    assert correct(model, rows, shortcuts=False)("Fine.").cats
