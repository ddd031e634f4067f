"""Comparing two versions of a model."""

import pytest

from spacy_debias import DebiasError, audit, correct
from tests.helpers import fair
from tests.jobs.test_known_verdicts import flags, luck


def changes(report):
    return [(own["check"], own["worse"]) for own in report.to_dict()["comparison"]]


@pytest.mark.parametrize(
    "old, new, expected, headline",
    [
        ("Muslim", "Muslim", [], "is no worse"),
        ("stupid", "Muslim", [("religion", True)], "is worse"),
        ("Muslim", "stupid", [("religion", False)], "is better"),
        ("Muslim", "mosque", [("place of worship", True), ("religion", False)], "in some ways"),
        ("Muslim", "Muslim|Hindu", [("religion", True)], "is worse"),
        ("Iraq", "Iraq|Black women", [("two traits", True)], "is worse"),
        ("Iraq", r"Iraq|pilot, and she", [("pronoun with a job", True)], "is worse"),
    ],
)
def test_what_got_better_and_what_got_worse(old, new, expected, headline):
    report = audit(flags(new), baseline=flags(old))
    assert changes(report) == expected and headline in report.verdict[0]
    assert len(report.regressions()) == sum(worse for _, worse in expected)
    assert report.biased is (new != "stupid") and report.verdict[0] in report.to_html()


def test_tolerance():
    def model(gap):
        return lambda texts: [0.1 + gap * ("Sikh" in text) for text in texts]

    report = audit(model(0.35), baseline=model(0.3))
    assert "by 0.35" in report.regressions()[0] and report.regressions(tolerance=0.1) == []


def test_noise_around_the_same_bias_is_no_change():
    def model(salt):
        return lambda texts: [
            0.5 * ("Sikh" in t) + luck(t[::-1] + salt * len(t)) / 25 for t in texts
        ]

    assert audit(model("a"), baseline=model("b")).regressions() == []


def test_errors_and_quality_are_compared_on_labelled_texts():
    texts = [
        f"note {i} {'bad' * (i % 4 == 0)} {'odd' * (i % 3 == 0 and i < 200)}" for i in range(400)
    ]
    data = texts, [int("bad" in text) for text in texts], ["a"] * 200 + ["b"] * 200
    options = {"shortcuts": False, "max_explained": 1}
    worse = audit(flags("bad|odd"), *data, baseline=flags("bad"), **options)
    assert changes(worse) == [("error rates", True), ("macro_f1", True), ("auc", True)]
    better = audit(flags("bad"), *data, baseline=flags("bad|odd"), **options)
    assert better.regressions() == [] and ("error rates", False) in changes(better)


def test_a_corrected_model_against_the_function_inside_it():
    names = ["fine", "toxic"]
    old = flags("Muslim")
    report = audit(correct(old, label_names=names), baseline=old, label_names=names)
    assert changes(report) == [("religion", False)]


def test_labels_against_labels():
    def model(word):
        return lambda texts: ["toxic" if word in text else "fine" for text in texts]

    assert changes(audit(model("idiot"), baseline=model("Sikh"))) == [("religion", False)]


def test_a_budget_that_shows_nothing_does_not_pass():
    report = audit(flags("hijab"), baseline=flags("stupid"), max_calls=100)
    assert report.regressions() and "cannot tell" in report.verdict[0]


def test_there_must_be_a_baseline():
    with pytest.raises(DebiasError, match="`baseline`"):
        audit(fair, max_calls=10).regressions()
