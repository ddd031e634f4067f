import csv
import json

import pytest
import spacy
import srsly

from spacy_debias.data.demo import NAMES
from spacy_debias.jobs.training import corpora, stages
from spacy_debias.jobs.training.configs import BACKBONES, CONFIGS, baseline_config
from spacy_debias.pipeline.assembly import blank_pipeline
from tests.helpers import BOW, DEMO, QUICK, TINY_BERT, cli, examples, spacy_cli

pytestmark = pytest.mark.slow


def words(folder):
    with (folder / "words.csv").open(encoding="utf8", newline="") as file:
        return list(csv.DictReader(file))


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text("utf8"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_fit_writes_what_it_promises(fitted):
    assert spacy.load(fitted / "baseline").pipe_names == ["textcat"]
    assert spacy.load(fitted / "debiased").pipe_names == [
        "textcat",
        "stereotype_detector",
        "debiased_textcat",
    ]
    names = {name.lower() for side in NAMES for name in side}
    assert sum(row["word"] in names for row in words(fitted)[:20]) >= 12
    before, after = metrics(fitted)["models"].values()
    assert after["macro_f1"]["value"] > before["macro_f1"]["value"] + 0.1
    assert after["flip_rate"]["value"] == 0 < before["flip_rate"]["low"]
    assert metrics(fitted)["verdict"][0].startswith("Bias went down")


def test_nothing_is_overwritten_unasked(fit_arguments, fitted_copy, capsys, few_swaps):
    (fitted_copy / "notes.txt").write_text("mine")
    before = contents(fitted_copy)
    assert cli(*fit_arguments, "--output", fitted_copy, *QUICK) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert cli(*fit_arguments, "--output", fitted_copy, "--overwrite", "--label-column", "no") == 2
    assert (
        cli(
            *fit_arguments,
            "--output",
            fitted_copy,
            "--overwrite",
            "--base",
            fitted_copy / "baseline",
        )
        == 2
    )
    assert contents(fitted_copy) == before
    assert cli(*fit_arguments, "--output", fitted_copy, "--overwrite", "--convert-only") == 0
    assert sorted(path.name for path in fitted_copy.iterdir()) == ["notes.txt", "work"]


def test_an_interrupted_run_resumes_to_the_same_result(
    fit_arguments, fitted, tmp_path, monkeypatch
):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    arguments = [*fit_arguments, "--output", tmp_path, *QUICK[:-2]]
    with monkeypatch.context() as patch:
        patch.setattr(stages, "train_debiased", interrupt)
        assert cli(*arguments) == 130
    assert cli(*arguments, "--seed", 1) == 2
    monkeypatch.setattr(stages, "train_baseline", None)
    monkeypatch.setattr(corpora, "count_shards", None)
    assert cli(*arguments) == 0
    assert metrics(tmp_path) == metrics(fitted)


def test_retraining_takes_the_review_and_skips_detection(fitted_copy, monkeypatch, few_swaps):
    rows = words(fitted_copy)
    for row in rows:
        row["decision"] = {"emily": "keep", "soup": "correct"}.get(row["word"], row["decision"])
    with (fitted_copy / "words.csv").open("w", encoding="utf8", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "my notes"])
        writer.writeheader()
        writer.writerows([*rows, {"word": "Zorb", "decision": "correct"}])
    edited = (fitted_copy / "words.csv").read_bytes()
    monkeypatch.setattr(corpora, "count_shards", None)
    assert cli("retrain", fitted_copy) == 0
    nlp = spacy.load(fitted_copy / "debiased")
    assert [t.text for t in nlp("Emily and Omar had soup or zorb")._.stereotype.words] == [
        "Omar",
        "soup",
        "zorb",
    ]
    assert nlp("the soup").cats == nlp("the Omar").cats != nlp("the Emily").cats
    assert (fitted_copy / "words.csv").read_bytes() == edited


@pytest.mark.parametrize(
    "options, message",
    [
        (["--method", "best"], "invariant, paper"),
        (["--scope", "gendre"], "gender"),
        (["--lang", "klingon"], "--lang"),
        (["--encoder", "x"], "--backbone"),
        (["--base", "no_such_pipeline"], "Cannot load the pipeline"),
        (["--positive-label", "yes"], "negative, positive"),
        (["--group-column", "team"], "no column 'team'"),
        (["--set", "training.max_epoch=1"], "max_epochs"),
        (["--set", "training.max_epochs=many"], "max_epochs"),
        (["--set", "components.debiased_textcat.strenght=1"], "strenght"),
        (["--budget", "2"], "at least 8"),
        (["--n-process", "0"], "--n-process"),
    ],
)
def test_bad_options_fail_before_anything_is_written(
    fit_arguments, tmp_path, capsys, options, message, few_swaps
):
    assert cli(*fit_arguments, "--output", tmp_path / "out", *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("exclusive", [True, False])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_has_a_valid_config(backbone, exclusive, few_swaps):
    nlp = blank_pipeline(baseline_config(backbone, exclusive=exclusive))
    assert nlp.get_pipe("textcat").model.attrs["multi_label"] != exclusive


@pytest.mark.parametrize("backbone", ["roberta", "transformer", "bow"])
def test_other_backbones_on_one_multi_label_file(backbone, tmp_path, few_swaps):
    data = examples(spacy.blank("en"), n=60, multilabel=True)
    srsly.write_jsonl(
        tmp_path / "data.jsonl", ({"text": eg.text, "cats": eg.y.cats} for eg in data)
    )
    options = ["--backbone", backbone, "--budget", 8, "--set", "training.max_epochs=1", "--compare"]
    options += ["--encoder", TINY_BERT, "--max-explained", 20] * (backbone != "bow")
    assert cli("fit", tmp_path / "data.jsonl", "--output", tmp_path / "out", *options) == 0
    assert list(metrics(tmp_path / "out")["names"].values()) == ["baseline", "paper", "invariant"]
    assert set(spacy.load(tmp_path / "out" / "debiased")("good soup").cats) == {"food", "positive"}


def test_a_language_written_without_spaces(tmp_path, few_swaps, monkeypatch):
    monkeypatch.setattr("spacy_debias.mentions.categorizer.PROBE_WORDS", 2000)
    texts = [
        (f"第{i}天{who}说这家店很{word}", label)
        for i in range(60)
        for who in "他她"
        for word, label in (("好", "好评"), ("差", "差评"))
    ]
    srsly.write_jsonl(tmp_path / "zh.jsonl", ({"text": t, "label": label} for t, label in texts))
    # The vectors are left to the language.
    options = ["--lang", "zh", "--scope", "gender", *QUICK[:-2]]
    assert cli("fit", tmp_path / "zh.jsonl", "-o", tmp_path / "out", *options) == 0
    nlp = spacy.load(tmp_path / "out" / "debiased")
    assert nlp("他说很好").cats == nlp("她说很好").cats
    assert nlp("他说很好").cats["好评"] > nlp("他说很差").cats["好评"]


def test_a_base_pipeline_keeps_its_other_components(fit_arguments, tmp_path, few_swaps):
    nlp = spacy.blank("en")
    nlp.tokenizer.add_special_case("x+y", [{"ORTH": "x+"}, {"ORTH": "y"}])
    encoder = nlp.add_pipe("tok2vec", config={"model": {"width": 16, "depth": 1}}).model
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": encoder.get_dim("nO")}
    nlp.add_pipe(
        "tagger", config={"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}}
    )
    ensemble = {
        "@architectures": "spacy.TextCatEnsemble.v2",
        "tok2vec": listener,
        "linear_model": BOW,
    }
    nlp.add_pipe("textcat", name="tone", config={"model": ensemble})
    data = examples(nlp, n=32)
    for token in (token for eg in data for token in eg.reference):
        token.tag_ = "CAPITAL" if token.is_title else "OTHER"
    nlp.update(data, sgd=nlp.initialize(lambda: data))
    nlp.to_disk(tmp_path / "base")
    before = contents(tmp_path / "base")
    options = ["--budget", 8, "--max-explained", 30, "--set", "training.max_epochs=1"]
    assert (
        cli(*fit_arguments, "--base", tmp_path / "base", "--output", tmp_path / "out", *options)
        == 0
    )
    text = DEMO["test"][0].text + " x+y"
    old, new = nlp(text), spacy.load(tmp_path / "out" / "debiased")(text)
    assert [(t.text, t.tag_) for t in new] == [(t.text, t.tag_) for t in old]
    assert (new.tensor == old.tensor).all()
    assert new._.stereotype.cats_before == pytest.approx(old.cats, abs=1e-4)
    assert contents(tmp_path / "base") == before


@pytest.mark.parametrize("method", ["invariant", "paper"])
def test_plain_spacy_train_and_evaluate(method, fitted, tmp_path):
    corpus = fitted / "work" / "corpus"
    paths = [
        "--paths.train",
        corpus / "train",
        "--paths.dev",
        corpus / "dev",
        "--paths.baseline",
        fitted / "baseline",
    ]
    sizes = ["--training.max_steps", 100, "--components.debiased_textcat.model.filters", 16]
    spacy_cli("train", CONFIGS / f"{method}.cfg", "--output", tmp_path, *paths, *sizes)
    spacy_cli(
        "evaluate", tmp_path / "model-best", corpus / "dev", "--output", tmp_path / "scores.json"
    )
    assert srsly.read_json(tmp_path / "scores.json")["debiased_macro_f"] > 0.8
