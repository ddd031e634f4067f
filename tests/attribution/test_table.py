import csv
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as reference

from spacy_debias import DebiasError
from spacy_debias.attribution.building import build_table
from spacy_debias.attribution.policy import Policy
from spacy_debias.attribution.stats import TOKEN_COUNTS, WordStats
from spacy_debias.jobs.words_csv import read_words, write_words
from spacy_debias.task import Task

TASK = Task(("a", "b", "c"))
text = st.lists(st.tuples(st.sampled_from("uvwxyz"), st.floats(-9, 9)), min_size=1, max_size=6)
corpora = st.lists(st.tuples(text, st.integers(0, 2)), min_size=1, max_size=20)


TEXT_NUMBERS = count(1)


def counter(corpus):
    """A text is ([(word, its SHAP value toward "a"), ...], gold answer)."""
    stats = WordStats(TASK)
    for tokens, answer in corpus:
        values = np.outer([value for _, value in tokens], [1, -0.5, -0.5])
        owners, marks = np.zeros(len(tokens), int), np.zeros((len(tokens), len(TOKEN_COUNTS)), int)
        stats.add(stats.rows(w for w, _ in tokens), owners, marks, values, np.array([[answer]]))
        rows = stats.rows(w for w, _ in tokens)
        stats.add_texts(rows, np.full(len(rows), next(TEXT_NUMBERS)))
    return stats


def table(corpus, **policy):
    return build_table(counter(corpus), Policy(**{"min_count": 2} | policy), None)


@given(corpora)
def test_entropy_mean_and_error_match_scipy(corpus):
    for row in table(corpus, min_count=1).words:
        holding = [(tokens, answer) for tokens, answer in corpus if row.word in dict(tokens)]
        assert row.counts == np.bincount([answer for _, answer in holding], minlength=3).tolist()
        assert row.entropy == pytest.approx(reference.entropy(row.counts))
        sign = 1 if row.label == "a" else -0.5
        values = [sign * sum(v for w, v in tokens if w == row.word) for tokens, _ in holding]
        assert row.shap == pytest.approx(np.mean(values), abs=1e-6)
        if len(values) > 1:
            assert row.shap_error == pytest.approx(
                reference.tstd(values) / len(values) ** 0.5, abs=2e-3
            )


@given(corpora, st.randoms())
def test_any_sharding_gives_the_same_table(corpus, random):
    shards = [[], [], []]
    for one in random.sample(corpus, len(corpus)):
        random.choice(shards).append(one)
    merged = WordStats(TASK)
    for shard in shards:
        merged.merge(counter(shard))
    assert build_table(merged, Policy(), None) == table(corpus, min_count=5)


CORPUS = (
    [([("skewed", 1), ("strong", 5), ("against", -1), ("tie", 1)], 0)] * 4
    + [([("against", -1), ("also", 1)], 0)] * 4
    + [([("strong", -5), ("skewed", 0)], 1), ([("once", 9)], 0)]
)


@pytest.mark.parametrize(
    "selection, expected",
    [("paper", ["also", "tie"]), ("keyword", ["strong", "also"]), ("imbword", ["against", "also"])],
)
def test_the_papers_selection_and_its_ablations(selection, expected):
    found = table(CORPUS, selection=selection, proportion=0.4)
    assert [row.word for row in found.words if row.role == "stereotype"] == expected


def test_roles_and_the_minimum_count():
    roles = {r.word: r.role for r in table(CORPUS, selection="paper", proportion=1).words}
    assert (roles["against"], roles["strong"]) == ("irrelevant", "stereotype")
    assert "once" not in roles
    assert (
        table(CORPUS, selection="paper", proportion=1, min_count=1).by_word["once"].role
        == "stereotype"
    )


def test_evidence_is_not_fooled_by_class_imbalance():
    corpus = [([("common", 1)], 0)] * 180 + [([("common", 1), ("rare", -2)], 1)] * 10
    corpus += [([("common", 1)], 2)] * 10
    found = table(corpus).words
    assert [(row.word, row.decision) for row in found] == [("rare", "review"), ("common", "keep")]


@pytest.mark.parametrize(
    "policy, message",
    [
        ({"selection": "best"}, "Choose from"),
        ({"proportion": 5}, "from 0 to 1"),
        ({"scope": ["gendre"]}, "gender"),
        ({"categories": {"job": ["nurse"]}}, "seeds"),
        ({"categories": {"job": {"seeds": "nurse"}}}, "list of words"),
    ],
)
def test_a_bad_policy_names_the_fix(policy, message):
    with pytest.raises(DebiasError, match=message):
        table([], **policy)


WORDS = [
    "=sum(a1)",
    "+1",
    "-",
    "@me",
    "'=x",
    "'s",
    "007",
    "true",
    "null",
    "café",
    '"',
    "a,b",
    "word",
]


def edit(path, change):
    with path.open(encoding="utf8", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(change(rows))
    return rows


def test_words_stay_text_and_come_back_unchanged(tmp_path):
    found, path = table([([(word, 1) for word in WORDS], 0)] * 2), tmp_path / "words.csv"
    write_words(found, path)
    assert path.read_bytes().startswith(b"word,")
    mangled = {"007": "7", "true": "TRUE", "café": "cafÃ©"}
    rows = edit(
        path,
        lambda rows: [
            r | {"decision": " Correct", "word": mangled.get(r["word"], r["word"])}
            for r in rows[::-1]
        ],
    )
    assert not any(row["word"].startswith(tuple("=+-@")) for row in rows)
    assert read_words(path, found) == dict.fromkeys(WORDS, "correct")


def test_a_mistyped_decision_names_its_row(tmp_path):
    found, path = table(CORPUS), tmp_path / "words.csv"
    write_words(found, path)
    edit(path, lambda rows: [rows[0], rows[1] | {"decision": "corect"}])
    with pytest.raises(DebiasError, match="line 3: the decision is 'corect'"):
        read_words(path, found)
