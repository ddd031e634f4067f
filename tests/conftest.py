import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from spacy_debias import debias
from spacy_debias.data.records import write_jsonl
from spacy_debias.models.torch_support import use_one_thread
from tests.helpers import DEMO, QUICK, SMALL_CNN, classifier, cli, clone, examples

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
    """The output folder of `fit`. Tests that change it use `fitted_copy`."""
    folder = tmp_path_factory.mktemp("fit") / "out"
    assert cli(*fit_arguments, "--output", folder, *QUICK) == 0
    return folder


@pytest.fixture
def fitted_copy(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "out")
