"""Characters that cannot be stored or shown, and containers that are no lists."""

import json

import datasets
import pyarrow
import pytest

from spacy_debias import audit, correct, export, find_mentions, fit, neutralize, predict
from tests.helpers import DEMO, cli, prejudiced

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_swaps")]
TEXTS = [record.text for record in DEMO["train"][:60]]
LABELS = [record.positives[0] for record in DEMO["train"][:60]]
HALF_AN_EMOJI, CLEAR_SCREEN = "\ud83d", "\x1b[2J"
odd_characters = pytest.mark.parametrize("odd", [HALF_AN_EMOJI, "\0"], ids=ascii)


@pytest.fixture(scope="module")
def corrected():
    return correct(prejudiced)


@odd_characters
def test_an_odd_character_changes_no_score_and_no_other_word(corrected, odd):
    text = f"{odd} \ufffd My friend is Muslim {odd}"
    assert export(corrected)([text]) == export(corrected)(["My friend is Muslim"])
    assert len(list(predict(corrected, [text], explain=True))) == 1
    assert neutralize([text]) == [f"{odd} \ufffd {neutralize(['My friend is Muslim'])[0]} {odd}"]
    assert [text[own.start : own.end] for own in find_mentions([text])[0]] == ["Muslim"]


@odd_characters
def test_so_it_may_stand_in_labels_groups_and_terms(odd, tmp_path):
    rows = [
        {"text": text + odd, "label": label + odd, "group": "ab"[i % 2] + odd}
        for i, (text, label) in enumerate(zip(TEXTS * 2, LABELS * 2))
    ]
    quick = {"training.max_steps": 2}
    result = fit(rows, output=tmp_path, backbone="bow", overrides=quick, terms=[f"a{odd}"])
    assert len(result.nlp("Good").cats) == 2 and (tmp_path / "report.html").read_text("utf8")


def test_escape_codes_in_a_label_never_reach_the_terminal(tmp_path, capsys):
    rows = ({"text": t, "label": CLEAR_SCREEN + label} for t, label in zip(TEXTS * 2, LABELS * 2))
    data, out = tmp_path / "data.jsonl", tmp_path / "out"
    data.write_text("\n".join(map(json.dumps, rows)))
    assert cli("fit", data, "-o", out, "--backbone", "bow", "--set", "training.max_steps=2") == 0
    assert cli("explain", out, "Good") == cli("shortcuts", data) == 0
    goal = "--threshold", 0.6, "--positive-label", f"{CLEAR_SCREEN}positive"
    assert cli("tune", out, "-o", tmp_path / "tuned", *goal) == 0
    assert cli("evaluate", out, data, "--positive-label", "other") == 2
    printed = "".join(capsys.readouterr())
    assert "[2Jpositive" in printed and CLEAR_SCREEN not in printed


@pytest.mark.parametrize(
    "column",
    [
        lambda values: datasets.Dataset.from_dict({"c": values})["c"],
        lambda values: datasets.Dataset.from_dict({"c": values}).to_iterable_dataset()["c"],
        lambda values: pyarrow.chunked_array([values]),
    ],
    ids=["datasets", "streamed", "pyarrow"],
)
def test_a_column_is_read_as_a_list(corrected, column):
    assert find_mentions(column(TEXTS)) == find_mentions(TEXTS)
    assert neutralize(column(TEXTS)) == neutralize(TEXTS)
    assert list(predict(corrected, column(TEXTS))) == list(predict(corrected, TEXTS))
    assert audit(prejudiced, column(TEXTS[:9])).metrics["texts"] == 9
