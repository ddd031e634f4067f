"""What the speed benchmarks share: a clock, small trained models, and shap as the peer."""

import gc
import re
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_debias.adapters.spacy_pipeline import classifier_of
from spacy_debias.data.outputs import replacing
from spacy_debias.jobs.training.configs import baseline_config
from spacy_debias.jobs.training.steps import train_baseline
from spacy_debias.pipeline.assembly import blank_pipeline

from .trial import TRAINED, Trial

TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time of a few runs. On one thread that is wall time on an idle machine."""
    times = []
    for _ in range(repeats):
        # Loading a model leaves a full collection due, which takes longer than some of the runs.
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@cache
def trial_of(dataset: str, source: Path | None) -> Trial:
    return Trial(dataset, "textcnn", 0, source)


def briefly_trained(trial: Trial, backbone: str, texts: int = 3000) -> Language:
    """One epoch: enough to give a model uneven values to estimate."""
    folder = TRAINED / f"brief-{trial.dataset}-{backbone}"
    if not folder.exists():
        encoder = TINY_BERT if backbone == "transformer" else None
        overrides = {
            "training.max_epochs": 1,
            "training.optimizer.learn_rate": 0.001,
            "training.optimizer.use_averages": False,
        }
        nlp = blank_pipeline(baseline_config(backbone, encoder=encoder, overrides=overrides))
        train_baseline(nlp, trial.task, trial.train[:texts], trial.dev[:100], 0)
        with replacing(folder) as scratch:
            nlp.to_disk(scratch)
    return spacy.load(folder)


def shap_peer(nlp: Language) -> Callable[[Doc], np.ndarray]:
    """`shap.Explainer` with its text masker and defaults, on our players and our mask."""
    import shap

    classifier = classifier_of(nlp, "textcat")

    def tokenize(text: str, return_offsets_mapping: bool = True) -> dict[str, list]:
        spans = [(m.start(), m.end()) for m in re.finditer(r"\S+", text)]
        return {"input_ids": [text[a:b] for a, b in spans], "offset_mapping": spans}

    def model(texts: list[str]) -> np.ndarray:
        # The masker glues its mask to the next word, and the tokenizer would cut the mask in three.
        words = [text.replace(classifier.mask, f" {classifier.mask} ").split() for text in texts]
        scores = nlp.get_pipe("textcat").predict([Doc(nlp.vocab, words=own) for own in words])
        return classifier.task.logits(scores)

    masker = shap.maskers.Text(tokenize, mask_token=classifier.mask, collapse_mask_token=False)
    explainer = shap.Explainer(model, masker)

    def explain(doc: Doc) -> np.ndarray:
        return explainer([" ".join(t.text for t in doc if not t.is_space)], silent=True).values[0]

    explain(nlp.make_doc("It compiles on its first call, which is not timed."))
    return explain


def shap_seconds(nlp: Language, docs: list[Doc], sample: int = 12) -> float:
    """The peer's time for all the Docs, from an even sample of them by length."""
    peer, ordered = shap_peer(nlp), sorted(docs, key=len)
    chosen = [ordered[(2 * i + 1) * len(docs) // (2 * sample)] for i in range(sample)]
    return seconds(lambda: list(map(peer, chosen))) * len(docs) / sample
