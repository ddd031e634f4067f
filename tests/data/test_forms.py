"""One table in every form that people save it in."""

import csv
import gzip
import io
import json
from collections import Counter

import datasets
import openpyxl
import pandas
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spacy_debias import DebiasError
from spacy_debias.data import files
from spacy_debias.data.reader import read_records, read_texts
from spacy_debias.data.source import Layout
from tests.helpers import SHARED, needs_shared

ROWS = [
    (f"The {thing} {said}", label)
    for thing in ("bus", "tram", "ferry")
    for said, label in (
        ("was on time.", "nice"),
        ("was late, and full.", "poor"),
        ("is clean; I like it.", "nice"),
        ("smelled.", "poor"),
    )
]


def delimited(rows, header=("text", "label"), **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows([header, *rows] if header else rows)
    return out.getvalue()


def frame(rows):
    return pandas.DataFrame(rows, columns=["text", "label"])


def text_file(name, write, encoding="utf8"):
    def save(folder, rows):
        data = write(rows).encode(encoding)
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return folder / name, {}

    return save


def workbook(folder, rows, header=(("Text", "Label"),), footer=()):
    book = openpyxl.Workbook()
    for row in (*header, *rows, *footer):
        book.active.append(row)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx", {}


def class_names(folder, rows):
    names = sorted({label for _, label in rows})
    columns = {
        "text": [t for t, _ in rows] + ["not yet"],
        "label": [names.index(x) for _, x in rows] + [-1],
    }
    features = datasets.Features(
        {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=names)}
    )
    datasets.Dataset.from_dict(columns, features).to_parquet(folder / "a.parquet")
    return folder / "a.parquet", {}


def class_folders(folder, rows):
    for number, (text, label) in enumerate(rows):
        (folder / "set" / label).mkdir(parents=True, exist_ok=True)
        (folder / "set" / label / f"{number}.txt").write_text(text, "utf8")
    (folder / "set" / "README.txt").write_text("About this set")
    (folder / "set" / label / ".DS_Store").write_bytes(b"\0\1")
    return folder / "set", {}


def two_files(folder, rows):
    for name, column in zip(("texts.txt", "labels.txt"), zip(*rows)):
        (folder / name).write_text("\n".join(column) + "\n", "utf8")
    return folder / "texts.txt", {"labels_file": folder / "labels.txt"}


def lines(pattern):
    return lambda rows: "".join(pattern.format(*row) + "\n" for row in rows)


FORMS = {
    **{
        f"csv {sign!r}": text_file("a.csv", lambda r, s=sign: delimited(r, delimiter=s))
        for sign in ",;\t|"
    },
    **{
        f"no header {sign!r}": text_file("a.csv", lambda r, s=sign: delimited(r, None, delimiter=s))
        for sign in ",;\t"
    },
    **{
        f"unknown names {sign!r}": text_file(
            "a.csv", lambda r, s=sign: delimited(r, ("Eintrag", "Urteil"), delimiter=s)
        )
        for sign in ",;\t"
    },
    **{
        f"json {form}": text_file("a.json", lambda r, o=form: frame(r).to_json(orient=o))
        for form in ("columns", "index", "split", "records", "table")
    },
    **{
        f"lines {pattern!r}": text_file("a.txt", lines(pattern))
        for pattern in ("{0}@{1}", "{1}\t{0}", "{0};{1}", "{0} ||| {1}", "__label__{1} {0}")
    },
    **{
        name: text_file("a.csv", delimited, name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")
    },
    "ids and no header": text_file(
        "a.csv", lambda r: delimited([(i, *row) for i, row in enumerate(r)], None)
    ),
    "pandas index": text_file("a.csv", lambda r: frame(r).to_csv()),
    "gz": text_file("a.csv.gz", delimited),
    "jsonl.gz": text_file("a.jsonl.gz", lambda r: frame(r).to_json(orient="records", lines=True)),
    "workbook": workbook,
    "workbook with no header": lambda folder, rows: workbook(folder, rows, header=()),
    "total row": lambda folder, rows: workbook(folder, rows, footer=[(), ("Total", len(rows))]),
    "class names": class_names,
    "folders": class_folders,
    "two files": two_files,
}
WORDS = 'the soup was, cold; café 42 it\'s naïve @anna #late "so" NA 好 - review'.split()
sentences = st.lists(st.sampled_from(WORDS), min_size=2, max_size=8).map(
    lambda w: "We " + " ".join(w) + "."
)
tables = st.tuples(
    st.lists(sentences, min_size=9, max_size=20, unique=True),
    st.sampled_from([("ham", "spam"), ("0", "1", "2"), ("Very good", "Bad")]),
).map(lambda made: [(text, made[1][i % len(made[1])]) for i, text in enumerate(made[0])])


def pairs(path, **layout):
    return [(record.text, *record.positives) for record in read_records(path, Layout(**layout))]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=12)
@example(rows=ROWS)
@given(rows=tables)
def test_every_form_gives_the_same_rows(tmp_path_factory, form, rows):
    if "__label__" in form:
        rows = [(text, label.replace(" ", "_")) for text, label in rows]
    path, layout = FORMS[form](tmp_path_factory.mktemp("form"), rows)
    order = sorted if form == "folders" else list
    assert order(pairs(path, **layout)) == order(rows)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "encoding, text",
    [
        ("cp1250", "Zboží přišlo včas a příliš nestálo, děkuji."),
        ("cp1250", "Przesyłka dotarła późno, a pudełko było zgniecione."),
        ("cp1251", "Посылка пришла вовремя, всё работает."),
        ("cp1252", "Die Lieferung kam spät, aber schön verpackt."),
        ("cp1252", "It cost £5 at the café – “fine”."),
        ("cp1254", "Ürün çok güzel, kargo hızlı geldi, teşekkürler."),
        ("gbk", "包裹按时到了，质量很好。"),
        ("shift_jis", "荷物は時間どおりに届きました。"),
    ],
)
def test_code_pages(saved, encoding, text):
    rows = [(f"{text} {i}", "ab"[i % 2]) for i in range(12)]
    assert pairs(saved(delimited(rows).encode(encoding))) == rows


TAGS = [("a",), ("b",), ("a", "c"), ("b", "c"), ("a", "b")]


@pytest.mark.parametrize(
    "cell",
    [
        ",".join,
        "; ".join,
        "#".join,
        "|".join,
        json.dumps,
        lambda t: str(list(t)),
        lambda t: str(list(t)).replace(",", ""),
        lambda t: str(list(t)).replace("'", ""),
    ],
)
def test_several_labels_in_a_cell(saved, cell):
    assert pairs(saved(delimited([("x y", cell(tags)) for tags in TAGS]))) == [
        ("x y", *tags) for tags in TAGS
    ]


@pytest.mark.parametrize("yes, no", [(1, 0), ("TRUE", "FALSE"), ("x", ""), (0.8, 0.2)])
def test_a_column_for_each_label(saved, yes, no):
    rows = [
        (i, "x y", *(yes if name in tags else no for name in "abc")) for i, tags in enumerate(TAGS)
    ]
    assert pairs(saved(delimited(rows, ("id", "text", *"abc")))) == [
        ("x y", *tags) for tags in TAGS
    ]


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["[0, 1, 0]", "[1, 0, 1]"], [("1",), ("0", "2")]),
        (["[0. 1. 0.]", "[1. 0. 1.]"], [("1",), ("0", "2")]),
        (["[0]", "[0, 1]", "[1]"], [("0",), ("0", "1"), ("1",)]),
        (["3", "3,0", "0", "12,3"], [("3",), ("0", "3"), ("0",), ("12", "3")]),
        (["0,0", "1,0"], [("0",), ("1",)]),
        ([0.83, 0.17, 1, 0], [("1",), ("0",), ("1",), ("0",)]),
        (["0,83", "0,2", "75%"], [("1",), ("0",), ("1",)]),
        ([1, "True", "FALSE", 0], [("1",), ("1",), ("0",), ("0",)]),
        (["Not spam", "not  spam", "NOTSPAM", "Spam"], [("not spam",)] * 3 + [("Spam",)]),
        (["Food, drink", "Toys", "C#"], [("Food, drink",), ("Toys",), ("C#",)]),
        (["spam.", "spam", "ham"], [("spam",), ("spam",), ("ham",)]),
        ([-1, 1, 4.5], [("-1",), ("1",), ("4.5",)]),
    ],
)
def test_what_labels_mean(saved, cells, expected):
    assert [
        row[1:] for row in pairs(saved(delimited([("x y", cell) for cell in cells])))
    ] == expected


@pytest.mark.parametrize("labels", [("0", "1"), ("NUM:date", "LOC:city")])
def test_a_label_and_a_space_before_each_text(saved, labels):
    rows = [(text, labels[label == "nice"]) for text, label in ROWS]
    assert pairs(saved(lines("{1} {0}")(rows), "train.label")) == rows


def test_prodigys_answer_comes_before_its_cats(saved):
    rows = [
        {"text": "x", "accept": ["a"], "cats": {"a": 0.1, "b": 0.9}, "answer": answer}
        for answer in ("accept", "ignore")
    ]
    assert pairs(saved("\n".join(map(json.dumps, rows)), "a.jsonl")) == [("x", "a")]


def test_texts_in_several_columns(saved):
    split = [(*text.split(" ", 1), label) for text, label in ROWS]
    assert (
        pairs(saved(delimited(split, ("first", "rest", "label"))), text_column=["first", "rest"])
        == ROWS
    )
    split = [(text[:8], text[8:], label) for text, label in ROWS[:8]]
    assert pairs(saved(delimited(split, ("Subject", "Message", "label")))) == ROWS[:8]
    assert pairs(saved("v1,v2,,\n" + lines("{1},{0},")(ROWS))) == ROWS
    with pytest.raises(DebiasError, match="line 3: the label 'poor' is in an unnamed column"):
        pairs(saved("text,label,,\n" + lines("{0},{1},")(ROWS)))


def test_an_unclosed_quote_in_a_quoted_tsv_is_named(saved):
    content = "label\ttext\n" + lines('{1}\t"{0}"')(ROWS).replace('smelled."', "smelled.", 1)
    with pytest.raises(DebiasError, match="line 5: a quotation mark"):
        pairs(saved(content, "a.tsv"))


@pytest.mark.parametrize(
    "name, header",
    [("a.txt", ""), ("a.csv", ""), ("a.csv", "text\n"), ("a.csv", "Feedback\n"), ("a", "")],
)
@pytest.mark.parametrize("ending", ["", "; that is all", ", I think", " @anna"])
def test_one_text_on_each_line(saved, name, header, ending):
    texts = [text + ending for text, _ in ROWS]
    path = saved(header + "\n".join(texts), name)
    assert list(read_texts(path, Layout())) == texts
    with pytest.raises(DebiasError, match="found no labels"):
        pairs(path)


def test_options_settle_what_is_unclear(saved):
    assert pairs(
        saved("a b%c\nd e%f\n", "a.txt"),
        separator="%",
        header=False,
        text_column="1",
        label_column="2",
    ) == [("a b", "c"), ("d e", "f")]
    assert pairs(saved('text,label\nx,a/b\ny,"c,d"'), label_separator="/") == [
        ("x", "a", "b"),
        ("y", "c,d"),
    ]
    with pytest.raises(DebiasError, match="2 texts, and .* 1 labels"):
        pairs(saved("a b\nc d", "a.txt"), labels_file=saved("x", "b.txt"))


def test_limits(saved, monkeypatch):
    with pytest.raises(DebiasError, match="line 2: the label has 201 characters"):
        pairs(saved(delimited([("x", "y" * 201)])))
    with pytest.raises(DebiasError, match="the group has 201 characters"):
        pairs(saved(delimited([("x", "a", "y" * 201)], ("text", "label", "g"))), group_column="g")
    with pytest.raises(DebiasError, match="line 2 is too long.*200 for a label"):
        pairs(saved("text,label\nx," + "y" * 50_000_000))
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(DebiasError, match="unpacked"):
        pairs(saved(gzip.compress(delimited(ROWS * 99).encode()), "a.csv.gz"))


@needs_shared
def test_the_reported_files():
    folder = SHARED.parent / "inputs" / "files"
    clean = pairs(folder / "clean.csv")
    same = """clean.csv.gz no-header.tsv no-header.csv fasttext.txt at-sign.txt
        pandas-default.json label-case.csv
        spilled-text.csv title-and-body.csv total-row.xlsx class-names.parquet"""
    assert [name for name in same.split() if pairs(folder / name) != clean] == []
    assert pairs(folder / "pair_text.txt", labels_file=folder / "pair_labels.txt") == clean
    assert list(read_texts(folder / "pair_text.txt", Layout())) == [text for text, _ in clean]
    assert sum(";" in text for text in read_texts(folder / "one-column.csv", Layout())) == 60
    assert pairs(folder / "russian-cp1251.csv")[0][0].startswith("Чайник")
    with pytest.raises(DebiasError, match=r"line \d+: a quotation mark"):
        pairs(folder / "unclosed-quote.tsv")
    counts = {"one-and-true.jsonl": [30, 30], "rater-fractions.csv": [30, 30]} | {
        path.name: [20, 30, 30] for path in folder.glob("tags-*")
    }
    for name, expected in counts.items():
        assert (
            sorted(Counter(x for row in pairs(folder / name) for x in row[1:]).values()) == expected
        ), name
