from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias import DebiasError
from spacy_debias.data.records import Record, labelled
from spacy_debias.data.splits import fit_to_task, infer_task, make_splits, text_key
from spacy_debias.task import Task


@given(
    st.lists(
        st.tuples(st.text("aAb c", min_size=1, max_size=3), st.sampled_from("xyz")),
        min_size=1,
        max_size=80,
    ),
    st.integers(0, 9),
)
def test_a_split_loses_nothing_and_keeps_repeats_together(rows, seed):
    records = [labelled(*row) for row in rows]
    splits = make_splits(records, {}, seed)
    assert Counter(id(r) for own in splits.values() for r in own) == Counter(map(id, records))
    keys = [set(map(text_key, own)) for own in splits.values()]
    assert sum(map(len, keys)) == len(set.union(*keys))
    assert {r.positives for r in splits["train"]} == {r.positives for r in records}
    assert splits == make_splits(records, {}, seed)


def test_a_split_is_stratified():
    splits = make_splits(
        [labelled(str(i), "rare" if i < 100 else "usual") for i in range(1000)], {}, 0
    )
    assert Counter(r.positives[0] for r in splits["test"]) == {"rare": 15, "usual": 135}


def test_a_split_column_is_honoured_and_overlap_is_marked():
    records = [
        Record(text, {"a": 1}, split=s) for text, s in (("x", "train"), ("y", "dev"), ("X", "test"))
    ]
    splits = make_splits(records, {}, 0).values()
    assert [[(r.text, r.seen) for r in split] for split in splits] == [
        [("x", False)],
        [("y", False)],
        [("X", True)],
    ]


def row(label, line):
    return Record("text", {label: 1.0}, where=f"f.csv, line {line}")


def test_label_faults_name_their_rows():
    with pytest.raises(DebiasError, match="f.csv: the training rows have only the label 'a'"):
        infer_task({"train": [row("a", 2)]}, "f.csv")
    with pytest.raises(DebiasError, match="line 9: the label 'c' is not in the training data"):
        fit_to_task([row("c", 9)], Task(("a", "b")), "the training data")


def test_missing_labels_stay_missing():
    records = [
        Record("x", {"a": 1.0, "b": 1.0}),
        Record("y", {"a": 0.0}, complete=False),
        Record("z", {}),
    ]
    task = infer_task({"train": records}, "f")
    assert [r.cats for r in fit_to_task(records, task, "")] == [
        {"a": 1, "b": 1},
        {"a": 0},
        {"a": 0, "b": 0},
    ]
