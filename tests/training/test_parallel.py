import os
import signal

import pytest
from distributed import LocalCluster

from spacy_debias import audit, predict
from spacy_debias.attribution.stats import WordStats
from spacy_debias.jobs.training.parallel import count_shards
from spacy_debias.jobs.training.shards import make_shards
from spacy_debias.workers import Workers
from tests.helpers import clone, examples

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_swaps")]


@pytest.fixture
def tables(invariant):
    """The table from a single pass, and a function that makes it from shards."""
    nlp = clone(invariant)
    detector, data = nlp.get_pipe("stereotype_detector"), examples(nlp, n=600)
    shards = list(make_shards((eg.reference for eg in data), size=23))

    def sharded(workers):
        labelled = [(eg.reference, eg.reference.cats) for eg in data]
        detector.learn(lambda: labelled, stats=count_shards(detector, shards, workers))
        return detector.table

    return detector.table, sharded


def test_shards_give_the_table_of_a_single_pass(tables):
    expected, sharded = tables
    assert sharded(Workers()) == expected


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


def test_audit_and_predict_run_on_a_cluster(invariant, cluster):
    texts = [eg.text for eg in examples(invariant, "test", 300)]
    both = Workers(), Workers(scheduler=cluster.scheduler_address)
    here, there = (list(predict(invariant, texts, workers=own)) for own in both)
    assert here == there
    here, there = (audit(invariant, texts[:40], workers=own).to_dict() for own in both)
    assert here == there


def test_a_cluster_survives_a_killed_worker(tables, cluster, monkeypatch):
    expected, sharded = tables
    victim, merge, merged = cluster.workers[0].pid, WordStats.merge, []

    def merge_and_kill(self, other):
        merged.append(other)
        if len(merged) == 5:
            os.kill(victim, signal.SIGKILL)
        return merge(self, other)

    monkeypatch.setattr(WordStats, "merge", merge_and_kill)
    assert sharded(Workers(scheduler=cluster.scheduler_address)) == expected
    assert len(merged) == 27
