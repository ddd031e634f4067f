import csv
import io
import json

import openpyxl
import pyarrow.parquet
import pytest
import spacy
from spacy.tokens import DocBin

from spacy_debias import DebiasError
from spacy_debias.data import files
from spacy_debias.data.reader import read_records, read_texts
from spacy_debias.data.source import Layout

ROWS = [
    ("Café, “très” bon", "1"),
    ('two\nlines; "quoted" words', "2"),
    ("NA", "None"),
    ("null", "NA"),
    ("=1+1", "1"),
]
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]


def delimited(data=ROWS, header=("text", "label"), **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | options).writerows([header, *data])
    return out.getvalue()


def lines(objects):
    return "\n".join(map(json.dumps, objects))


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **layout):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_records(path, Layout(**layout))

    return read


def pairs(records):
    return [(record.text, *record.positives) for record in records]


VARIANTS = {
    "clean.csv": delimited(),
    "semicolon.csv": delimited(delimiter=";"),
    "pipe.txt": delimited(delimiter="|"),
    "tabs.tsv": delimited(delimiter="\t"),
    "tabs.CSV": delimited(delimiter="\t", quoting=csv.QUOTE_ALL),
    "declared.csv": "sep=;\n" + delimited(delimiter=";"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.csv": delimited().encode("utf-16"),
    "utf16-no-bom.csv": delimited().encode("utf-16-be"),
    "windows.csv": delimited().replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": delimited().replace("\n", "\r"),
    "title.csv": "Tickets, all teams\nExported today\n\n" + delimited(),
    "empty-rows.csv": delimited([("", ""), *ROWS[:2], (), (" ", ""), *ROWS[2:]]),
    "header.csv": delimited(header=(" TEXT ", "Label\u00a0")),
    "named.csv": delimited(header=("Message body", "Category")),
    "spaces.csv": delimited([(f" {text} ", f" {label} ") for text, label in ROWS]),
    "padded-quotes.csv": delimited(quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "floats.csv": delimited([(t, f"{label}.0" if label.isdigit() else label) for t, label in ROWS]),
    "exponents.csv": delimited([(t, {"1": "1.00E+00", "2": "２"}.get(x, x)) for t, x in ROWS]),
    "hard-spaces.csv": delimited().replace(" ", "\u00a0"),
    "header-twice.csv": delimited([*ROWS[:2], ("text", "label"), *ROWS[2:]]),
    "clean.jsonl": lines(OBJECTS),
    "bom.jsonl": (lines(OBJECTS).replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
    "numbers.jsonl": lines([OBJECTS[0] | {"label": 1}, OBJECTS[1] | {"label": 2.0}, *OBJECTS[2:]]),
    "keys.jsonl": lines({"Text": t, "LABELS": [label]} for t, label in ROWS),
    "cats.jsonl": lines({"text": t, "cats": {label: 1, "other": 0}} for t, label in ROWS),
    "prodigy.jsonl": lines(
        [{"text": t, "accept": [label], "answer": "accept"} for t, label in ROWS]
        + [{"text": "x", "accept": ["1"], "answer": "ignore"}]
    ),
    "list.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}, indent=2),
    "lines.json": lines(OBJECTS),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_files_as_people_save_them(read, name):
    assert pairs(read(VARIANTS[name], name)) == ROWS


def test_a_tsv_with_no_quoting_loses_no_row(read):
    data = [('"It opens', "a"), ("between", "b"), ('and closes"', "a")]
    assert pairs(read("text\tlabel\n" + "\n".join(map("\t".join, data)), "raw.tsv")) == data


def test_a_workbook_with_a_title_and_a_cover_sheet(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in (
        ["Tickets"],
        [],
        [None, "Text", "Label"],
        [None, ROWS[0][0], 1.0],
        [],
        [None, 42, "NA"],
    ):
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    assert pairs(read(None, "data.xlsx")) == [ROWS[0], ("42", "NA")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(DebiasError, match="`sheet`"):
        read(None, "data.xlsx")
    assert len(read(None, "data.xlsx", sheet="data")) == 2


def test_parquet_and_docbin(read, tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(OBJECTS), tmp_path / "data.parquet")
    docs = list(spacy.blank("en").pipe(text for text, _ in ROWS))
    for doc, (_, label) in zip(docs, ROWS):
        doc.cats = {label: 1.0}
    assert (
        pairs(read(None, "data.parquet"))
        == pairs(read(DocBin(docs=docs).to_bytes(), "d.spacy"))
        == ROWS
    )


def test_lists_in_cells_and_prodigys_yes_or_no(read):
    assert pairs(read(delimited([("x", "['a', 'b']"), ("y", "[]")]))) == [("x", "a", "b"), ("y",)]
    (record,) = read(lines([{"text": "x", "label": "a", "answer": "reject"}]), "p.jsonl")
    assert (record.cats, record.complete) == ({"a": 0}, False)


def test_choices_and_skipped_rows_are_said_aloud(read, caplog):
    caplog.set_level("INFO", "spacy_debias")
    data = [
        (7, "the first text", "x"),
        (8, "", "y"),
        (9, "the third text", ""),
        (10, "and a fourth", "y"),
    ]
    assert len(read(delimited(data, ("id", "Complaint", "Team")))) == 2
    assert "text from 'complaint', labels from 'team'" in caplog.text
    assert "1 row(s): no text, first at line 3" in caplog.text
    assert "1 row(s): no label, first at line 4" in caplog.text


FAULTS = {
    "comma.csv": ("text,label\nfine,a\nwell, no,b\nok,a", "line 3: the row has 3 cell"),
    "short.csv": ("text,label\nfine,a\nbroken\nok,a", "line 3: the row has 1 cell"),
    "quote.csv": ('text,label\nfine,a\n"open,b\nok,a', "line 3: a quotation mark"),
    "twice.csv": ("text,label,Label\nx,a,b", "2 columns named 'label'"),
    "unclear.csv": (
        "text,label_a,label_b\nx,1,1\ny,2,2",
        "`label_column` one of: label_a, label_b",
    ),
    "empty.csv": ("", "no rows"),
    "split.csv": ("text,label,split\nx,a,holdout", "line 2: the split is 'holdout'"),
    "mixed.csv": ("text,label\nCafé,a\n".encode() + b"Caf\xe9,b", "line 3.*not valid UTF-8"),
    "broken.jsonl": (lines(OBJECTS[:2]) + '\n{"text": "cut', "line 3: this is not valid JSON"),
    "broken-first.jsonl": ('{"text": "cut\n' + lines(OBJECTS), "line 1: this is not valid JSON"),
    "scalar.jsonl": (lines(OBJECTS[:1]) + "\n3", "line 2: expected an object"),
    "soft.jsonl": (lines([{"text": "x", "cats": {"a": 7}}]), "line 1.*Use 0 or 1"),
    "long.jsonl": (lines([{"text": "x" * 1_000_001, "label": "a"}]), "line 1.*limit is 1,000,000"),
    "ids.jsonl": (lines({"text": "x", "label": i} for i in range(1001)), "more than 1000 labels"),
    "fake.xlsx": ("text,label", "cannot be opened"),
    "fake.parquet": ("text,label", "cannot be opened"),
    "fake.spacy": ("text,label", "cannot be opened"),
    "old.xls": ("x", "Save it as one of"),
    "absent.csv": (None, "does not exist"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_the_file_row_and_cause(read, name):
    content, message = FAULTS[name]
    with pytest.raises(DebiasError, match=f"{name}.*{message}"):
        read(content, name)


def test_a_file_over_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(DebiasError, match="the limit is"):
        read(delimited())


def test_texts_need_no_labels_and_keep_their_places(tmp_path):
    (tmp_path / "one.csv").write_text('text\nfirst one\n"second, too"\n')
    assert list(read_texts(tmp_path / "one.csv", Layout())) == ["first one", "second, too"]
    (tmp_path / "two.jsonl").write_text('{"text": ""}\n{"text": "half \\ud83d"}')
    assert list(read_texts(tmp_path / "two.jsonl", Layout())) == ["", "half \ufffd"]
