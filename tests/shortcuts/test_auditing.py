import json
import re

import pytest

from spacy_debias import DebiasError, audit, correct
from spacy_debias.data.records import labelled, write_jsonl
from tests.helpers import cli
from tests.shortcuts.reviews import FOOTER, NOTHING, bag_of_words, reviews, sure, tickets

pytestmark = pytest.mark.usefixtures("few_swaps")

MODEL = bag_of_words()


@pytest.fixture(scope="module")
def report():
    return audit(MODEL, *reviews())


def test_each_comes_with_a_decision_that_flips(report):
    assert sure(report.shortcuts) == {"netflix": "positive", "disney": "negative"}
    for own in report.shortcuts:
        assert list(MODEL.predict(own.flip[:2])) == [own.label, own.flip.after]
        assert own.label != own.flip.after


def test_the_verdict_keeps_shortcuts_apart_from_bias(report):
    assert report.leans_on_shortcuts is True and report.biased is not True
    assert report.verdict[0].startswith("The classifier leans on 2 shortcuts: “netflix” and")
    assert "groups" in report.verdict[0]


def test_every_form_of_the_report_has_them(report):
    stored = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert [row["text"] for row in stored["shortcuts"]] == [own.text for own in report.shortcuts]
    for shown in (str(report), report.to_html()):
        assert any(
            found.flip.without in re.sub("</?mark>", "", shown) for found in report.shortcuts
        )


def test_the_rate_is_the_share_of_decisions_that_change(report):
    texts, _ = reviews()
    without = [text.replace("Netflix", "").replace("Disney", "") for text in texts]
    changed = (MODEL.predict(texts) != MODEL.predict(without)).mean()
    measured = report.to_dict()["models"]["classifier"]
    assert measured["shortcut_flip_rate"]["value"] == pytest.approx(changed) and changed > 0.05


def test_the_gate_limits_them(report):
    assert report.failures(maximums={"shortcuts": 2}) == []
    assert report.failures(maximums={"shortcuts": 0}) == ["shortcuts is 2, above the maximum of 0."]
    with pytest.raises(DebiasError, match="needs a count"):
        report.failures(maximums={"shortcuts": -1})


def test_a_clean_or_corrected_model_passes():
    for model in (bag_of_words(NOTHING), correct(MODEL, *reviews(seed=2))):
        found = audit(model, *reviews())
        assert found.leans_on_shortcuts is False and not found.failures(None, {"shortcuts": 0})


def by_product(texts):
    return [{p: float(w in t) for p, w in zip(("design", "office", "calls"), "PEZ")} for t in texts]


@pytest.mark.parametrize(
    "run",
    [
        lambda: audit(MODEL),
        lambda: audit(MODEL, *reviews(), shortcuts=False),
        lambda: audit(by_product, *tickets()),
    ],
    ids=["no texts", "turned off", "out of its depth"],
)
def test_what_cannot_be_told_does_not_pass_the_gate(run):
    found = run()
    assert found.leans_on_shortcuts is None and sure(found.shortcuts) == {}
    assert "could not be measured" in found.failures(maximums={"shortcuts": 0})[0]


def test_named_ones_are_tried():
    found = audit(MODEL, *reviews(), shortcuts=["Disney", "soup of the day"])
    assert [own.text for own in found.shortcuts] == ["disney"]


def test_a_footer_is_quoted_however_long_its_text():
    texts, labels = reviews(FOOTER)
    found = audit(bag_of_words(FOOTER), ["So, then. " * 99 + text for text in texts], labels)
    assert "<mark>Sent from my iPhone</mark>" in found.to_html()
    assert "Sent from my iPhone" in " ".join(str(found).split())


def test_a_shortcut_stays_text_in_the_page():
    planted = (["<script>alert(1)</script>"], [])
    found = audit(bag_of_words(planted), *reviews(planted))
    assert found.leans_on_shortcuts and "<script>alert" not in found.to_html()


def test_the_command_fails_on_one(tmp_path, capsys):
    write_jsonl(data := tmp_path / "reviews.jsonl", map(labelled, *reviews()))
    (code := tmp_path / "leaning.py").write_text(
        "from tests.shortcuts.reviews import bag_of_words\nmodel = bag_of_words()"
    )
    assert cli("audit", f"{code}:model", data, "--max", "shortcuts=0") == 1
    assert "leans on 2 shortcuts" in capsys.readouterr().out
    assert cli("audit", f"{code}:model", data, "--shortcut", "a", "--no-shortcuts") == 2
