import csv

import pytest
import spacy
from spacy.training import Example

from spacy_debias import debias, export, fit
from tests.helpers import OVERRIDES, cli
from tests.shortcuts.reviews import accuracy, reviews

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_swaps")]

SPLITS = [
    list(zip(*reviews(n=n, agreement=agreement, seed=seed)))
    for seed, (n, agreement) in enumerate([(500, 0.95), (100, 0.95), (200, 0.5)])
]
OPPOSED = reviews(agreement=0, seed=3)
SETTINGS = OVERRIDES | {"training.max_epochs": 8, "training.optimizer.learn_rate": 0.01}


def on_opposed(nlp):
    return accuracy(export(nlp, "sklearn").predict(OPPOSED[0]), OPPOSED[1])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shortcuts") / "out"
    return fit(*SPLITS, output=folder, overrides=SETTINGS), folder


def test_the_model_does_not_learn_them(run):
    result, folder = run
    assert on_opposed(result.nlp) == on_opposed(folder) > 0.7
    assert on_opposed(fit(*SPLITS, overrides=SETTINGS, shortcuts=False).nlp) < 0.5


def test_the_first_screen_has_what_went_and_the_cost_apart(run):
    report = run[0].report
    assert report.verdict[0].startswith("2 shortcuts were removed.")
    assert "“netflix”" in report.verdict[1] and "`shortcuts=False`" in report.verdict[1]
    slices = {row["holding"]: row["accuracy"] for row in report.to_dict()["shortcut_slices"]}
    assert slices["contradicting"]["debiased"] > slices["contradicting"]["baseline"] + 0.3
    assert slices["agreeing"]["debiased"] < slices["agreeing"]["baseline"]
    assert report.leans_on_shortcuts is False


def test_the_word_table_says_why_and_can_overrule(run, tmp_path):
    with open(run[1] / "words.csv", encoding="utf8", newline="") as file:
        rows = {row["word"]: row for row in csv.DictReader(file)}
    assert set(list(rows)[:2]) == {"netflix", "disney"}
    assert [rows["netflix"][key] for key in ("category", "decision")] == ["shortcut", "correct"]
    assert "words of similar meaning do not" in rows["netflix"]["reason"]
    assert float(rows["netflix"]["support"]) < 0.5 < float(rows["awful"]["support"])
    assert rows["awful"]["decision"] == "keep"
    (edited := tmp_path / "words.csv").write_text("word,decision\nnetflix,keep\n")
    assert cli("retrain", run[1], "--words", edited, "--output", tmp_path / "again") == 0
    doc = spacy.load(tmp_path / "again" / "debiased")("We watched Netflix and Disney.")
    assert [token.text for token in doc._.stereotype.words] == ["Disney"]


def test_the_command_changes_the_removal_with_no_training(run, tmp_path, capsys):
    assert cli("tune", run[1], "--removal", 1, "--output", tmp_path / "strongest") == 0
    assert spacy.load(tmp_path / "strongest").get_pipe("debiased_textcat").removal == 1
    assert "Removal: 1." in capsys.readouterr().out


def test_a_bag_of_words_backbone():
    settings = {key: value for key, value in SETTINGS.items() if key.startswith("training")}
    assert on_opposed(fit(*SPLITS, backbone="bow", overrides=settings).nlp) > 0.7


def test_a_copy_of_a_trained_classifier_unlearns_them(run):
    nlp = spacy.load(run[1] / "baseline")
    train, dev = (
        [
            Example.from_dict(
                nlp.make_doc(text), {"cats": {"negative": 0, "positive": 0, label: 1}}
            )
            for text, label in split
        ]
        for split in SPLITS[:2]
    )
    settings = {key: value for key, value in SETTINGS.items() if key.startswith("training")}
    assert on_opposed(debias(nlp, train, dev, overrides=settings)) > 0.7


def test_the_papers_method_drops_those_that_are_named():
    nlp = fit(*SPLITS, method="paper", shortcuts=["Netflix", "Disney"], overrides=SETTINGS).nlp
    assert on_opposed(nlp) > 0.7
