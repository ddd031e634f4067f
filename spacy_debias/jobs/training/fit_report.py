"""The last stage of `fit`: the baseline and the corrected models, on the test texts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ...adapters.base import Adapter
from ...correction.fusion import Effects
from ...correction.search import SigmaSearch, search_sigma
from ...models.tokens import Tokens
from ...pipeline.debiased import PREPARED_TEXTS, DebiasedTextcat
from ...pipeline.detector import StereotypeDetector
from ...report.facts import DEBIASED
from ...report.result import Report
from ..reporting import (
    MAX_TEST_TEXTS,
    report_on_correction,
)
from .corpora import ShardedCorpus
from .settings import Settings
from .shards import read_shards, sample_docs

# A sentence encoder is worth its time where the TextCNN's macro-F1 is below this.
HYBRID_ADVISED_BELOW = 0.85
HYBRID_ADVICE = (
    "The TextCNN finds this task hard. Setting `backbone` to hybrid adds a model that reads whole "
    "sentences. It is usually more accurate, and takes a few times as long."
)


def report_on_fit(
    settings: Settings,
    corpus: ShardedCorpus,
    detector: StereotypeDetector,
    corrected: Mapping[str, DebiasedTextcat],
    search: SigmaSearch,
) -> Report:
    """`corrected` are by method. `detector` and `search` are those of the chosen one."""
    nlp, summary, baseline = corpus.nlp, corpus.summary, detector.classifier
    test = sample_docs(nlp, corpus.shards["test"], MAX_TEST_TEXTS)
    pipes = {DEBIASED + f"-{m}" * (m != settings.method): corrected[m] for m in settings.methods}
    on_dev, on_test = _tuned_macro_f1(baseline, corpus, test)
    is_textcnn = not settings.has_base and settings.backbone in (None, "textcnn")
    advice = [HYBRID_ADVICE] * (is_textcnn and on_dev < HYBRID_ADVISED_BELOW)
    report = report_on_correction(
        detector,
        pipes,
        test,
        settings.title or summary.title,
        _shown_settings(settings) | {"texts": summary.texts},
        terms=settings.terms,
        positive_label=summary.positive_label,
        seed=settings.seed,
        warnings=summary.warnings + advice,
        quotable=read_shards(nlp, corpus.shards["train"]),
    )
    tuning = report.tuning and replace(
        report.tuning, sigma_search=search, baseline_macro_f1=on_test
    )
    return replace(report, tuning=tuning)


def _shown_settings(settings: Settings) -> dict[str, Any]:
    """As metrics.json has them, with the components' settings under their config keys."""
    shown = settings.to_dict()
    del shown["detector"], shown["correction"]
    of_components = {
        f"components.{component}.{name}": value
        for component, given in settings.components.items()
        for name, value in given.items()
    }
    names = {source: settings.name_of(source) for source in shown.pop("in_memory")}
    return shown | names | {"overrides": of_components | settings.overrides}


def _tuned_macro_f1(
    baseline: Adapter, corpus: ShardedCorpus, test: Sequence[Doc]
) -> tuple[float, float]:
    """The baseline's scores on dev and on test, with sigma chosen on dev."""
    task = baseline.task
    prior = task.prior_logits(task.truths(eg.y.cats for eg in islice(corpus.train, PREPARED_TEXTS)))

    def search(docs: Sequence[Doc], sigma: float | None = None) -> SigmaSearch:
        logits = [baseline.logits(batch) for batch in Tokens.of(docs).batches()]
        truths = task.truths(doc.cats for doc in docs)
        return search_sigma(task, Effects(np.concatenate(logits), prior), truths, given=sigma)

    dev = search([eg.reference for eg in corpus.dev])
    return dev.macro_f1, search(test, dev.sigma).macro_f1
