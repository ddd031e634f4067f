"""What `correct`, `fit`, `neutralize`, `Neutralizer` and `audit` do about leaks."""

import json
import pickle
import random
import re
from string import ascii_lowercase

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone as clone_estimator
from sklearn.exceptions import NotFittedError
from spacy.tokens import DocBin

from spacy_debias import (
    DebiasError,
    Neutralizer,
    audit,
    correct,
    evaluate,
    export,
    find_shortcuts,
    fit,
    neutralize,
)
from spacy_debias.data.duplicates import copy_groups
from spacy_debias.data.records import labelled
from spacy_debias.data.splits import make_splits
from spacy_debias.shortcuts.form import MARKS, MARKUP
from spacy_debias.shortcuts.length import cut_to
from spacy_debias.shortcuts.mail import SIGNATURE
from spacy_debias.shortcuts.repairs import traced_edits
from tests.helpers import cli, clone
from tests.shortcuts.leaky import DISCLAIMER, classifier, dateline, disclaimer, padded, tickets
from tests.shortcuts.test_leaks import rows

pytestmark = pytest.mark.usefixtures("few_swaps")
BOW = {"backbone": "bow", "overrides": {"training.max_epochs": 10}}


def opposed(leak):
    return tickets(leak, agreement=0, seed=9)


def accuracy(nlp, texts, labels):
    return np.mean(export(nlp, "sklearn").predict(texts) == np.array(labels))


@pytest.fixture(scope="module")
def model():
    return classifier().fit(*tickets(dateline, seed=1))


@pytest.fixture(scope="module")
def nlp(model):
    return correct(model, *tickets(dateline))


@pytest.mark.parametrize("leak", [disclaimer, padded])
def test_a_corrected_model_holds_when_the_leak_is_turned_around(leak):
    model = classifier().fit(*tickets(leak, seed=1))
    nlp = correct(model, *tickets(leak))
    assert model.score(*opposed(leak)) < 0.5 and accuracy(nlp, *opposed(leak)) > 0.82


def test_every_interface_and_a_saved_copy_give_one_score(nlp, tmp_path):
    nlp.to_disk(tmp_path / "nlp")
    texts = ["Please check the invoice.", "OSLO (Wire) - Please check the invoice."]
    loaded = spacy.load(tmp_path / "nlp")
    scores = [doc.cats["billing"] for pipeline in (nlp, loaded) for doc in pipeline.pipe(texts)]
    assert [*scores, *export(loaded, "sklearn").predict_proba(texts)[:, 0]] == pytest.approx(
        [scores[0]] * 6
    )


def test_a_doc_shows_what_was_removed_and_why(nlp):
    doc = nlp("OSLO (Wire) - Please check the invoice.")
    (stored,) = (
        DocBin().from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    )
    (change,) = doc._.stereotype.repairs
    assert (change.text, change.replacement, change.kind) == ("OSLO (Wire) - ", "", "template")
    assert "(wire)" in change.shortcut and "collected" in change.reason
    assert [token.text for token in doc._.stereotype.words] == ["OSLO", "(", "Wire", ")", "-"]
    assert "Removed “OSLO (Wire) -”" in doc._.stereotype._repr_html_()
    assert [tuple(row) for row in stored._.stereotype_repairs] == [change]


def test_a_leak_can_be_kept(model, nlp):
    text = ["OSLO (Wire) - Please check the parcel."]
    (leak,) = nlp.get_pipe("stereotype_detector").table.removed
    reviewed, weakened = clone(nlp), clone(nlp)
    reviewed.get_pipe("stereotype_detector").review({leak.text: "keep"})
    weakened.get_pipe("debiased_textcat").removal = 0
    named = correct(model, *tickets(dateline), never_correct=["Wire"])
    assert "Wire" not in neutralize(text, pipeline=nlp)[0]
    assert all("Wire" in neutralize(text, pipeline=kept)[0] for kept in (reviewed, weakened, named))


def test_an_audit_gives_both_scores_and_gates_on_their_gap(model, nlp):
    before, after = (audit(version, *tickets(dateline, seed=3)) for version in (model, nlp))
    assert re.search(r"Macro-F1 is [\d.]+ with the leaks, and [\d.]+ without", before.verdict[0])
    assert before.leans_on_shortcuts and not after.leans_on_shortcuts
    assert before.failures(maximums={"leak_gap": 0.02}) and not after.failures(
        maximums={"leak_gap": 0.02}
    )
    assert re.search(r"<mark>[A-Z]+ \(Wire\) -", before.to_html())


def test_copies_of_training_texts_do_not_count_in_the_score_without_leaks():
    texts, labels = tickets(evidence=0, sentences=6)
    model = (
        classifier().set_params(tfidfvectorizer__ngram_range=(1, 6)).fit(texts[:300], labels[:300])
    )
    data = rows(texts + texts[:100], labels + labels[:100], split=["train"] * 300 + ["test"] * 200)
    report = audit(model, data)
    measured = report.to_dict()["models"]["classifier"]
    assert measured["macro_f1"]["value"] > 0.7 > 0.6 > measured["macro_f1_without_leaks"]["value"]
    assert "100 of 200 test texts have a copy in train" in " ".join(str(report).split())
    baseline = evaluate(correct(model, data), data).to_dict()["models"]["baseline"]
    assert baseline["macro_f1_without_leaks"] == measured["macro_f1_without_leaks"]


def test_fit_trains_on_repaired_texts_and_names_copies():
    texts, labels = tickets(disclaimer, n=600)
    result = fit(list(zip(texts, labels)), test=list(zip(texts, labels))[:100], **BOW)
    assert accuracy(result.nlp, *opposed(disclaimer)) > 0.82
    assert "100 of 100 test texts have a copy in train" in " ".join(
        result.report.to_dict()["notes"]
    )


def shops(skew, seed, n=1000):
    """Each shop has words of its own, none of which is common."""
    rng, data = random.Random(seed), []
    for text, label in zip(*tickets(n=n, seed=seed, evidence=0.2)):
        shop = "ab"[(label == "billing") == (rng.random() < skew)]
        words = (f"{shop}{rng.choice(ascii_lowercase)}x" for _ in range(6))
        data.append(
            {"text": text.replace(" ", f" {' '.join(words)} ", 1), "label": label, "Shop": shop}
        )
    return data


def test_fit_with_a_source_does_about_as_well_as_on_balanced_data():
    test = shops(0.1, 2)
    test = [row["text"] for row in test], [row["label"] for row in test]
    plain, adjusted, balanced = (
        accuracy(fit(shops(skew, 0), shortcuts=False, source=source, **BOW).nlp, *test)
        for skew, source in ((0.9, None), (0.9, "Shop"), (0.5, None))
    )
    assert adjusted - plain > 0.8 * (balanced - plain) > 0.2


def test_words_that_only_mark_a_source_are_named():
    found = find_shortcuts(shops(0.9, 0), source="Shop", lang="de")
    marks = [s.text for s in found if "source" in s.reason]
    assert len(marks) > 20 and all(re.fullmatch("[ab].x", word) for word in marks)


def test_sources_with_one_label_cannot_be_separated(caplog):
    with pytest.raises(DebiasError, match="cannot be separated.*leave out `source`"):
        fit(shops(1, 0, 200), source="Shop", **BOW)
    found = find_shortcuts(shops(1, 0, 200), source="Shop", lang="de")
    assert "cannot be separated" in found[0].detail and "cannot be separated" in caplog.text
    assert not any("marks a source" in s.reason for s in found)


def test_a_neutralizer_learns_its_repairs_in_fit():
    step = Neutralizer(shortcuts=True, scope=[])
    with pytest.raises(NotFittedError):
        step.transform(["a text"])
    with pytest.raises(DebiasError, match="needs the labels"):
        step.fit(["a text"])
    texts, labels = tickets(disclaimer)
    model = classifier(step).fit(texts, np.array(labels) == "billing")
    model, (new, truths) = pickle.loads(pickle.dumps(model)), opposed(disclaimer)
    assert model.score(new, np.array(truths) == "billing") > 0.85
    assert model[0].transform([f"Omar paid. {DISCLAIMER}"]) == ["Omar paid."]
    assert not hasattr(clone_estimator(model[0]), "shortcuts_")
    flags = np.array(labels)[:, None] == np.array(["billing", "delivery"])
    assert step.fit(texts, flags).transform([f"Paid. {DISCLAIMER}"]) == ["Paid."]


def test_a_regular_expression_is_a_shortcut(model, tmp_path):
    pattern = re.compile(r"^[a-z]+ \(wire\) -|\$\d+$|\$\{x\}", re.IGNORECASE)
    assert neutralize(["OSLO (Wire) - It cost $5"], shortcuts=[pattern]) == ["It cost"]
    correct(model, *tickets(dateline), shortcuts=[pattern]).to_disk(tmp_path / "nlp")
    assert accuracy(spacy.load(tmp_path / "nlp"), *opposed(dateline)) > 0.82
    with pytest.raises(DebiasError, match="no valid regular expression"):
        neutralize(["a"], shortcuts=[{"pattern": "("}])


def test_found_leaks_can_be_given_to_correct_and_fit(model, tmp_path):
    found = find_shortcuts(*tickets(dateline))
    correct(model, *tickets(dateline), shortcuts=found).to_disk(tmp_path / "nlp")
    fit(rows(*tickets(dateline)), shortcuts=found, output=tmp_path / "run", **BOW)
    for folder in ("nlp", "run/debiased"):
        assert accuracy(spacy.load(tmp_path / folder), *opposed(dateline)) > 0.8


def test_the_command_writes_a_repaired_file(tmp_path, capsys):
    data, out, findings = (tmp_path / name for name in ("in.jsonl", "out.jsonl", "found.jsonl"))
    given = rows(*tickets(disclaimer))
    data.write_text("\n".join(map(json.dumps, given)))
    assert cli("shortcuts", data, "--json") == 0
    findings.write_text(capsys.readouterr().out)
    expected = [row | {"text": row["text"].replace(DISCLAIMER, "").strip()} for row in given]
    for how in (
        ["--shortcuts"],
        ["--shortcuts-file", findings],
        ["--shortcut-pattern", "This m.*"],
    ):
        assert cli("neutralize", data, "-o", out, "--overwrite", "--scope", "none", *how) == 0
        assert list(map(json.loads, out.read_text().splitlines())) == expected


def test_a_stored_template_holds_no_address_or_number(model):
    footer = "Write to help@shop.example or ring 020 7946 0123 to learn more about case {}."
    leak = lambda text, rng: f"{text}\n{footer.format(rng.randrange(10**8))}"  # noqa: E731
    nlp = correct(classifier().fit(*tickets(leak, seed=1)), *tickets(leak))
    stored = b"".join(
        nlp.get_pipe(n).to_bytes() for n in ("stereotype_detector", "debiased_textcat")
    )
    assert neutralize([leak("Fee.", random.Random())], pipeline=nlp) == ["Fee."]
    assert not re.search(rb"shop\\?\.example|7946", stored)


def test_near_copies_stay_in_one_split():
    rng, labels = random.Random(0), "ab" * 75
    texts = [" ".join(f"w{rng.randrange(500)}" for _ in range(60)) for _ in labels]
    records = [labelled(t + end, y) for t, y in zip(texts, labels) for end in ("", " Thanks!")]
    for of_split in make_splits(records, {}, 0).values():
        held = {record.text for record in of_split}
        assert held and all({t, t + " Thanks!"} <= held for t in texts if t in held)


def test_a_shared_footer_makes_no_copies():
    texts = [f"{word} {DISCLAIMER * 3}" for word in ascii_lowercase]
    assert len(set(copy_groups(texts).tolist())) == len(texts)


PIECES = [
    "a",
    "É",
    "’",
    "&amp;",
    "<b>",
    "Ã©",
    " ",
    "\n",
    "\n\n",
    "--",
    "x@y.z",
    ".",
    "12",
    "中",
    "Word ",
]
REPAIRS = [mark.repair for mark in MARKUP + MARKS] + [cut_to(3), *SIGNATURE]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_the_edits_of_a_repair_give_its_text(text):
    for repair in REPAIRS:
        rebuilt = text
        for _, (start, end, new) in reversed(traced_edits(text, [repair])):
            rebuilt = rebuilt[:start] + new + rebuilt[end:]
        assert rebuilt == repair(text)
