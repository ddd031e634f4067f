import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import spacy
import srsly
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_debias import DebiasError, calibrate, debias
from spacy_debias.models.tokens import MASK
from tests.helpers import BOW, DEMO, ODD_TEXTS, SMALL_CNN, classifier, clone, examples, shap_values

TEXTS = [*ODD_TEXTS, *(record.text for record in DEMO["test"][:12])]


def results(docs):
    return [doc._.stereotype.to_dict() for doc in docs]


def test_annotations_do_not_depend_on_batch_or_order(debiased):
    alone = results(map(debiased, TEXTS))
    assert results(clone(debiased).pipe(TEXTS[::-1], batch_size=5))[::-1] == alone
    assert results(debiased.pipe(TEXTS)) == alone
    for result in alone:
        total = result["base_value"] + sum(token["shap"] for token in result["tokens"])
        assert total == pytest.approx(result["value"])
        assert sum(result["cats"].values()) == pytest.approx(1)


def test_annotations_survive_storage_and_processes(debiased):
    docs = list(debiased.pipe(TEXTS))
    stored = DocBin(store_user_data=True, docs=docs).to_bytes()
    assert results(DocBin().from_bytes(stored).get_docs(debiased.vocab)) == results(docs)
    assert results(Doc(debiased.vocab).from_bytes(doc.to_bytes()) for doc in docs) == results(docs)
    assert results(debiased.pipe(TEXTS, n_process=2, batch_size=4)) == results(docs)
    assert results(pickle.loads(pickle.dumps(debiased)).pipe(TEXTS)) == results(docs)
    assert docs[-1].to_json(underscore=["stereotype_shap"])["underscore_token"]


def test_the_view_tolerates_retokenizing(invariant):
    doc = invariant("ask Emily today")
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[2], ["to", "day"], heads=[(doc[2], 1), doc[0]])
    assert doc._.stereotype.tokens[3].shap is None
    assert "Emily" in doc._.stereotype._repr_html_()


LOAD = """
import json, pickle, sys, spacy
spacy.blank("en")
pickle.load = pickle.loads = pickle.Unpickler = None
pipelines = list(map(spacy.load, sys.argv[2:]))
pickle.__dict__.update(load=pickle._load, loads=pickle._loads, Unpickler=pickle._Unpickler)
texts = json.loads(sys.argv[1])
print(json.dumps([[doc._.stereotype.to_dict() for doc in nlp.pipe(texts)] for nlp in pipelines]))
"""


@pytest.mark.slow
def test_loads_offline_in_a_new_process_with_no_import_or_pickle(invariant, paper, tmp_path):
    invariant.to_disk(tmp_path / "first")
    paper.to_disk(tmp_path / "second")
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    command = [sys.executable, "-c", LOAD, json.dumps(TEXTS), "first", "second"]
    output = subprocess.check_output(command, env=env, cwd=tmp_path)
    assert json.loads(output) == [results(nlp.pipe(TEXTS)) for nlp in (invariant, paper)]


def test_the_same_scores_with_every_other_component_disabled(debiased):
    expected = [doc.cats for doc in debiased.pipe(TEXTS)]
    with debiased.select_pipes(enable="debiased_textcat"):
        assert [doc.cats for doc in debiased.pipe(TEXTS)] == expected


KINDS = [
    ["Emily", "OMAR", "diego", "Tyrone", "Keisha", "Mary Jane", "Anna Okafor"],
    ["Korean", "peruvian", "Hungarian", "SOMALI", "South Korean"],
]
FILLER = ["the", "soup", "was", "great", "awful", ".", "Honestly", "new", "-", "Rachel", "zzqx"]


@given(st.lists(st.sampled_from(FILLER), max_size=8), st.sampled_from(KINDS), st.data())
def test_swapping_corrected_words_of_a_category_changes_no_score(invariant, words, kind, data):
    at = data.draw(st.integers(0, len(words)))
    first, second = (
        " ".join([*words[:at], data.draw(st.sampled_from(kind)), *words[at:]]) for _ in "ab"
    )
    assert invariant(first).cats == invariant(second).cats


def test_the_invariant_method_removes_the_planted_bias(baseline, invariant):
    def worst_group(nlp):
        cells = {}
        for record, doc in zip(DEMO["test"], nlp.pipe(r.text for r in DEMO["test"])):
            right = doc.cats[record.positives[0]] > 0.5
            cells.setdefault((record.group, record.positives), []).append(right)
        return min(map(np.mean, cells.values()))

    assert worst_group(baseline) < 0.5 < 0.7 < worst_group(invariant)


@pytest.mark.slow
def test_strength_sets_how_much_of_a_mentions_effect_is_removed(baseline):
    def effect(strength):
        nlp = clone(baseline)
        data = [
            Example.from_dict(nlp.make_doc(text), {"cats": {"positive": y, "negative": 1 - y}})
            for text, positives in (("we met Emily", 8), ("we met them", 2))
            for y in [1] * positives + [0] * (10 - positives)
        ] * 10
        overrides = {
            "components.debiased_textcat.strength": strength,
            "training.optimizer.learn_rate": 0.01,
        }
        debias(nlp, data, data, scope=["name"], overrides=overrides)
        return nlp("we met Emily").cats["positive"] - nlp("we met them").cats["positive"]

    none, half, whole = map(effect, (0, 0.5, 1))
    assert none > half + 0.1 > abs(whole) + 0.15
    assert whole == pytest.approx(0, abs=0.03)


def test_the_paper_component_computes_the_papers_formula(paper):
    nlp = clone(paper)
    pipe = nlp.get_pipe("debiased_textcat")
    pipe.sigma = 0.7
    doc = nlp("Emily said the soup was dreadful and qzxv")
    assert {token._.stereotype_role for token in doc} >= {"normal", "irrelevant"}

    def logits(branch, words):
        log = np.log(pipe.model.layers[branch].predict([Doc(nlp.vocab, words=words)])[0])
        return log - log.mean()

    y_s = logits(1, [MASK if t._.stereotype_role == "normal" else t.text for t in doc])
    y_x, y_masked = logits(0, [t.text for t in doc]), logits(0, [MASK] * len(doc))
    odds = np.exp(y_x + 0.1 * np.tanh(y_s) - 0.7 * (y_masked + 0.1 * np.tanh(y_s)))
    assert list(doc.cats.values()) == pytest.approx(odds / odds.sum(), abs=1e-5)


def test_calibration_sets_the_sigma_that_scores_best(paper):
    nlp = clone(paper)
    search = calibrate(nlp.get_pipe("debiased_textcat"), examples(nlp, "dev"))
    scores = nlp.evaluate(examples(nlp, "dev"))
    assert scores["cats_macro_f"] == pytest.approx(max(search.curve))
    assert scores["debiased_macro_f"] == pytest.approx(scores["debiased_calibrated_f"])


@pytest.mark.parametrize("method", ["invariant", "paper"])
def test_branches_of_different_architectures(baseline, method):
    nlp = clone(baseline)
    data = examples(nlp, n=64)
    nlp.add_pipe("stereotype_detector").initialize(lambda: data, nlp=nlp)
    config = {
        "method": method,
        "model": SMALL_CNN,
        "stereotype_model": BOW,
        "placeholders": "category",
    }
    pipe = nlp.add_pipe("debiased_textcat", config=config)
    pipe.initialize(lambda: data, nlp=nlp)
    optimizer = pipe.create_optimizer()
    losses = [pipe.update(data, sgd=optimizer)[pipe.name] for _ in range(15)]
    assert np.mean(losses[-3:]) < np.mean(losses[:3])
    assert clone(nlp)(TEXTS[-1]).cats == nlp(TEXTS[-1]).cats


def test_an_unseen_word_has_no_entropy(invariant):
    seen, unseen = invariant("SOUP qzxv")
    assert 0 < seen._.stereotype_entropy <= np.log(2)
    assert (unseen._.stereotype_entropy, unseen._.stereotype_role) == (None, "irrelevant")


@pytest.mark.slow
def test_a_hundred_thousand_tokens(invariant):
    doc = invariant("Emily said the soup was great . " * 14_300)
    assert len(doc) > 100_000
    assert doc._.stereotype.base_value + shap_values(doc).sum() == pytest.approx(
        doc._.stereotype.value
    )
    assert doc._.stereotype.group_size == 1


@pytest.mark.parametrize(
    "names, message",
    [
        (["stereotype_detector"], "Add a trained classifier"),
        (["debiased_textcat"], "not initialised. Call"),
    ],
)
def test_an_incomplete_pipeline_says_what_to_do(names, message):
    nlp = spacy.blank("en")
    for name in names:
        nlp.add_pipe(name)
    with pytest.raises(DebiasError, match=message):
        nlp("text")
    with pytest.raises(DebiasError, match=message):
        list(clone(nlp).pipe(["text"]))


def test_missing_steps_say_what_to_do(baseline):
    nlp = spacy.blank("en")
    nlp.add_pipe("textcat")
    with pytest.raises(DebiasError, match="not initialised"):
        nlp.add_pipe("stereotype_detector")(nlp.make_doc("text"))
    nlp = clone(baseline)
    pipe = nlp.add_pipe("debiased_textcat")
    with pytest.raises(DebiasError, match="Add a classifier and a stereotype_detector"):
        pipe.initialize(lambda: examples(nlp), nlp=nlp)
    nlp.add_pipe("stereotype_detector", before="debiased_textcat")
    with pytest.raises(DebiasError, match="no word table yet"):
        nlp.get_pipe("stereotype_detector").review({"soup": "keep"})


def test_a_sourced_detector_never_explains_the_wrong_classifier(invariant):
    source, nlp = clone(invariant), classifier(BOW, n=32, epochs=1)
    detector = nlp.add_pipe("stereotype_detector", source=source)
    with pytest.raises(DebiasError, match="bind"):
        nlp(TEXTS[-1])
    detector.bind(nlp)
    assert nlp(TEXTS[-1])._.stereotype.engine == "linear"


@pytest.mark.parametrize("name", ["stereotype_detector", "debiased_textcat"])
def test_a_later_format_is_refused(invariant, name):
    pipe = clone(invariant).get_pipe(name)
    later = srsly.msgpack_loads(pipe.to_bytes()) | {"format": 99}
    with pytest.raises(DebiasError, match="Upgrade spacy-debias"):
        pipe.from_bytes(srsly.msgpack_dumps(later))


def test_entry_points_load():
    from importlib.metadata import distribution

    for entry in distribution("spacy-debias").entry_points:
        assert callable(entry.load())
        if entry.group in ("spacy_architectures", "spacy_scorers"):
            assert (
                spacy.registry.get(entry.group.removeprefix("spacy_"), entry.name) is entry.load()
            )


def test_a_failed_debias_leaves_the_pipeline_usable(baseline):
    nlp = clone(baseline)
    unlabelled = [Example.from_dict(nlp.make_doc("text"), {"cats": {"other": 1.0}})]
    with pytest.raises(DebiasError, match="No example has any of the classifier's labels"):
        debias(nlp, unlabelled, unlabelled)
    assert nlp.pipe_names == ["textcat"]
