import numpy as np
import pytest
import spacy

from spacy_debias.adapters.function import FunctionClassifier
from spacy_debias.adapters.metered import Metered
from spacy_debias.attribution.explainer import Explainer
from spacy_debias.attribution.learning import TableSettings, choose_words, count_words

WORDS = [f"w{i}" for i in range(300)]


def test_adaptive_sampling_finds_the_top_words_of_an_exact_run_in_few_calls():
    rng = np.random.default_rng(0)
    weight = dict(zip(WORDS, rng.normal(size=300)))
    rates = 1 / np.arange(5, 305)
    texts = [" ".join(rng.choice(WORDS, 7, False, rates / rates.sum())) for _ in range(500)]

    def model(texts):
        sums = np.array([sum(weight.get(word, 0) for word in text.split()) for text in texts])
        return 1 / (1 + np.exp(-3 * np.tanh(sums / 3)))

    make_doc, tables, calls = spacy.blank("en").tokenizer, [], []
    labelled = [
        (make_doc(t), {"0": 1.0 * (p < 0.5), "1": 1.0 * (p >= 0.5)})
        for t, p in zip(texts, model(texts))
    ]
    for max_explained, budget in ((None, None), (500, 128)):
        counted = Metered(FunctionClassifier(model))
        setup = TableSettings(make_doc, max_explained=max_explained)
        stats = count_words(Explainer(counted, budget=budget), lambda: labelled, setup)
        tables.append(choose_words(stats, setup).table)
        calls.append(counted.calls)
    sampled, exact = tables
    assert calls[0] <= 6010 and 6 * calls[0] < calls[1]
    assert (
        len({row.word for row in sampled.words[:20]} & {row.word for row in exact.words[:20]}) >= 18
    )
    for row in sampled.words[:20]:
        assert (row.label, row.shap) == (
            exact.by_word[row.word].label,
            pytest.approx(exact.by_word[row.word].shap, rel=0.25),
        )
