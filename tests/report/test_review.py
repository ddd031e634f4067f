"""The review: from marks in the page, through the decisions file, to each job that takes it."""

import json
import re
import shlex

import numpy as np
import pytest
import skops.io
import srsly
from sklearn.metrics import f1_score

from spacy_debias import DebiasError, audit, correct, export, find_shortcuts, fit, neutralize
from spacy_debias.shortcuts.findings import Shortcut, Status
from spacy_debias.shortcuts.grouping import group_findings
from tests.helpers import cli
from tests.report.browser import ATTACK, needs_browser, opened
from tests.shortcuts.leaky import classifier, dateline, tickets

pytestmark = pytest.mark.usefixtures("few_swaps")


def stray_word(text, rng):
    """In a topic task, it can only be a suspect."""
    words = text.split()
    words.insert(rng.randrange(1, len(words)), "zorp")
    return " ".join(words)


def macro_f1(model, texts, labels):
    return f1_score(labels, model.predict(texts), average="macro")


@needs_browser
@pytest.mark.slow
def test_a_mark_in_the_page_changes_the_score_as_predicted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    skops.io.dump(classifier().fit(*tickets(stray_word, seed=1, evidence=0.2)), "my model.skops")
    texts, labels = tickets(stray_word, n=300, evidence=0.2)
    texts = [f"{text} {ATTACK}" for text in texts]
    rows = [
        {"note": text, "team": label, "id": i} for i, (text, label) in enumerate(zip(texts, labels))
    ]
    srsly.write_jsonl("data.jsonl", rows)
    columns = "--text-column", "note", "--label-column", "team"
    assert cli("audit", "my model.skops", "data.jsonl", *columns, "-o", "audit") == 0
    with opened(tmp_path / "audit" / "report.html") as page:
        suspect = page.get_by_role("group", name="zorp")
        suspect.locator("summary").press("Enter")
        assert set(suspect.locator("mark").all_inner_texts()) == {"zorp"}
        suspect.get_by_role("radio", name="Keep").press("ArrowLeft")
        prediction = page.locator("#prediction").inner_text()
        with page.expect_download() as download:
            page.get_by_role("button", name="Save").press("Enter")
        download.value.save_as(download.value.suggested_filename)
        command = shlex.split(page.locator("#command").inner_text())
    before, after = map(float, re.search(r"from (\S+) to (\S+)\.$", prediction).groups())
    assert cli(*command[1:]) == 0
    assert 100 * macro_f1(export("corrected"), texts, labels) == pytest.approx(after, abs=0.4)
    assert after < before - 5


def test_each_predicted_score_is_that_of_correct():
    model, data = classifier().fit(*tickets(dateline, seed=1)), tickets(dateline, n=200)
    review = find_shortcuts(*data, model, review=True).review
    leak, suspect, *_ = review.groups
    assert leak.is_removed_by_default and not suspect.is_removed_by_default
    assert leak.score == review.score == pytest.approx(macro_f1(model, *data))
    for remove, score in (
        (leak.settings, review.default_score),
        (leak.settings + suspect.settings, suspect.score),
    ):
        corrected = export(correct(model, *data, decisions={"remove": remove}, scope=[]))
        assert macro_f1(corrected, *data) == pytest.approx(score, abs=0.011)


def test_an_audit_follows_the_decisions_and_still_looks_for_more():
    model = classifier().fit(*tickets(dateline, seed=1, agreement=0.8))
    data = tickets(dateline, n=200)
    report = audit(model, *data, decisions={"remove": ["invoice", "refund", "in no text"]})
    assert {s.kind for s in report.shortcuts if s.sure} == {"template", "word"}
    kept = next(g.settings for g in report.review.groups if g.shortcuts[0].kind == "template")
    again = audit(model, *data, decisions={"keep": kept})
    assert report.leans_on_shortcuts and not again.leans_on_shortcuts
    assert "You chose to keep" in " ".join(again.to_dict()["notes"])


@pytest.mark.slow
def test_the_page_of_data_alone_leads_to_a_cleaned_file_and_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = list(zip(*tickets(dateline, n=150)))
    srsly.write_jsonl("data.jsonl", [{"text": text, "label": label} for text, label in rows])
    assert cli("shortcuts", "data.jsonl", "--html", "page.html") == 0
    assert cli("shortcuts", "data.jsonl", "--html", "data.jsonl", "--overwrite") == 2
    command = re.search(r'id="command"[^>]*>(.*?)<', (tmp_path / "page.html").read_text())[1]
    leak = find_shortcuts(rows, review=True).review.groups[0]
    (tmp_path / "decisions.json").write_text(json.dumps({"remove": leak.settings}), "utf-8-sig")
    assert cli(*shlex.split(command)[1:]) == 0
    assert "(Wire)" not in (tmp_path / "cleaned.jsonl").read_text()
    nlp = fit(
        rows, decisions="decisions.json", backbone="bow", overrides={"training.max_epochs": 1}
    ).nlp
    assert nlp("LEEDS (Wire) - Please check the fee.").cats == nlp("Please check the fee.").cats


def test_decisions_add_to_named_shortcuts():
    assert neutralize(["a b c"], shortcuts=["a"], decisions={"remove": ["c"]}) == ["b "]


@pytest.mark.parametrize(
    "content, message",
    [
        ("{", "not valid JSON"),
        ("[]", "must hold the lists"),
        ('{"remove": "a"}', "must hold the lists"),
        ('{"remove": [], "delete": []}', "must hold the lists"),
        ('{"remove": [3]}', "bad entry"),
        ('{"remove": [{"pattern": "("}]}', "no valid regular expression"),
        ('{"remove": ["A"], "keep": ["a"]}', "both to remove and to keep"),
        ('{"remove": [], "format": 2}', "Upgrade"),
        (None, "no file"),
    ],
)
def test_a_bad_file_is_refused(content, message, tmp_path):
    if content is not None:
        (tmp_path / "decisions.json").write_text(content)
    with pytest.raises(DebiasError, match=message):
        neutralize(["a"], decisions=tmp_path / "decisions.json")


def test_words_of_like_meaning_and_one_label_are_grouped():
    words = {"monday": "a", "invoice": "a", "tuesday": "a", "friday": "b", "wednesday": "a"}
    shortcuts = [
        Shortcut(word, label, 0, 0, 0, 0, Status.UNJUDGED) for word, label in words.items()
    ]
    assert group_findings(shortcuts, np.eye(5, dtype=bool), "en") == [[0, 2, 4], [1], [3]]
