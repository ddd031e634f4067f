import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from transformers import pipeline

from spacy_debias import audit, correct, export
from spacy_debias.models import huggingface
from tests.adapters.test_scikit_contract import fitted, notes


@pytest.fixture(scope="module")
def original(tiny_classifier):
    return pipeline("text-classification", str(tiny_classifier), batch_size=4, device="cpu")


@pytest.fixture(scope="module")
def exported(original):
    return export(correct(original))


def scores(outputs):
    return pytest.approx([output["score"] for output in outputs], abs=1e-5)


def test_a_data_set_ends_at_its_length(original, exported):
    class Endless(torch.utils.data.Dataset):
        def __len__(self):
            return 2

        def __getitem__(self, i):
            return f"note {i}"

    found = exported(Endless())
    assert len(found) == 2 and [one["score"] for one in found] == scores(original(Endless()))


def test_the_batch_size_is_kept(exported):
    read = []
    stream = (read.append(i) or f"note {i}" for i in range(20))
    next(iter(exported(stream)))
    assert len(read) == 4


def test_a_threshold_decides_the_label():
    model, (texts, _) = (
        fitted(FixedThresholdClassifier(LogisticRegression(), threshold=0.85)),
        notes(),
    )
    exported, expected = (
        export(correct(model), to="transformers"),
        list(map(str, model.predict(texts))),
    )
    assert [one["label"] for one in exported(texts)] == expected
    assert [one["label"] for (one,) in exported(texts, top_k=1)] == expected


def test_pairs_are_read_as_pairs_and_both_halves_are_corrected(original, exported):
    def pair(first, second):
        return {"text": f"{first} left early.", "text_pair": f"{second} stayed."}

    mixed = [pair("The bus", "The van"), "The bus left early. The van stayed."]
    assert [one["score"] for one in exported(mixed)] == scores(original(mixed))
    found = exported([pair("Omar", "Greg"), pair("Emily", "Jamal"), pair("Omar", "Omar")])
    assert found[0] == found[1] != found[2]


def test_pairs_in_the_data_reach_the_model_as_pairs(original, few_swaps):
    rows = [
        {"premise": f"The bus {i} left.", "hypothesis": "It rains." * (1 + i % 3)}
        for i in range(12)
    ]
    given = [{"text": row["premise"], "text_pair": row["hypothesis"]} for row in rows]
    expected = sorted(one[0]["score"] for one in original(given, top_k=None))
    labels = original.model.config.id2label
    for data, reading in (rows, {"text_column": ["premise", "hypothesis"]}), (given, {}):
        data = [row | {"label": labels[i % 2]} for i, row in enumerate(data)]
        report = audit(original, data, shortcuts=False, max_calls=400, **reading)
        found = report.assessment.errors.models["classifier"].scores
        assert sorted(found.max(axis=1)) == pytest.approx(expected, abs=1e-5)


def test_a_named_model_goes_where_a_pipeline_would(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("meta"))
    assert huggingface.pipeline_device().type == "meta"
