"""How fast, and how well, words and tokens are explained."""

from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from spacy_debias.attribution.explainer import Explainer
from spacy_debias.attribution.shapley_exact import all_coalitions, shapley_matrix
from spacy_debias.attribution.table import WordTable
from spacy_debias.data.docs import make_docs
from spacy_debias.models.tokens import Tokens

from .timing import briefly_trained, seconds, shap_seconds, trial_of

CORPUS, TOP = 600, 20
SHAPIQ_CALLS = 256


def _table(nlp: Language, docs: list[Doc], **settings: Any) -> tuple[WordTable, float]:
    detector = nlp.create_pipe("stereotype_detector", config={"vectors": None, **settings})
    # Two texts load the code.
    detector.learn(lambda: ((doc, doc.cats) for doc in docs[:2]))
    taken = seconds(lambda: detector.learn(lambda: ((doc, doc.cats) for doc in docs)))
    return detector.table, taken


def word_table(backbone: str, source: Path | None) -> dict[str, Any]:
    trial = trial_of("parties", source)
    nlp = briefly_trained(trial, backbone)
    docs = list(make_docs(nlp, trial.records["train"][:CORPUS]))
    (raced, taken), (whole, _) = _table(nlp, docs), _table(nlp, docs, max_explained=CORPUS)
    shared = {row.word for row in raced.words[:TOP]} & {row.word for row in whole.words[:TOP]}
    agree = sum(row.label == whole.by_word[row.word].label for row in raced.words[:TOP])
    return {
        "ratio": shap_seconds(nlp, docs) / taken,
        "quality": f"{len(shared)} of the top {TOP} words, {agree} directions",
    }


def long_reviews(source: Path | None) -> dict[str, Any]:
    trial = trial_of("imdb", source)
    nlp = briefly_trained(trial, "ensemble", 600)
    docs = list(make_docs(nlp, trial.records["train"]))
    words = np.mean([len(doc) for doc in docs])
    return {
        "seconds": _table(nlp, docs)[1],
        "quality": f"{len(docs):,} reviews of {words:.0f} tokens",
    }


def against_shapiq(source: Path | None) -> dict[str, Any]:
    """Relative error on texts of 11 or 12 tokens, for which exact values are in reach."""
    import shapiq

    from spacy_debias.attribution.shapley_sampling import make_plan

    trial = trial_of("parties", source)
    errors: dict[str, list[float]] = {}
    for seed, doc in enumerate([doc for doc in trial.docs["dev"] if len(doc) in (11, 12)][:20]):
        n = len(doc)
        outputs = Explainer(trial.baseline).outputs_for(Tokens.of([doc]), [(0, all_coalitions(n))])[
            :, 0
        ]

        def game(present: np.ndarray, outputs: np.ndarray = outputs, n: int = n) -> np.ndarray:
            return outputs[np.atleast_2d(present) @ 2 ** np.arange(n)]

        plan = make_plan(n, SHAPIQ_CALLS, seed)
        found = {"ours": plan.solve(game(plan.present())[:, None]).values[:, 0]}
        for name, options in (
            ("KernelSHAP", {"pairing_trick": True}),
            ("SVARM", {"pairing_trick": True}),
            ("PermutationSamplingSV", {}),
        ):
            values = getattr(shapiq, name)(n, random_state=seed, **options).approximate(
                SHAPIQ_CALLS, game
            )
            found[name] = np.array([values[(i,)] for i in range(n)])
        exact = shapley_matrix(n) @ outputs
        for name, values in found.items():
            errors.setdefault(name, []).append(
                np.linalg.norm(values - exact) / np.linalg.norm(exact)
            )
    means = {name: float(np.mean(own)) for name, own in errors.items()}
    ours, best = means.pop("ours"), min(means, key=means.__getitem__)
    return {
        "ratio": means[best] / ours,
        "quality": f"error {ours:.3f}, against {means[best]:.3f} for its {best}",
    }
