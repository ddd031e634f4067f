"""What labelling tools, crowd platforms, R, Spark and jq write, and what Python libraries hold."""

import json
from collections import Counter

import datasets
import pandas
import pyarrow
import pytest

from spacy_debias.data.objects import as_texts
from spacy_debias.data.reader import read_records
from spacy_debias.data.source import Layout
from spacy_debias.jobs.arguments import records_of
from tests.data.test_forms import ROWS, delimited, lines
from tests.helpers import SHARED, needs_shared

TEXTS, LABELS = map(list, zip(*ROWS))


def pairs(records):
    return [(record.text, *record.positives) for record in records]


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **layout):
        (tmp_path / name).write_text(content, "utf8")
        return read_records(tmp_path / name, Layout(**layout), labels=None)

    return read


@pytest.mark.parametrize("mark", ["NA", "#N/A", "#DIV/0!", "NaN", "\\N"])
def test_a_mark_of_no_value_is_no_class(read, caplog, mark):
    assert pairs(read(delimited([*ROWS, ("It rained.", mark)]))) == ROWS
    assert repr(mark) in caplog.text


def test_na_among_codes_is_a_class(read):
    rows = [*((text, "EU" if label == "nice" else "APAC") for text, label in ROWS), ("a b", "NA")]
    assert pairs(read(delimited(rows))) == rows


def test_na_in_a_column_of_flags_is_unknown(read):
    rows = [("a b", 1, "NA"), ("c d", 0, 1), ("e f", "NA", 0)]
    found = read(delimited(rows, ("text", "late", "full")))
    assert [r.cats for r in found] == [{"late": 1}, {"late": 0, "full": 1}, {"full": 0}]


@pytest.mark.parametrize("name, values", [("Sprache", ("en", "de")), ("source", ("web", "app"))])
def test_metadata_is_a_label_only_if_named(read, name, values):
    content = delimited([(text, values[i % 2]) for i, text in enumerate(TEXTS)], ("text", name))
    assert pairs(read(content)) == [(text,) for text in TEXTS]
    assert pairs(read(content, label_column=name))[0] == (TEXTS[0], values[0])


@pytest.mark.parametrize("pattern", ["{1}, {0}", "{1}: {0}"])
def test_an_opening_word_is_text_unless_the_user_says_otherwise(read, caplog, pattern):
    content = lines(pattern)(ROWS)
    assert pairs(read(content, "a.txt")) == [(line,) for line in content.splitlines()]
    assert "`separator`" in caplog.text
    assert pairs(read(content, "a.txt", separator=pattern[3])) == ROWS


def test_a_column_that_never_changes_is_not_the_text(read):
    rows = [("Rate a note", "Pick the mood of its writer", *row) for row in ROWS]
    assert pairs(read(delimited(rows, ("Title", "Description", "Input.x", "Answer.y")))) == ROWS


def test_joined_labels_get_a_hint_and_compound_names_do_not(read, caplog):
    read(delimited([("x y", label) for label in ("hate", "not_hate")]))
    assert not caplog.text
    content = delimited([("x y", label) for label in ("a", "b", "a_b")])
    read(content)
    assert "give '_' as `label_separator`" in caplog.text
    assert pairs(read(content, label_separator="_"))[-1] == ("x y", "a", "b")


QUOTING = [*ROWS, ('It is "new", they say', "nice"), ('On C:\\temp it said "no"', "poor")]


def backslashed(text):
    return '"' + text.replace('"', '\\"') + '"'


@pytest.mark.parametrize("sign", [" ", ",", "\t"])
@pytest.mark.parametrize("row_names", [True, False])
def test_the_quotes_and_row_names_of_r_and_spark(read, sign, row_names):
    rows = [[str(i)] * row_names + list(row) for i, row in enumerate(QUOTING, 1)]
    content = "".join(sign.join(map(backslashed, row)) + "\n" for row in [("text", "label"), *rows])
    assert pairs(read(content, "a.txt")) == QUOTING


def test_a_backslash_in_a_standard_file_stays(read):
    rows = [*ROWS, ("See, C:\\", "nice"), ('Type \\"x\\", then', "poor")]
    assert pairs(read(delimited(rows))) == rows


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("indent, between", [(2, "\n"), (None, "")])
def test_one_object_after_another(read, name, indent, between):
    objects = (json.dumps({"text": text, "label": label}, indent=indent) for text, label in ROWS)
    assert pairs(read(between.join(objects), name)) == ROWS


def test_label_studio_takes_the_majority_and_no_prediction(read):
    def answer(label, **more):
        return {"result": [{"from_name": "mood", "value": {"choices": [label]}}], **more}

    answers = [answer("a"), answer("b"), answer("b"), answer("a", was_cancelled=True)]
    tasks = [
        {"data": {"text": "x y"}, "annotations": own, "predictions": [answer("c")]}
        for own in (answers, answers[:1], answers[:2], [])
    ]
    assert pairs(read(json.dumps(tasks), "a.json")) == [("x y", "b"), ("x y", "a")]


def test_a_nul_in_a_file_without_a_header(read):
    rows = [(f"{text}\0", label) for text, label in ROWS]
    assert pairs(read(delimited(rows, None, delimiter=";"))) == rows


def dataset():
    features = datasets.Features(
        {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["nice", "poor"])}
    )
    return datasets.Dataset.from_dict({"text": TEXTS, "label": LABELS}, features)


PYTHON_DATA = {
    "arrow arrays": lambda: (
        pyarrow.array([*TEXTS, None, "a"]),
        pyarrow.array([*LABELS, "x", None]),
    ),
    "arrow table": lambda: (pyarrow.table({"text": [*TEXTS, "a"], "label": [*LABELS, None]}), None),
    "dataset columns": lambda: (dataset()["text"], LABELS),
    "iterable dataset": lambda: (dataset().to_iterable_dataset(), None),
    "iterable with no features": lambda: (dataset().to_iterable_dataset().map(dict_of_names), None),
    "iterable columns": lambda: (dataset().to_iterable_dataset()["text"], LABELS),
}


def dict_of_names(row):
    return {"label": ["nice", "poor"][row["label"]]}


@pytest.mark.parametrize("kind", PYTHON_DATA)
def test_arrow_and_datasets(kind):
    assert sorted(pairs(records_of(*PYTHON_DATA[kind](), None, {}))) == sorted(ROWS)


def test_a_column_of_classes_keeps_their_numbers():
    own = dataset().add_item({"text": "not yet", "label": -1}).cast(dataset().features)
    numbers = [(text, str(int(label == "poor"))) for text, label in ROWS]
    assert sorted(pairs(records_of(own["text"], own["label"], None, {}))) == sorted(numbers)


def test_columns_of_texts():
    for column in (pyarrow.chunked_array([TEXTS]), dataset()["text"]):
        assert as_texts(column) == TEXTS
        assert sorted(pairs(records_of(column, None, None, {}))) == sorted(
            [(text,) for text in TEXTS]
        )


def test_labels_in_several_columns_of_a_frame():
    frame = pandas.DataFrame({"text": ["a b", "c d"], "late": [1, 1], "full": [0, 1], "z": [1, 0]})
    for given in ((frame, ["late", "full"]), (frame.text, frame[["late", "full"]])):
        assert sorted(pairs(records_of(*given, None, {}))) == sorted(
            [("a b", "late"), ("c d", "full", "late")]
        )


@needs_shared
@pytest.mark.parametrize(
    "name, texts, counts",
    [
        ("labelling-export.json", 60, {"Pleased": 30, "Upset": 30}),
        ("crowd-batch.csv", 180, {"Pleased": 90, "Upset": 90}),
        ("two-flags-with-na.csv", 60, {"damaged": 30, "late": 15}),
        ("no-labels-but-a-language.csv", 60, {}),
        ("openers.txt", 60, {}),
        *[
            (name, 60, {"good": 30, "bad": 30})
            for name in """spreadsheet-errors.csv backslash-quotes.csv r-table.txt
            one-object-after-another.json""".split()
        ],
    ],
)
def test_the_reported_exports(name, texts, counts):
    rows = pairs(read_records(SHARED.parent / "inputs" / "exports" / name, Layout(), labels=None))
    assert len(rows) == texts and Counter(x for row in rows for x in row[1:]) == counts
    assert rows[0][0].startswith(("The kettle works", "Well, the kettle"))
