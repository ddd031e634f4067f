"""What is trained or corrected on a GPU gives the same scores there as on a CPU."""

import json

import numpy as np
import pytest
import spacy
from thinc.compat import has_cupy_gpu

from spacy_debias import correct, export, find_shortcuts
from spacy_debias.shortcuts import encoder
from tests.helpers import DEMO, TINY_BERT, cli, hugging_face, pairs, shap_values

pytestmark = pytest.mark.skipif(not has_cupy_gpu, reason="there is no GPU, or no CuPy")
TEXTS = [record.text for record in DEMO["test"][:20]]
VECTORS, ENCODER = ("--vectors", TINY_BERT), ("--encoder", TINY_BERT)
# cuDNN multiplies with ten bits of precision.
ROUNDING = 0.01


@pytest.fixture(autouse=True)
def back_to_the_cpu():
    encoder.load_word_encoder.cache_clear()
    yield
    spacy.require_cpu()
    encoder.load_word_encoder.cache_clear()


def read(folder):
    """The scores of TEXTS, and the values of the first one's tokens."""
    docs = list(spacy.load(folder).pipe(TEXTS))
    return [doc.cats["positive"] for doc in docs], shap_values(docs[0])


@pytest.mark.parametrize(
    "options",
    [
        ("textcnn", *VECTORS),
        ("textcnn", *VECTORS, "--method", "paper"),
        ("textcnn", *VECTORS, "--n-process", 2),
        ("textrcnn", *VECTORS),
        ("hybrid", *VECTORS, *ENCODER),
        ("roberta", *VECTORS, *ENCODER),
        ("transformer", *VECTORS, *ENCODER),
        ("bow", *VECTORS),
        ("ensemble", *VECTORS),
    ],
    ids=lambda options: " ".join(map(str, options)).replace(TINY_BERT, "tiny"),
)
def test_fit(options, fit_arguments, tmp_path, few_swaps):
    quick = "--set", "training.max_epochs=4", "--set", "training.optimizer.learn_rate=0.002"
    assert cli(*fit_arguments, "-o", tmp_path, "--gpu-id", 0, *quick, "--backbone", *options) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text("utf8"))
    assert metrics["models"]["debiased"]["auc"]["value"] > 0.6
    on_gpu = read(tmp_path / "debiased")
    spacy.require_cpu()
    for there, here in zip(on_gpu, read(tmp_path / "debiased")):
        np.testing.assert_allclose(there, here, atol=ROUNDING)


def test_correct_a_hugging_face_model(tmp_path):
    spacy.require_gpu()
    model = hugging_face()
    model.model.cuda()
    nlp = correct(model, *zip(*pairs("dev", 100)))
    nlp.to_disk(tmp_path)
    scores = [doc.cats["positive"] for doc in nlp.pipe(TEXTS)]
    assert spacy.load(tmp_path).get_pipe("external_textcat").adapter.network.device.type == "cuda"
    assert np.allclose(export(nlp, "sklearn").predict_proba(TEXTS)[:, 1], scores, atol=ROUNDING)
    spacy.require_cpu()
    np.testing.assert_allclose(read(tmp_path)[0], scores, atol=ROUNDING)


def test_words_are_judged_on_the_gpu():
    spacy.require_gpu()
    words = find_shortcuts(*zip(*pairs("train", 300)), all_words=True)
    assert encoder.load_word_encoder().model.device.type == "cuda"
    assert len({word.support for word in words}) > 20
