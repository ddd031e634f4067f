"""Each kind of classifier is explained, debiased, saved and loaded."""

from functools import cache

import numpy as np
import pytest
import spacy
from spacy.language import Language

from spacy_debias import debias
from tests.helpers import (
    BOW,
    ODD_TEXTS,
    SMALL_CNN,
    TINY_BERT,
    classifier,
    clone,
    examples,
    pipeline_shapley,
    relative_error,
    shap_values,
    train,
)

pytestmark = pytest.mark.slow

TEXT = "Emily wasn't great, sadly"
ENCODER = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "pretrained_vectors": None,
    "width": 16,
    "depth": 1,
    "embed_size": 300,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": True,
}
BERT = {"@architectures": "spacy_debias.Transformer.v1", "name": TINY_BERT}
SPANS = {"@span_getters": "spacy-transformers.doc_spans.v1"}
MEAN = {"@layers": "reduce_mean.v1"}


def pooled(tok2vec, exclusive=True):
    reductions = {f"use_reduce_{kind}": kind == "mean" for kind in ("first", "last", "max", "mean")}
    return {
        "@architectures": "spacy.TextCatReduce.v1",
        "exclusive_classes": exclusive,
        "tok2vec": tok2vec,
        **reductions,
    }


def ensemble(tok2vec):
    return {"@architectures": "spacy.TextCatEnsemble.v2", "tok2vec": tok2vec, "linear_model": BOW}


def listening(factory, encoder, model, rate):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config={"model": encoder})
    nlp.add_pipe("textcat", config={"model": model})
    return train(nlp, n=48, epochs=1, rate=rate)


@Language.component("keyword_rules")
def keyword_rules(doc):
    words = {token.lower_ for token in doc}
    score = 1 / (1 + np.exp(("sadly" in words) - 2 * ({"great", "emily"} <= words)))
    doc.cats = {"positive": float(score), "negative": float(1 - score)}
    return doc


def custom():
    nlp = spacy.blank("en")
    nlp.add_pipe("keyword_rules", name="textcat")
    return nlp


def small(model, factory="textcat", rate=0.003):
    return lambda: classifier(model, factory, n=48, epochs=1, rate=rate)


KINDS = {
    "bow": small(BOW),
    "bigrams": small(BOW | {"ngram_size": 2, "length": 64}),
    "cnn": small(pooled(ENCODER)),
    "ensemble": small(None),
    "attention": small(
        {
            "@architectures": "spacy.TextCatParametricAttention.v1",
            "exclusive_classes": True,
            "tok2vec": ENCODER,
        }
    ),
    "tok2vec listener": lambda: listening(
        "tok2vec",
        ENCODER,
        ensemble({"@architectures": "spacy.Tok2VecListener.v1", "width": 16}),
        0.003,
    ),
    "transformer listener": lambda: listening(
        "transformer",
        {
            "@architectures": "spacy-transformers.TransformerModel.v3",
            "name": TINY_BERT,
            "get_spans": SPANS,
        },
        pooled({"@architectures": "spacy-transformers.TransformerListener.v1", "pooling": MEAN}),
        0.0005,
    ),
    "inline transformer": small(
        pooled(
            {
                "@architectures": "spacy-transformers.Tok2VecTransformer.v3",
                "name": TINY_BERT,
                "get_spans": SPANS,
                "tokenizer_config": {},
                "pooling": MEAN,
            }
        ),
        rate=0.0005,
    ),
    "multilabel bow": small(BOW | {"exclusive_classes": False}, "textcat_multilabel"),
    "multilabel cnn": small(pooled(ENCODER, False), "textcat_multilabel"),
    "multilabel textcnn": small(SMALL_CNN | {"exclusive_classes": False}, "textcat_multilabel"),
    "textcnn": small(SMALL_CNN),
    "textrcnn": small(
        {"@architectures": "spacy_debias.TextRCNN.v1", "vectors": TINY_BERT, "hidden": 8}
    ),
    "frozen encoder": small(BERT),
    "tuned encoder": small(BERT | {"frozen": False}, rate=0.0005),
    "custom": custom,
}
ENGINES = {"bow": "linear", "bigrams": "linear", "textcnn": "tables"}


@cache
def trained(kind):
    return KINDS[kind]()


@pytest.mark.parametrize("kind", KINDS)
def test_values_match_brute_force(kind, tmp_path):
    plain, nlp = trained(kind), clone(trained(kind))
    detector = nlp.add_pipe("stereotype_detector", config={"budget": 64, "pairs": 3000})
    doc = nlp(TEXT)
    view, values = doc._.stereotype, shap_values(doc)
    exact = pipeline_shapley(plain, TEXT, view.label, exclusive="multilabel" not in kind)
    assert view.engine == ENGINES.get(kind.split()[-1], "sampling")
    assert np.abs(values).max() > 1e-4
    assert relative_error(values, exact) < (0.02 if view.engine == "tables" else 2e-3)
    assert view.base_value + values.sum() == pytest.approx(view.value)
    assert view.cats_before == pytest.approx(doc.cats, abs=1e-4)
    assert {(t._.stereotype_entropy, t._.stereotype_role) for t in doc} == {(None, None)}
    nlp.to_disk(tmp_path)
    assert shap_values(spacy.load(tmp_path)(TEXT)) == pytest.approx(values, abs=1e-5)
    detector.engine = "shap"
    assert shap_values(nlp(TEXT)) == pytest.approx(exact, abs=1e-4)


# What the paper's method does differently depends only on these differences between models.
FOR_PAPER = (
    "bow",
    "tok2vec listener",
    "transformer listener",
    "multilabel cnn",
    "frozen encoder",
    "custom",
)


@pytest.mark.parametrize(
    "kind, method",
    [*((kind, "invariant") for kind in KINDS), *((kind, "paper") for kind in FOR_PAPER)],
)
def test_debiasing_leaves_the_classifier_as_it_was(kind, method, tmp_path, caplog):
    nlp = clone(trained(kind))
    train_set, dev_set = (examples(nlp, s, 32, "multilabel" in kind) for s in ("train", "dev"))
    overrides = {"training.max_epochs": 1, "components.stereotype_detector.budget": 8}
    debias(nlp, train_set, dev_set, method=method, scope=["name"], overrides=overrides)
    assert ("has no weights" in caplog.text) == (kind == "custom")
    expected = nlp(TEXT)
    assert expected._.stereotype.cats_before == pytest.approx(trained(kind)(TEXT).cats, abs=1e-4)
    assert expected.cats != expected._.stereotype.cats_before
    nlp.to_disk(tmp_path)
    alone = spacy.load(tmp_path, enable=["debiased_textcat"])
    docs = list(alone.pipe([*ODD_TEXTS, TEXT]))
    assert docs[-1].cats == pytest.approx(expected.cats, abs=1e-5)
    assert all(np.isfinite(list(doc.cats.values())).all() and len(doc.cats) == 2 for doc in docs)


@pytest.mark.parametrize("kind", ["bow", "tok2vec listener", "transformer listener", "textrcnn"])
def test_with_nothing_to_correct_the_classifiers_weights_are_kept(kind):
    nlp = clone(trained(kind))
    debias(nlp, examples(nlp, n=8), examples(nlp, "dev", 8), scope=[])
    nlp.get_pipe("debiased_textcat").sigma = 0
    assert nlp(TEXT).cats == pytest.approx(trained(kind)(TEXT).cats, abs=1e-4)


def test_roberta_is_masked_with_its_own_token():
    from spacy_debias.models.branch import mask_word

    model = trained("frozen encoder").get_pipe("textcat").model
    tokenizer = next(node.tokenizer for node in model.walk() if hasattr(node, "tokenizer"))
    try:
        tokenizer.mask_token = "<mask>"
        assert mask_word(model) == "<mask>"
    finally:
        tokenizer.mask_token = "[MASK]"


def test_a_long_text_is_grouped_to_fit_the_budget():
    nlp = clone(trained("cnn"))
    nlp.add_pipe("stereotype_detector", config={"budget": 42})
    view = nlp("the soup was great " * 25)._.stereotype
    assert view.group_size == 10
    assert "share a value" in view._repr_html_()
    assert all(record.shap_error is not None for record in view.tokens)
