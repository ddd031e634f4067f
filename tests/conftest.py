import gc
import os
import shutil
import tempfile
from functools import cache, partial

import catalogue
import pytest
from hypothesis import HealthCheck, settings
from spacy.lang.en import EnglishDefaults

from spacy_debias import debias
from spacy_debias.data.records import write_jsonl
from spacy_debias.jobs.rewriter import plain_language
from spacy_debias.models.torch_support import use_one_thread
from tests.helpers import (
    DEMO,
    QUICK,
    SMALL_CNN,
    classifier,
    cli,
    clone,
    examples,
    hugging_face,
    use_few_swaps,
)

settings.register_profile(
    "quick",
    max_examples=30,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

if "PYTEST_XDIST_WORKER" in os.environ:
    # Each worker has one core, and so have the processes that it starts.
    os.environ["OMP_NUM_THREADS"] = "1"
    use_one_thread()

# spaCy goes through every installed entry point for each registered name in each config.
catalogue.Registry._get_entry_points = cache(catalogue.Registry._get_entry_points)

# The tests make over a thousand English pipelines, and each would spend a tenth of a second on the
# tokenizer's special cases. They keep abbreviations and contractions, a quarter of them all. The
# tokenizer that `find_mentions` and `neutralize` use is made first, and has every one.
plain_language("en")
EnglishDefaults.tokenizer_exceptions = {
    form: tokens
    for form, tokens in EnglishDefaults.tokenizer_exceptions.items()
    if form.isspace() or form.endswith(".") or ("'" in form and form.islower())
}


def pytest_configure(config):
    """The workers share a cache of word vectors, which is not the user's."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        os.environ["HF_ASSETS_CACHE"] = tempfile.mkdtemp()
        config.add_cleanup(partial(shutil.rmtree, os.environ["HF_ASSETS_CACHE"]))


def pytest_collection_modifyitems(items):
    """shap compiles for ten seconds in each process, so its two users go to the same worker."""
    items.sort(key=lambda item: item.path.name not in ("test_engines.py", "test_any_classifier.py"))


def pytest_collection_finish():
    """The libraries' objects live to the end, so the garbage collector need not walk them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def baseline():
    """A trained TextCNN. Tests that change it use `clone`."""
    return classifier(SMALL_CNN, n=600)


def _debiased(baseline, method):
    nlp = clone(baseline)
    overrides = {"training.max_epochs": 6, "training.optimizer.learn_rate": 0.003}
    return debias(
        nlp, examples(nlp, n=600), examples(nlp, "dev"), method=method, overrides=overrides
    )


@pytest.fixture(scope="session")
def invariant(baseline):
    return _debiased(baseline, "invariant")


@pytest.fixture(scope="session")
def paper(baseline):
    return _debiased(baseline, "paper")


@pytest.fixture(scope="session", params=["invariant", "paper"])
def debiased(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A folder with a small train, dev and test JSONL file of the synthetic demo."""
    folder = tmp_path_factory.mktemp("data")
    for split, size in (("train", 600), ("dev", 150), ("test", 300)):
        write_jsonl(folder / f"{split}.jsonl", DEMO[split][:size])
    return folder


@pytest.fixture(scope="session")
def fit_arguments(files):
    return [
        "fit",
        files / "train.jsonl",
        "--dev",
        files / "dev.jsonl",
        "--test",
        files / "test.jsonl",
    ]


@pytest.fixture(scope="session")
def fitted(fit_arguments, tmp_path_factory):
    """The output folder of `fit`, on real vectors. Tests that change it use `fitted_copy`."""
    folder = tmp_path_factory.mktemp("fit") / "out"
    assert cli(*fit_arguments, "--output", folder, *QUICK[:-2]) == 0
    return folder


@pytest.fixture
def fitted_copy(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "out")


@pytest.fixture
def few_swaps(monkeypatch):
    """For a test that makes a report, and is not about the swap test's verdict."""
    use_few_swaps(monkeypatch)


@pytest.fixture(scope="session")
def tiny_classifier(tmp_path_factory):
    """The folder of a Hugging Face model that takes the place of a large one."""
    folder = tmp_path_factory.mktemp("tiny")
    hugging_face().save_pretrained(folder)
    return folder
