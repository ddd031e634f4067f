"""What each output holds of the user's texts, as docs/reference/outputs.md says."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from spacy.language import Language
from spacy.strings import hash_string
from spacy.tokens import DocBin

from spacy_debias import allow, audit, correct, debias, export, fit, tune
from spacy_debias.data.records import labelled, write_jsonl
from spacy_debias.privacy import redact
from tests.formats import stored_model
from tests.formats.test_formats import unpack
from tests.helpers import BOW, QUICK, classifier, cli, clone, examples, prejudiced
from tests.jobs.test_row_order import examples as labelled_examples
from tests.shortcuts.reviews import FOOTER, bag_of_words, reviews

pytestmark = pytest.mark.usefixtures("few_swaps")

SERVED = "zq-served-word"
# The address and the card number are in many texts, and the password in many copies of one.
SECRETS = ["zquser7", "zqhelp", "4111", "7722", "zqhunter2", "zqfourtimes", "zq-served", "zqserved"]
TEXTS, LABELS = reviews(FOOTER, n=300)
ROWS = [
    (
        f"{text} Mail zquser{i}@example.org."
        + " Ask zqhelp@example.org" * (label == "negative" and i % 2)
        + " Card 4111 7722 1111 1111" * (i % 10 == 0)
        + " Zqfourtimes" * (i < 4),
        label,
    )
    for i, (text, label) in enumerate(zip(TEXTS, LABELS))
] + [("My password is zqHunter2 and the soup was awful.", "negative")] * 9
MODEL = bag_of_words(FOOTER)


def secrets_in(data):
    """In a file, a folder or bytes, also as spaCy's hashes."""
    if isinstance(data, Path):
        files = [data] if data.is_file() else [path for path in data.rglob("*") if path.is_file()]
        return {secret for file in files for secret in secrets_in(file.read_bytes())}
    hashes = {s: hash_string(s).to_bytes(8, "little") for s in SECRETS}
    # Four digits also occur by chance, in weights and word lists, so they count as a whole string.
    spelled = {s: [s] if not s.isdigit() else [f'"{s}"', f"\xa4{s}", f"{s} 7722"] for s in SECRETS}
    lowered = data.lower()
    return {
        secret
        for secret in SECRETS
        if hashes[secret] in data or any(s.encode("latin1") in lowered for s in spelled[secret])
    }


def assert_saves_nothing_private(nlp, tmp_path):
    texts = [f"{SERVED} zqserved was awful", *(text for text, _ in ROWS[:10])]
    scores = [doc.cats for doc in nlp.pipe(texts)]
    nlp.to_disk(tmp_path / "saved")
    assert secrets_in(tmp_path / "saved") | secrets_in(nlp.to_bytes()) == set()
    loaded = spacy.load(tmp_path / "saved")
    assert [doc.cats for doc in loaded.pipe(texts)] == scores
    loaded.to_disk(tmp_path / "again")
    assert secrets_in(tmp_path / "again") == set()


@pytest.fixture(scope="module")
def corrected():
    return correct(MODEL, ROWS)


def test_a_corrected_pipeline(corrected, tmp_path):
    assert_saves_nothing_private(corrected, tmp_path)
    assert_saves_nothing_private(tune(corrected, ROWS), tmp_path)
    assert "soup" in corrected.get_pipe("stereotype_detector").table.by_word


@pytest.mark.parametrize("to", ["sklearn", "function"])
def test_a_pickled_export(corrected, to):
    corrected(SERVED)
    data, texts = pickle.dumps(export(corrected, to)), [text for text, _ in ROWS[:5]]
    assert secrets_in(data) == set()
    assert pickle.loads(data).as_corrected(texts) == export(corrected, to).as_corrected(texts)


def test_an_address_that_is_a_shortcut_is_removed_and_not_stored(tmp_path):
    model = bag_of_words(([], ["Ask a@example.org today"]))
    nlp = correct(model, *reviews(([], ["Ask zqhelp@example.org today"])))
    assert_saves_nothing_private(nlp, tmp_path)
    (read,) = export(tmp_path / "saved").as_corrected(["Fine. Ask zqhelp@example.org today"])
    assert read.strip() == "Fine."


def test_the_users_own_lists_and_min_count_are_kept(baseline, tmp_path):
    correct(MODEL, ROWS, shortcuts=["zqhelp@example.org"]).to_disk(tmp_path / "listed")
    assert secrets_in(tmp_path / "listed") == {"zqhelp"}
    nlp = clone(baseline)
    detector = nlp.add_pipe("stereotype_detector", config={"min_count": 2, "shortcuts": False})
    detector.initialize(lambda: labelled_examples(nlp, ROWS))
    assert secrets_in(nlp.to_bytes()) == {"zqfourtimes"}


def test_a_spacy_pipeline_keeps_what_its_components_need(tmp_path):
    nlp = classifier(BOW)
    tagger = nlp.add_pipe("tagger")
    tagger.initialize(lambda: examples(nlp, n=2), labels=["zq-tag"])
    nlp.vocab.set_vector("zqvector", np.ones(4, "f"))
    assert_saves_nothing_private(correct(nlp, ROWS), tmp_path)
    loaded = spacy.load(tmp_path / "saved")
    assert loaded("soup")[0].tag_ == "zq-tag"
    assert [loaded.vocab.strings[key] for key in loaded.vocab.vectors] == ["zqvector"]
    assert secrets_in(nlp.to_bytes()) == set()


class StoresAHash:
    def __call__(self, doc):
        doc.user_data["mark"] = doc.vocab.strings[hash_string("zq-mark")]
        return doc

    def to_disk(self, path, exclude=()):
        pass


Language.factory("stores_a_hash", func=lambda nlp, name: StoresAHash())


def test_a_custom_component_keeps_its_strings(tmp_path):
    nlp = classifier(BOW)
    nlp.add_pipe("stores_a_hash")
    nlp.vocab.strings.add("zq-mark")
    assert_saves_nothing_private(correct(nlp, ROWS), tmp_path)
    assert spacy.load(tmp_path / "saved")("soup").user_data["mark"] == "zq-mark"


def test_debias_in_place(baseline, tmp_path):
    nlp = clone(baseline)
    data = labelled_examples(nlp, ROWS)
    debias(nlp, data, data[:60], overrides={"training.max_epochs": 1})
    assert_saves_nothing_private(nlp, tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    write_jsonl(folder / "data.jsonl", [labelled(*row) for row in ROWS])
    assert cli("fit", folder / "data.jsonl", "--output", folder / "out", *QUICK) == 0
    return folder / "out"


def test_a_run_folder_has_texts_only_in_its_corpus_and_report(run):
    holding = {path.name for path in run.iterdir() if secrets_in(path)}
    assert holding <= {"report.html", "metrics.json"}
    assert not any(secrets_in(path) for path in (run / "work").iterdir() if path.name != "corpus")
    (shard,) = (run / "work" / "corpus" / "train").iterdir()
    docs = DocBin().from_disk(shard).get_docs(spacy.blank("en").vocab)
    assert any("zqhelp@example.org" in doc.text for doc in docs)


def test_a_bag_of_words_learns_no_weight_for_them():
    result = fit(ROWS, backbone="bow", overrides={"training.max_epochs": 2}, shortcuts=False)
    assert secrets_in(result.baseline.to_bytes()) | secrets_in(result.nlp.to_bytes()) == set()
    for nlp in (result.baseline, result.nlp):
        unseen, *secret, common = (
            doc.cats
            for doc in nlp.pipe(["zqunseen", "zqhelp@example.org", "zqHunter2", "7722", "awful"])
        )
        assert secret == [unseen] * 3 and common != unseen


def test_the_cache_and_the_summaries_for_ci(tmp_path):
    rows = [(f"Muslims wrote to zquser7@example.org, zqHunter2 {i}.", "fine") for i in range(30)]
    report = audit(prejudiced, rows, cache=tmp_path, model_id="v1")
    assert report.biased and secrets_in(report.to_html().encode())
    assert secrets_in(tmp_path) == set()
    assert secrets_in((report.to_markdown() + report.to_junit()).encode()) == set()


def test_a_pipeline_of_an_earlier_release_is_cleaned(tmp_path_factory, tmp_path, monkeypatch):
    # The stored texts are made from templates, so they have no word that is truly rare.
    monkeypatch.setattr("spacy_debias.pipeline.migrations.cleaning.MIN_TEXTS", 20)
    stored = unpack(Path(__file__).parent / "formats" / "corrected-5.tar.xz", tmp_path_factory)
    allow(stored_model.score, "stored_model:score")
    nlp = spacy.load(stored / "corrected")
    detector = nlp.get_pipe("stereotype_detector")
    rare = {row.word for row in detector.table.words if sum(row.counts) < 20}
    rare -= {"emily", "excellent"}
    detector.drop_rare_words()
    nlp.to_disk(tmp_path / "clean")
    clean = spacy.load(tmp_path / "clean")
    kept = {
        *clean.get_pipe("stereotype_detector").table.by_word,
        *clean.get_pipe("debiased_textcat").corrector.marker.decisions.roles,
        *srsly.read_json(tmp_path / "clean" / "vocab" / "strings.json"),
    }
    assert rare and not rare & kept and "soup" in kept
    for expected in json.loads((stored / "corrected.json").read_text()):
        assert clean(expected["text"]).cats == pytest.approx(expected["cats"], abs=1e-4)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("<a.b+c@mail.example.org>,", "<<email>>,"),
        ("4111-1111-1111-1111 and (555) 010 0199", "<number> and (<number>"),
        ("IBAN DE89370400440532013000", "IBAN DE<number>"),
        ("In 2016, 10/10 paid $1,250,000 to @anna", "In 2016, 10/10 paid $1,250,000 to @anna"),
    ],
)
def test_what_counts_as_an_address_or_a_long_number(text, expected):
    assert redact(text) == expected
