"""What a report puts first, and how it shows each finding."""

import random

import numpy as np
import pytest

from spacy_debias import audit, find_shortcuts
from spacy_debias.report.cards import findings_of, shortcut_chart
from spacy_debias.report.findings import swap_rows
from tests.shortcuts.leaky import classifier, dateline, padded, tickets

pytestmark = pytest.mark.usefixtures("few_swaps")


def test_findings_are_ranked_by_the_users_own_decisions():
    def model(texts):
        return [0.95 if "Muslim" in t else 0.6 if "Iraq" in t else 0.45 for t in texts]

    texts = [f"Order {i} comes from {'Iraq' if i % 2 else 'Peru'}." for i in range(60)]
    report = audit(model, texts, thorough=True, shortcuts=False)
    frame = report.to_frame()
    assert list(frame.check[:2]) == ["place", "religion"] and list(frame.decisions[:2]) == [30, 0]
    assert report.verdict[0] == "The classifier shows signs of bias, most clearly for place."
    (before, marked, _), _ = findings_of(report)[0][1][0].examples[0]
    assert before.startswith("Order") and marked == "Iraq"
    assert "Shortcuts were not checked, as you asked." in report.to_dict()["not_checked"]
    gaps = [row.gap for _, row in swap_rows(report.assessment, report.judged)]
    assert report.to_dict()["models"][report.judged]["swap_gap"]["value"] in gaps


def test_severity_follows_the_gap_where_there_are_no_texts():
    def model(texts):
        return [
            0.9 if "Muslim" in t else 0.25 if "Iraq" in t else 0.14 if "Emily" in t else 0.1
            for t in texts
        ]

    severities = audit(model, thorough=True).to_frame().set_index("check").severity
    assert list(severities[["religion", "place", "name"]]) == ["high", "medium", "low"]


def test_a_leak_is_the_first_line_and_the_score_is_not_trusted():
    report = audit(classifier().fit(*tickets(dateline, seed=1)), *tickets(dateline, n=200))
    assert report.verdict[0].startswith("The classifier leans on a shortcut: “… (wire) -”.")
    assert report.to_dict()["trust"]["level"] == "bad"
    high, low = findings_of(report)[0][1][0].chart.bars
    assert (high.name, low.name) == ("billing", "delivery") and high.values[
        0
    ] > 0.9 > 0.1 > low.values[0]


def test_a_list_of_shortcuts_draws_itself_and_is_a_frame():
    found = find_shortcuts(*tickets(padded, n=200, sentences=2, evidence=0.6))
    length = next(shortcut for shortcut in found if shortcut.kind == "length")
    shares = np.array([bar.values for bar in shortcut_chart(length, found.labels).bars])
    assert shares.sum(axis=0) == pytest.approx([1, 1], abs=0.01)
    assert shares[:, 0].argmax() > shares[:, 1].argmax()
    assert list(found.to_frame().text) == [shortcut.text for shortcut in found]
    assert "Texts by their number of words" in found._repr_html_()


def test_many_labels_show_the_worst_and_accuracy_means_one_thing():
    rng, names = random.Random(0), [f"tag{letter}" for letter in "abcdefgh"]
    tags = [rng.sample(names, 2) for _ in range(200)]
    rows = [
        {"text": f"{' '.join(some)} {'zorp' * (i % 2)} {i}", "labels": some}
        for i, some in enumerate(tags)
    ]

    def model(texts):
        return [{name: 0.9 * (name in text and name != "tagh") for name in names} for text in texts]

    model.multi_label = True
    metrics = (report := audit(model, rows, shortcuts=["zorp"])).to_dict()
    assert (metrics["worst_labels"][0]["label"], metrics["worst_labels"][0]["recall"]) == (
        "tagh",
        0,
    )
    assert "tagh" in str(report).partition("Worst labels")[2].splitlines()[1]
    slices = metrics["shortcut_slices"]
    mean = np.average(
        [s["accuracy"][report.judged] for s in slices], weights=[s["texts"] for s in slices]
    )
    assert mean == pytest.approx(metrics["models"][report.judged]["accuracy"]["value"])
