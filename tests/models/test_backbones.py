import numpy as np
import pytest
import spacy
import srsly
import torch
from spacy.vocab import Vocab
from thinc.api import Adam

from spacy_debias import DebiasError
from spacy_debias.correction.fusion import cross_entropy
from spacy_debias.models import huggingface, transformer
from spacy_debias.models.branch import run_branch
from spacy_debias.models.encoder import SentenceEncoder, load_encoder
from spacy_debias.models.pretrained import load_vectors
from spacy_debias.models.textcnn import build_textcnn
from spacy_debias.models.textrcnn import build_textrcnn
from spacy_debias.models.tokens import MASK, Tokens, WordCache
from spacy_debias.models.vectors import DEFAULT_VECTORS
from spacy_debias.task import Task
from tests.helpers import BOW, DEMO, ODD_TEXTS, TINY_BERT

NLP = spacy.blank("en")
TEXTS = [*ODD_TEXTS, "We didn't like the long wait, or the cold soup that came after it."]


def ready(model):
    model.initialize(X=[NLP("a b")], Y=np.zeros((1, 2), "f"))
    return model


BUILDERS = {
    "textcnn": lambda: build_textcnn(filters=8),
    "textrcnn": lambda: build_textrcnn(hidden=8),
    "frozen": lambda: transformer.build_transformer(name=TINY_BERT),
    "tuned": lambda: transformer.build_transformer(name=TINY_BERT, frozen=False),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_a_score_does_not_depend_on_the_batch(name):
    model, docs = ready(BUILDERS[name]()), list(NLP.pipe(TEXTS))
    alone = np.concatenate([model.predict([doc]) for doc in docs])
    assert model.predict(docs[::-1])[::-1] == pytest.approx(alone, abs=1e-5)
    assert BUILDERS[name]().from_bytes(model.to_bytes()).predict(docs) == pytest.approx(
        alone, abs=1e-5
    )


@pytest.mark.parametrize("name", BUILDERS)
@pytest.mark.slow
def test_each_backbone_overfits(name):
    model, docs = ready(BUILDERS[name]()), list(NLP.pipe(["a fine day", "an awful night"]))
    truths, optimizer = np.eye(2, dtype="f"), Adam(0.001 if name == "tuned" else 0.01)
    for _ in range(30):
        scores, backprop = model.begin_update(docs)
        backprop(scores - truths)
        model.finish_update(optimizer)
        model.predict(docs)
    assert model.predict(docs) == pytest.approx(truths, abs=0.1)


def test_a_training_step_does_not_depend_on_the_words_that_the_process_has_met(monkeypatch):
    model, vectors = ready(build_textcnn()), load_vectors(DEFAULT_VECTORS)
    docs = list(NLP.pipe(record.text for record in DEMO["train"][:32]))
    features = []
    for earlier in (docs, docs[::-1]):
        monkeypatch.setattr(vectors, "cache", WordCache(vectors.embed, 1000))
        for doc in earlier:
            vectors.cache(Tokens.of([doc]))
        features.append(model.get_ref("features").begin_update(docs)[0])
    assert np.array_equal(*features)


def test_textcnn_matches_torch_convolutions_forward_and_backward():
    layer = ready(build_textcnn(widths=[1, 3], filters=5)).get_ref("features")
    layer.set_param("b", np.linspace(-0.2, 0.2, 10, dtype="f"))
    docs = list(NLP.pipe(TEXTS[-2:]))
    weights = torch.tensor(layer.get_param("W"), requires_grad=True)
    kernels = [weights[:5].view(1, 5, -1), weights[5:].view(3, 5, -1)]
    expected = []
    for doc in docs:
        x = torch.tensor(load_vectors(DEFAULT_VECTORS).embed([t.text for t in doc]) * 5).T
        maps = [torch.conv1d(x, k.permute(1, 2, 0), padding=len(k) - 1).amax(1) for k in kernels]
        expected.append(torch.relu(torch.cat(maps) + torch.tensor(layer.get_param("b"))))
    upstream = torch.linspace(-1, 1, 20).view(2, 10)
    torch.stack(expected).backward(upstream)
    found, backprop = layer(docs, is_train=True)
    backprop(upstream.numpy())
    assert found == pytest.approx(torch.stack(expected).detach().numpy(), abs=1e-5)
    assert layer.predict(docs) == pytest.approx(found, abs=1e-5)
    assert layer.get_grad("W") == pytest.approx(weights.grad.numpy(), abs=1e-4)


@pytest.mark.parametrize("exclusive", [True, False])
def test_a_stock_branch_gets_the_cross_entropy_gradient(exclusive):
    model = ready(spacy.registry.resolve({"m": BOW | {"exclusive_classes": exclusive}})["m"])
    linear, task = model.get_ref("output_layer"), Task(("a", "b"), exclusive)
    linear.set_param("b", np.array([2, -1], "f"))
    logits, backprop = run_branch(model, Tokens.of([NLP("word")]), task, is_train=True)
    _, gradient = cross_entropy(task, logits, np.array([[0.0, 1.0]]))
    backprop(gradient)
    assert linear.get_grad("b") == pytest.approx(gradient[0], abs=1e-5)


def test_a_transformer_reads_past_its_window():
    model, start = ready(BUILDERS["frozen"]()), "antidisestablishmentarianism " * 300
    features = model.get_ref("features").predict(
        [NLP(start + "good " * 200), NLP(start + "bad " * 200)]
    )
    assert np.abs(features[0] - features[1]).max() > 0.01


def test_frozen_features_are_computed_once(monkeypatch):
    first, second, docs = (
        ready(BUILDERS["frozen"]()),
        ready(BUILDERS["frozen"]()),
        [NLP("only once")],
    )
    expected = first.get_ref("features").layers[0].predict(docs)
    monkeypatch.setattr(transformer, "_encode", None)
    assert (second.get_ref("features").layers[0].predict(docs) == expected).all()


def test_copies_keep_words_spaces_and_norms():
    doc = NLP("I can't  go")
    (copy,) = Tokens.of([doc]).docs()
    assert [(t.text_with_ws, t.norm_) for t in copy] == [(t.text_with_ws, t.norm_) for t in doc]


def test_a_full_word_cache_starts_afresh():
    cache = WordCache(lambda words: np.array([len(word) for word in words], int), limit=3)
    for text in ("a bb", "ccc bb dddd a eeeee", "bb ffffff"):
        assert cache(Tokens.of([NLP(text)])).tolist() == [len(word) for word in text.split()]


def test_vectors_from_a_spacy_pipeline(tmp_path):
    nlp = spacy.blank("en", vocab=Vocab())
    with pytest.raises(DebiasError, match="no word vector table"):
        nlp.to_disk(tmp_path)
        load_vectors(str(tmp_path))
    nlp.vocab.set_vector("up", np.array([1, 0], "f"))
    nlp.vocab.set_vector("down", np.array([-1, 0], "f"))
    nlp.to_disk(tmp_path)
    found = load_vectors(str(tmp_path)).embed(["Up", "down", "sideways", MASK])
    assert found == pytest.approx(np.array([[1, 0], [-1, 0], [0, 0], [0, 0]]))


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(DebiasError, match="Cannot get model.safetensors"):
        load_vectors(str(tmp_path))


def test_an_e5_encoder_reads_its_prefix_unless_it_was_stored_without(tmp_path):
    for part in huggingface.load_pretrained(TINY_BERT, "AutoModel"):
        part.save_pretrained(tmp_path / "e5-tiny")
    plain, e5 = load_encoder(TINY_BERT, False), load_encoder(str(tmp_path / "e5-tiny"), False)
    assert e5(["good soup"]) == pytest.approx(plain(["query: good soup"]), abs=1e-5)
    stored = srsly.msgpack_loads(e5.data) | {"format": 1}
    del stored["prefix"]
    earlier = SentenceEncoder.from_bytes(srsly.msgpack_dumps(stored))
    assert earlier(["good soup"]) == pytest.approx(plain(["good soup"]), abs=1e-5)


def test_an_encoder_can_be_cut_to_its_first_layers():
    whole, cut = load_encoder(TINY_BERT, False), load_encoder(TINY_BERT, False, 1)
    assert len(cut.data) < len(whole.data) and not np.allclose(cut(["Good"]), whole(["Good"]))
    assert np.allclose(load_encoder(TINY_BERT, False, 3)(["Good"]), whole(["Good"]))
