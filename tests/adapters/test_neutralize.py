import csv
import gzip
import json
import pickle

import datasets
import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from spacy_debias import DebiasError, Neutralizer, correct, find_mentions, neutralize
from tests.helpers import ODD_TEXTS, cli, pairs

BEFORE = ['Omar, who is Muslim, said "hi".', "The soup was cold.", "We left Iraq."]
AFTER = ['Alex, who is local, said "hi".', "The soup was cold.", "We left Springfield."]


def read_by(texts, score=lambda text: 0.5, **options):
    """A corrected pipeline, and what its model reads for each text."""
    seen = []
    nlp = correct(lambda own: seen.extend(own) or list(map(score, own)), **options)
    seen.clear()
    list(nlp.pipe(texts))
    return nlp, seen


@pytest.mark.parametrize(
    "texts, options",
    [
        ([*BEFORE, *ODD_TEXTS, "She thanked her  Jewish\tfriends."], {}),
        (BEFORE, {"scope": ["place"]}),
        (BEFORE, {"never_correct": ["Omar"], "categories": {"food": {"words": ["soup"]}}}),
        (["Meine Nachbarn sind Muslime, und der Islam ist alt."], {"lang": "de"}),
        (["他是穆斯林。"], {"lang": "zh"}),
    ],
)
def test_it_gives_what_a_corrected_model_reads(texts, options):
    assert neutralize(texts, **options) == read_by(texts, **options)[1] != texts


def test_a_pipeline_lends_its_own_neutral_words_and_reviews():
    nlp, seen = read_by(BEFORE, lambda text: 0.9 if "Alex" in text else 0.1)
    assert neutralize(BEFORE, pipeline=nlp) == seen == [AFTER[0].replace("Alex", "Sam"), *AFTER[1:]]
    nlp.get_pipe("stereotype_detector").review({"Iraq": "keep"})
    assert neutralize(BEFORE, pipeline=nlp)[2] == BEFORE[2]


def test_a_trained_pipeline_gives_words_not_its_signs(invariant, paper):
    assert neutralize(BEFORE, pipeline=invariant) == AFTER
    with pytest.raises(DebiasError, match="reads texts as they are"):
        neutralize(BEFORE, pipeline=paper)
    with pytest.raises(DebiasError, match="brings its own words"):
        neutralize(BEFORE, pipeline=invariant, scope=["name"])


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), max_size=4))
def test_a_text_with_no_mention_stays_as_it_is(texts):
    for text, read, mentions in zip(texts, neutralize(texts), find_mentions(texts), strict=True):
        assert mentions or read == text


def test_the_transformer_in_a_pipeline_makes_groups_score_alike():
    texts, labels = zip(*pairs("train", 200))
    steps = make_pipeline(Neutralizer(), TfidfVectorizer(), LogisticRegression())
    search = GridSearchCV(steps, {"neutralizer__scope": [["name"], ["all"]]}, cv=2)
    model = pickle.loads(pickle.dumps(search.fit(texts, labels).best_estimator_))
    first, second = model.predict_proba(["Emily cooked well", "Hassan cooked well"])
    assert first.tolist() == second.tolist() and "emily" not in model[:-1].get_feature_names_out()


def test_the_transformer_takes_a_column_and_follows_its_parameters():
    frame, step = pandas.DataFrame({"id": [1, 2, 3], "body": BEFORE}), Neutralizer()
    assert step.transform(frame[["body"]]) == step.fit_transform(iter(BEFORE)) == AFTER
    assert step.set_params(scope=[]).transform(frame.body) == BEFORE
    words = make_column_transformer((make_pipeline(Neutralizer(), TfidfVectorizer()), "body"))
    assert "pipeline__springfield" in words.fit(frame).get_feature_names_out()
    assert len(pickle.dumps(step)) < 1000


def run(tmp_path, source, content, target, *options):
    (tmp_path / source).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cli("neutralize", tmp_path / source, "-o", tmp_path / target, *options) == 0
    return tmp_path / target


FILES = {
    "a.csv": ',ID,Text ,note,note\n0,007,"{}, ""hi""\nand bye",=A1,Omar\n1,,,NA,\n',
    "semicolons.csv": "label;text\ngood;We met {}, at last\nbad;The soup\n",
    "no-header.csv": "We met {} today.,good\nThe soup was cold.,bad\nIt was fine.,good\n",
    "one-column.csv": 'text\n"We met {}, at last"\nThe soup\n',
    "spilled.csv": "label,text,,\ngood,We met, {},today\nbad,The soup,,\n",
    "two-texts.csv": "subject,body,by\nAbout {0} again,We met {0},Omar\nA bus,It came,x\n",
    "a.tsv": 'text\tlabel\n{} said "hi"\tgood\nThe soup\tbad\n',
    "lines.txt": "We met {} today\n\nThe soup was cold\n",
    "labelled.txt": "".join(f"We met {{0}} on day {i} .@{'ab'[i % 2]}\n" for i in range(20)),
    "fasttext.txt": "__label__a __label__b We met {}\n__label__a The soup\n",
    "a.jsonl": '{{"Text": "{} é", "id": 1, "meta": {{"by": ["Omar"]}}}}\n{{"id": null}}\n',
    "a.json": '[\n{{"text": "We met {}", "score": 0.1}},\n{{"text": "The soup"}}\n]\n',
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_changes_only_in_its_texts(name, tmp_path):
    written = run(tmp_path, name, FILES[name].format("Fatima"), f"new-{name}")
    assert written.read_bytes().decode() == FILES[name].format("Alex")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheets_file_stays_readable_in_the_spreadsheet(encoding, tmp_path):
    content = "text;label\r\nOmar était au café près d'ici;oui\r\n"
    written = run(tmp_path, "a.csv", content.encode(encoding), "b.csv")
    assert written.read_bytes() == "text;label\nAlex était au café près d'ici;oui\n".encode(
        "utf-8-sig"
    )


FRAME = pandas.DataFrame({"Id": [1, 2, 3], "text": BEFORE, "by": ["Omar", "x", "y"]})
TYPES = {
    "csv": (lambda path: FRAME.to_csv(path, index=False), pandas.read_csv),
    "tsv.gz": (
        lambda path: FRAME.to_csv(path, index=False, sep="\t"),
        lambda path: pandas.read_csv(path, sep="\t"),
    ),
    "jsonl": (
        lambda path: FRAME.to_json(path, orient="records", lines=True),
        lambda path: pandas.read_json(path, lines=True),
    ),
    "xlsx": (lambda path: FRAME.to_excel(path, index=False), pandas.read_excel),
    "parquet": (FRAME.to_parquet, pandas.read_parquet),
}


@pytest.mark.parametrize("target", TYPES)
@pytest.mark.parametrize("source", TYPES)
def test_any_type_is_written_from_any_other(source, target, tmp_path):
    TYPES[source][0](tmp_path / f"a.{source}")
    assert cli("neutralize", tmp_path / f"a.{source}", "-o", tmp_path / f"b.{target}") == 0
    found = TYPES[target][1](tmp_path / f"b.{target}")
    assert found.astype(str).to_dict() == FRAME.assign(text=AFTER).astype(str).to_dict()


def test_a_datasets_file_keeps_its_class_names(tmp_path):
    data = datasets.Dataset.from_dict({"text": [*BEFORE, None], "label": list("abab")})
    data.class_encode_column("label").to_parquet(tmp_path / "a.parquet")
    assert cli("neutralize", tmp_path / "a.parquet", "-o", tmp_path / "b.parquet") == 0
    found = datasets.Dataset.from_parquet(str(tmp_path / "b.parquet"), cache_dir=tmp_path / "cache")
    assert found.to_dict() == {"text": [*AFTER, None], "label": [0, 1, 0, 1]}
    assert found.features["label"].names == ["a", "b"]


def test_a_text_does_not_become_a_formula(tmp_path, capsys):
    line = json.dumps({"text": "=1+1 said Omar \x1b", "n": -2})
    cell = openpyxl.load_workbook(run(tmp_path, "a.jsonl", line, "b.xlsx")).active["A2"]
    assert (cell.data_type, cell.value) == ("s", "=1+1 said Alex _x001B_")
    with gzip.open(run(tmp_path, "a.jsonl", line, "b.csv.gz"), "rt") as file:
        assert list(csv.reader(file))[1] == ["'=1+1 said Alex \x1b", "-2"]
    assert "1 cell(s) begin as a formula does" in capsys.readouterr().err


@pytest.mark.parametrize(
    "target, options, message",
    [
        ("a.jsonl", ["--overwrite"], "other than the input"),
        ("old.csv", [], "--overwrite"),
        ("b.pdf", [], ".csv, .tsv"),
        ("b.csv", ["--scope", "gendre"], "gender"),
        ("b.xlsx", [], "32,767"),
        ("old.csv", ["--overwrite"], "line 1502"),
    ],
)
def test_a_refusal_loses_nothing(target, options, message, tmp_path, capsys):
    lines = [json.dumps({"text": "word " * 7000})] + ['{"text": "Omar"}'] * 1500
    (tmp_path / "a.jsonl").write_text("\n".join(lines + ["{broken"] * ("line" in message)))
    (tmp_path / "old.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cli("neutralize", tmp_path / "a.jsonl", "-o", tmp_path / target, *options) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
