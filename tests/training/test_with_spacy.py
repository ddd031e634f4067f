"""Where the package must agree with spaCy and its other libraries."""

import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.tokens import DocBin
from spacy.training import Corpus
from spacy.training.initialize import init_nlp

from spacy_debias import DebiasError, audit, debias, workers
from spacy_debias.adapters.spacy_pipeline import classifier_of
from spacy_debias.jobs.training.configs import CONFIGS
from tests.helpers import (
    BOW,
    DEMO,
    QUICK,
    SMALL_CNN,
    TINY_BERT,
    classifier,
    cli,
    clone,
    examples,
    spacy_cli,
    train,
)
from tests.pipeline.test_any_classifier import MEAN, pooled

pytestmark = pytest.mark.slow

TEXTS = [record.text for record in DEMO["test"][:40]]


def assert_scores_are_the_pipelines(nlp):
    expected = [list(doc.cats.values()) for doc in nlp.pipe(TEXTS[:8])]
    found = classifier_of(nlp, "textcat")(TEXTS[:8])
    assert found.std(axis=0).min() > 1e-4
    assert found.tolist() == [pytest.approx(row, abs=1e-4) for row in expected]


def test_a_textcat_that_listens_to_a_curated_transformer():
    nlp, sizes = (
        spacy.blank("en"),
        {
            "hidden_width": 128,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_width": 512,
            "embedding_width": 128,
        },
    )
    model = {
        "@architectures": "spacy-curated-transformers.BertTransformer.v1",
        "vocab_size": 30522,
        "piece_encoder": {"@architectures": "spacy-curated-transformers.BertWordpieceEncoder.v1"},
        "with_spans": {"@architectures": "spacy-curated-transformers.WithStridedSpans.v1"},
        **{key: size for key, size in sizes.items() if key != "embedding_width"},
    }
    nlp.add_pipe("curated_transformer", name="encoder", config={"model": model})
    loader = {
        "@model_loaders": "spacy-curated-transformers.HFPieceEncoderLoader.v1",
        "name": TINY_BERT,
    }
    nlp.config["initialize"]["components"]["encoder"] = {"piecer_loader": loader}
    listener = {
        "@architectures": "spacy-curated-transformers.LastTransformerLayerListener.v1",
        "width": 128,
        "pooling": MEAN,
    }
    nlp.add_pipe("textcat", config={"model": pooled(listener)})
    data = examples(nlp, n=32)
    nlp.initialize(lambda: data)
    # Random weights serve as well as trained ones, and that library cannot train with numpy 2.4.
    output = nlp.get_pipe("textcat").model.get_ref("output_layer")
    output.set_param("W", np.random.default_rng(0).normal(size=(2, 128)).astype("f"))
    assert_scores_are_the_pipelines(nlp)


def test_a_transformer_that_needs_the_sentencizer():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    spans = {"@span_getters": "spacy-transformers.sent_spans.v1"}
    nlp.add_pipe("transformer", config={"model": {"name": TINY_BERT, "get_spans": spans}})
    listener = {"@architectures": "spacy-transformers.TransformerListener.v1", "pooling": MEAN}
    nlp.add_pipe("textcat", config={"model": pooled(listener)})
    data = examples(nlp, n=32)
    for eg in data:
        nlp.get_pipe("sentencizer")(eg.predicted)
    nlp.update(data, sgd=nlp.initialize(lambda: data))
    assert_scores_are_the_pipelines(nlp)


def test_threads_share_a_textrcnn():
    nlp = classifier({"@architectures": "spacy_debias.TextRCNN.v1", "hidden": 8}, n=32, epochs=1)
    expected = [nlp(text).cats for text in TEXTS]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: nlp(text).cats, TEXTS * 10)) == expected * 10


READ_ONLY = """
import numba.core.caching as caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
import numpy as np
from spacy_debias.attribution import shapley_textcnn
from spacy_debias.models import convolution
print(convolution.project(np.ones((2, 3), "f"), np.ones((16, 3), "f")).shape)
"""


def test_compiled_code_runs_where_nothing_can_be_written():
    assert (
        subprocess.check_output([sys.executable, "-c", READ_ONLY], text=True).strip() == "(2, 16)"
    )


def test_a_multilabel_textcats_own_threshold_is_used(tmp_path, capsys):
    nlp = classifier(BOW | {"exclusive_classes": False}, "textcat_multilabel", n=32, epochs=1)
    nlp.get_pipe("textcat_multilabel").cfg["threshold"] = 0.01
    nlp.to_disk(tmp_path / "nlp")
    (tmp_path / "texts.txt").write_text("a dreadful room")
    assert cli("predict", tmp_path / "nlp", tmp_path / "texts.txt") == 0
    assert '"labels": ["positive", "food"]' in capsys.readouterr().out
    metrics = audit(nlp, [eg.reference for eg in examples(nlp, multilabel=True)]).to_dict()
    assert metrics["models"]["textcat_multilabel"]["recall"]["value"] == 1


@pytest.fixture
def paths(fitted):
    corpus = fitted / "work" / "corpus"
    return {"paths.train": str(corpus / "train"), "paths.dev": str(corpus / "dev")}


def test_an_untrained_textcat_gets_no_word_table():
    nlp = spacy.blank("en")
    nlp.add_pipe("textcat", config={"model": SMALL_CNN})
    nlp.add_pipe("stereotype_detector")
    with pytest.raises(DebiasError, match="Train it first"):
        nlp.initialize(lambda: examples(nlp))


def test_a_streamed_corpus_gives_the_whole_word_table(fitted, paths):
    overrides = paths | {"paths.baseline": str(fitted / "baseline"), "training.max_epochs": -1}
    nlp = init_nlp(spacy.util.load_config(CONFIGS / "invariant.cfg", overrides))
    tables = [
        own.get_pipe("stereotype_detector").table for own in (nlp, spacy.load(fitted / "debiased"))
    ]
    assert tables[0].words == tables[1].words


def test_a_sourced_detector_is_caught_with_the_same_vocab_and_labels(invariant):
    source = clone(invariant)
    nlp = spacy.blank("en", vocab=source.vocab)
    nlp.add_pipe("textcat", config={"model": BOW})
    train(nlp, n=32, epochs=1).add_pipe("stereotype_detector", source=source)
    with pytest.raises(DebiasError, match="bind"):
        nlp(TEXTS[0])


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.cfg")), ids=lambda path: path.stem)
def test_spacy_debug_accepts_the_config(path, fitted, paths, capsys):
    if path.stem in ("invariant", "paper"):
        paths["paths.baseline"] = str(fitted / "baseline")
    elif path.stem in ("hybrid", "roberta", "transformer"):
        paths["components.textcat.model.name"] = TINY_BERT
    debug_config(path, overrides=paths)
    debug_data(path, config_overrides=paths, silent=False, no_format=True)
    printed = capsys.readouterr().out
    assert "Config is valid" in printed and "checks passed" in printed


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_an_encoder_in_half_precision_is_fine_tuned(precision, tmp_path):
    import torch
    from transformers import AutoModel, AutoTokenizer

    AutoModel.from_pretrained(TINY_BERT).to(getattr(torch, precision)).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(TINY_BERT).save_pretrained(tmp_path)
    model = {
        "@architectures": "spacy_debias.Transformer.v1",
        "name": str(tmp_path),
        "frozen": False,
    }
    trained = classifier(model, n=16, epochs=1).get_pipe("textcat").model
    (encoder,) = (node.transformer for node in trained.walk() if hasattr(node, "transformer"))
    before, after = (
        own.encoder.layer[0].output.dense.weight.detach()
        for own in (AutoModel.from_pretrained(tmp_path), encoder)
    )
    assert (before.dtype, after.dtype) == (getattr(torch, precision), torch.float32)
    assert after.isfinite().all() and (after != before.float()).float().mean() > 0.9


def test_a_worker_takes_the_gpu_that_was_asked_for(baseline, monkeypatch):
    asked = []
    monkeypatch.setattr(spacy, "require_gpu", asked.append)
    pipeline = baseline.config.to_str(), baseline.to_bytes()
    job = workers.Job(os.urandom(8).hex(), *pipeline, lambda nlp: nlp, 1, pickle.dumps({}))
    assert workers._work("a text", job).cats and asked == [1]


EVENTS = []
spacy.registry.callbacks(
    "tests.before_update.v1", func=lambda: lambda nlp, info: EVENTS.append(("update", nlp))
)
spacy.registry.loggers(
    "tests.Logger.v1",
    func=lambda: (
        lambda nlp, *files: (
            lambda info: info and EVENTS.append(("log", info["step"])),
            lambda: None,
        )
    ),
)


def trained_with(baseline, **training):
    nlp = clone(baseline)
    overrides = {f"training.{key}": value for key, value in {"max_steps": 6, **training}.items()}
    return debias(nlp, examples(nlp, n=64), examples(nlp, "dev", 32), overrides=overrides)


def test_callbacks_loggers_and_eval_frequency_work(baseline):
    hooks = {
        "before_update": {"@callbacks": "tests.before_update.v1"},
        "logger": {"@loggers": "tests.Logger.v1"},
    }
    nlp = trained_with(baseline, eval_frequency=3, **hooks)
    assert [step for kind, step in EVENTS if kind == "log"] == [0, 3, 6]
    assert [own for kind, own in EVENTS if kind == "update"] == [nlp] * 7


def stamped_copy(nlp):
    copy = clone(nlp)
    copy.meta["stamp"] = nlp.pipe_names
    return copy


spacy.registry.callbacks("tests.stamped_copy.v1", func=lambda: stamped_copy)
STAMPING = {"@callbacks": "tests.stamped_copy.v1"}


def test_the_pipeline_that_before_to_disk_returns_is_the_result(baseline):
    nlp = trained_with(baseline, before_to_disk=STAMPING)
    assert nlp.meta["stamp"] == nlp.pipe_names
    assert nlp(TEXTS[0]).cats == pytest.approx(trained_with(baseline)(TEXTS[0]).cats)


def test_and_is_what_fit_saves(fit_arguments, tmp_path, few_swaps):
    stamping = f"training.before_to_disk={json.dumps(STAMPING)}"
    assert cli(*fit_arguments, "-o", tmp_path, *QUICK, "--set", stamping) == 0
    for name in ("baseline", "debiased"):
        nlp = spacy.load(tmp_path / name)
        assert nlp.meta["stamp"] == nlp.pipe_names


@pytest.fixture(scope="module")
def usual_scores(baseline):
    first, again = (trained_with(baseline, eval_frequency=2)(TEXTS[0]).cats for _ in range(2))
    assert first == again
    return first


@pytest.mark.parametrize(
    "training",
    [{"seed": 5}, {"accumulate_gradient": 4}, {"score_weights": {"debiased_calibrated_f": -1.0}}],
    ids=str,
)
def test_one_training_key_changes_the_result(baseline, usual_scores, training):
    assert trained_with(baseline, eval_frequency=2, **training)(TEXTS[0]).cats != usual_scores


@pytest.mark.parametrize("lang, text, tokens", [("zh", "很好", 2), ("en", "isn't it", 3)])
def test_a_shipped_config_takes_the_languages_own_tokenizer(lang, text, tokens):
    config = spacy.util.load_config(CONFIGS / "bow.cfg", {"nlp.lang": lang})
    assert len(spacy.util.load_model_from_config(config, auto_fill=True).make_doc(text)) == tokens


def test_spacy_train_saves_each_checkpoint_as_it_was_scored(baseline, tmp_path):
    """Few texts are positive, so a model with no calibration misses most of them."""
    for split in ("train", "dev"):
        docs = [eg.reference for eg in examples(baseline, split, 400)]
        docs = [doc for i, doc in enumerate(docs) if doc.cats["negative"] or i % 5 == 0]
        DocBin(docs=docs).to_disk(tmp_path / f"{split}.spacy")
    baseline.to_disk(tmp_path / "baseline")
    settings = {
        **{f"paths.{split}": tmp_path / f"{split}.spacy" for split in ("train", "dev")},
        "paths.baseline": tmp_path / "baseline",
        "components.debiased_textcat.model.vectors": TINY_BERT,
        "training.max_steps": 20,
        "training.eval_frequency": 10,
    }
    options = [f"--{key}={value}" for key, value in settings.items()]
    spacy_cli("train", CONFIGS / "invariant.cfg", "--output", tmp_path, *options)
    nlp = spacy.load(tmp_path / "model-best")
    scores = nlp.evaluate(list(Corpus(tmp_path / "dev.spacy")(nlp)))
    assert nlp.get_pipe("debiased_textcat").sigma > 0
    assert scores["debiased_macro_f"] == pytest.approx(
        nlp.meta["performance"]["debiased_calibrated_f"]
    )
