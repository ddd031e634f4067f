"""Speed against the peers, in one process on the same texts and threads."""

import json
import re
import time
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import shap
import typer
from spacy.language import Language
from spacy.tokens import Doc

from spacy_debias.attribution.exact import all_coalitions, shapley_matrix
from spacy_debias.models.tokens import Tokens
from spacy_debias.models.torch_support import use_one_thread
from spacy_debias.pipeline.classifier import Classifier
from spacy_debias.pipeline.explainer import Explainer
from spacy_debias.workflow.configs import baseline_config
from spacy_debias.workflow.training import blank_pipeline, train_baseline, train_debiased

from . import scale
from .trial import Trial

RESULTS = Path(__file__).parent / "speed.json"
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
# Things that are compared take this many turns each, which spreads any drift in speed evenly.
ROUNDS = 12


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of a few runs. On one thread that is wall time on an idle machine."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@cache
def parties(source: Path | None) -> Trial:
    return Trial("parties", "textcnn", 0, source)


def briefly_trained(trial: Trial, backbone: str) -> Language:
    """One epoch on 3,000 texts: enough to give a model uneven values to estimate."""
    encoder = TINY_BERT if backbone == "transformer" else None
    overrides = {"training.max_epochs": 1, "training.optimizer.learn_rate": 0.0005}
    config = baseline_config(backbone, encoder=encoder, overrides=overrides)
    nlp = blank_pipeline(config)
    train_baseline(nlp, trial.task, trial.train[:3000], trial.dev[:100], 0)
    return nlp


def shap_peer(nlp: Language, classifier: Classifier) -> Callable[[Doc], np.ndarray]:
    """`shap.Explainer` with its text masker and defaults, on our players and our mask."""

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
    return lambda doc: explainer([doc.text.strip()], silent=True).values[0]


def attribution(trial: Trial, backbone: str) -> list[dict[str, Any]]:
    """Error on texts of 10 to 12 tokens, whose exact values are in reach; time on any texts."""
    nlp = trial.nlp if backbone == "textcnn" else briefly_trained(trial, backbone)
    classifier, count = Classifier(nlp, "textcat"), 30 if backbone == "textcnn" else 12
    docs = [
        Doc(nlp.vocab, words=[t.text for t in doc if not t.is_space]) for doc in trial.docs["dev"]
    ]
    short, usual = [doc for doc in docs if 10 <= len(doc) <= 12][:count], docs[:count]
    exact = [
        shapley_matrix(len(doc))
        @ Explainer(classifier).worths(Tokens.of([doc]), [(0, all_coalitions(len(doc)))])
        for doc in short
    ]

    def ours(**settings: Any) -> Callable[[list[Doc]], list[np.ndarray]]:
        return lambda batch: [
            one.values for one in Explainer(classifier, **settings)(Tokens.of(batch))
        ]

    peer = shap_peer(nlp, classifier)
    engines = {"shap.Explainer": lambda batch: list(map(peer, batch)), "default": ours()}
    if backbone == "textcnn":
        engines |= {f"pairs = {pairs}": ours(pairs=pairs) for pairs in (1, 16)}
    else:
        engines |= {f"budget = {budget}": ours(budget=budget) for budget in (48, 256)}
    rows = []
    for name, engine in engines.items():
        errors = [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(engine(short), exact)]
        repeats = 3 if backbone == "textcnn" else 1
        times = [1000 * seconds(partial(engine, own), repeats) / len(own) for own in (short, usual)]
        rows.append(
            {"engine": name, "error": float(np.mean(errors)), "ms_short": times[0], "ms": times[1]}
        )
    return rows


def long_texts(trial: Trial) -> dict[str, float]:
    """Milliseconds for one text of each length, made of running training text."""
    tokens, explainer = trial.tokens("train"), Explainer(trial.baseline)
    texts = {
        n: Tokens(tokens.vocab, tokens.array[:n], np.array([n])) for n in (1000, 10_000, 100_000)
    }
    best = dict.fromkeys(texts, np.inf)
    for _, (n, text) in product(range(ROUNDS), texts.items()):
        best[n] = min(best[n], 1000 * seconds(partial(explainer, text), 1))
    return {str(n): ms for n, ms in best.items()}


def serving(trial: Trial) -> dict[str, dict[str, float]]:
    """Words a second through `nlp.pipe`, from strings and from ready Docs."""
    texts = [record.text for record in trial.records["train"]]
    words = sum(map(len, trial.docs["train"]))
    pipes = {
        "spacy_default": briefly_trained(trial, "ensemble").get_pipe("textcat"),
        "baseline": trial.baseline.component,
    }
    for method in ("invariant", "paper"):
        config = trial.config(method, {"training.max_epochs": 1})
        trial.detect(config)
        pipes[method] = train_debiased(trial.nlp, config, trial.train[:500], trial.dev[:50], 0)
    docs, best = (
        list(map(trial.nlp.make_doc, texts)),
        {name: {"strings": 0.0, "docs": 0.0} for name in pipes},
    )
    for _, (name, pipe), kind in product(range(ROUNDS), pipes.items(), ("strings", "docs")):
        stream = map(trial.nlp.make_doc, texts) if kind == "strings" else docs
        taken = seconds(partial(deque, pipe.pipe(stream, batch_size=256), 0), 1)
        best[name][kind] = max(best[name][kind], words / taken)
    return best


PARTS: dict[str, Callable[[Path | None], Any]] = {
    **{
        f"attribution_{backbone}": lambda source, backbone=backbone: attribution(
            parties(source), backbone
        )
        for backbone in ("textcnn", "ensemble", "textrcnn", "transformer")
    },
    "long_texts": lambda source: long_texts(parties(source)),
    "serving": lambda source: serving(parties(source)),
    "corpus_size": lambda source: scale.corpus_size(parties(source)),
    "training": scale.training,
}


def main(source: str = "", parts: str = ",".join(PARTS)) -> None:
    use_one_thread()
    for part in parts.split(","):
        result = PARTS[part](Path(source) if source else None)
        stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(stored | {part: result}, indent=1) + "\n")
        print(part, result, flush=True)


if __name__ == "__main__":
    typer.run(main)
