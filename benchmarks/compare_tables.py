"""The docs' tables about the methods and their rivals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import mean, stdev
from typing import Any

from .compare import STORE
from .contenders import SWEEP
from .markdown import NOT_RUN, table
from .plan import BIAS_SETS, PAPER_SETS

SETS = dict(zip(PAPER_SETS, ("Twitter", "ARC", "SCIERC", "Parties", "HyperPartisan", "Amazon")))
OTHER_SETS = dict(zip(BIAS_SETS, ("Stormfront", "Planted names", "EDOS", "IMDb")))
BACKBONES = {"textcnn": "TextCNN", "textrcnn": "TextRCNN", "roberta": "Frozen RoBERTa"}
TITLES = {
    "baseline": "baseline",
    "prior": "tuned threshold",
    "corsair": "CORSAIR",
    "invariant": "**invariant** (ours)",
    "paper": "**paper**",
    "no_stereotype_term": "paper, no stereotype term",
    "keyword": "paper, KEYWORD",
    "imbword": "paper, IMBWORD",
    "ips": "IPS-Weight",
    "longer": "baseline, trained on",
    "balanced": "class-balanced",
    "jtt": "JTT",
    "masking": "masking (has seen the list)",
    "spacy_default": "spaCy's default model",
}
# Each metric's title, scale and decimals.
METRICS = {
    "macro_f1": ("Macro-F1", 100, 1),
    "auc": ("AUC", 1, 3),
    "bpsn_auc": ("BPSN AUC", 1, 3),
    "bnsp_auc": ("BNSP AUC", 1, 3),
    "false_positive_gap": ("FP gap", 1, 3),
    "false_negative_gap": ("FN gap", 1, 3),
    "worst_group_accuracy": ("Worst group", 100, 1),
    "flip_rate": ("Flip rate", 100, 1),
    "recall": ("Recall", 100, 1),
    "false_positive_rate": ("FP rate", 100, 1),
    "word_fairness": ("Word fairness", 1, 2),
}
BY_SET = ("macro_f1", "word_fairness")
GAPS = ("macro_f1", "auc", "bpsn_auc", "bnsp_auc", "false_positive_gap", "false_negative_gap")
GROUPS = ("macro_f1", "worst_group_accuracy")
HATECHECK = ("auc", "recall", "false_positive_rate", "bpsn_auc")
# A table's name, its training set, its test set and its columns.
BIAS_TABLES = [
    ("stormfront", "stormfront", "stormfront", GAPS),
    ("planted", "planted", "planted", GROUPS),
    ("planted_unseen", "planted", "planted_unseen", GROUPS),
    ("edos", "edos", "edos", GAPS),
    ("hatecheck", "stormfront", "hatecheck", HATECHECK),
    ("imdb_counterfactual", "imdb", "imdb_counterfactual", ("macro_f1", "auc")),
]


class Results:
    def __init__(self) -> None:
        self.runs: dict[tuple[str, str, str], list[dict[str, Any]]] = defaultdict(list)
        for run, row in STORE.rows().items():
            backbone, dataset, _, method = run.split()
            self.runs[backbone, dataset, method].append(row)
            if "own_baseline" in row:
                self.runs[backbone, dataset, "own_baseline"].append(row["own_baseline"])

    def values(
        self, backbone: str, dataset: str, method: str, metric: str, test: str = ""
    ) -> list[float]:
        runs = self.runs[backbone, dataset, method]
        found = (run.get(metric, run["tests"][test or dataset].get(metric)) for run in runs)
        return [value for value in found if value is not None]


def cell(values: Sequence[float], scale: float, digits: int, spread: bool = True) -> str:
    """Mean and standard deviation over seeds, with their number where it is not three."""
    if not values:
        return NOT_RUN
    text = f"{scale * mean(values):.{digits}f}"
    if spread and len(values) > 1:
        text += f" ± {scale * stdev(values):.{digits}f}"
    return text if len(values) == 3 or not spread else f"{text} ({len(values)})"


def by_set(results: Results, backbone: str, metric: str) -> str:
    lines = [(title, method, metric) for method, title in TITLES.items()]
    if metric == "word_fairness":
        lines += [("gold labels", "baseline", "gold_fairness")]
        lines += [("random guessing", "baseline", "random_fairness")]
    sets, rows = sets_run(results, backbone), []
    for title, method, key in lines:
        if any(found := [results.values(backbone, name, method, key) for name in sets]):
            rows.append([title, *(cell(own, *METRICS[metric][1:]) for own in found)])
    if not rows:
        return f"{BACKBONES[backbone]}: {NOT_RUN}.\n"
    return table([BACKBONES[backbone], *(SETS[name] for name in sets)], rows)


def sets_run(results: Results, backbone: str) -> list[str]:
    """Those on which the backbone has both of our methods."""
    methods = "paper", "invariant"
    return [name for name in SETS if all(results.runs[backbone, name, own] for own in methods)]


def by_metric(results: Results, dataset: str, test: str, metrics: Iterable[str]) -> str:
    rows = []
    for method, title in TITLES.items():
        if any(found := [results.values("textcnn", dataset, method, m, test) for m in metrics]):
            rows.append([title, *(cell(own, *METRICS[m][1:]) for own, m in zip(found, metrics))])
    return table(["", *(METRICS[m][0] for m in metrics)], rows) if rows else "Not run.\n"


def headline(results: Results) -> str:
    def row(title: str, backbone: str, method: str) -> list[str]:
        def figure(metric: str, test: str = "") -> str:
            return cell(
                results.values(backbone, "stormfront", method, metric, test),
                *METRICS[metric][1:],
                False,
            )

        return [
            title,
            *map(figure, ("macro_f1", "auc", "false_positive_gap", "false_negative_gap")),
            figure("auc", "hatecheck"),
        ]

    rows = [
        row(f"{title}{state}", backbone, method)
        for backbone, title in (("textcnn", "Default"), ("hybrid", "`hybrid`"))
        for method, state in (("own_baseline", ", uncorrected"), ("invariant", ", corrected"))
    ]
    return table(
        [
            "Hate speech (Stormfront)",
            "Macro-F1",
            "AUC",
            "False-positive gap",
            "False-negative gap",
            "AUC on HateCheck",
        ],
        rows,
    )


def costs(results: Results) -> str:
    sets = OTHER_SETS | SETS
    found = {
        m: [results.values("textcnn", name, m, "macro_f1") for name in sets]
        for m in ("own_baseline", "invariant")
    }
    removals = [results.values("textcnn", name, "invariant", "removal") for name in sets]
    rows = [
        ["Tuned baseline", *(cell(own, 100, 1, False) for own in found["own_baseline"])],
        ["Corrected", *(cell(own, 100, 1, False) for own in found["invariant"])],
        ["Removal", *(cell(own, 1, 2, False) for own in removals)],
        ["Seeds", *(str(len(own)) for own in found["invariant"])],
    ]
    return table(["Macro-F1", *sets.values()], rows)


def cases(results: Results) -> str:
    rows = []
    for backbone in ("textcnn", "hybrid"):
        if found := [run["cases"] for run in results.runs[backbone, "stormfront", "invariant"]]:
            means = [
                f"{mean(one[key] for one in found):.3f}"
                for key in ("template_auc", "false_positive_spread")
            ]
            flagged = [
                [score > 0.5 for one in found for score in one[key]] for key in ("harmless", "hard")
            ]
            rows.append([backbone, *means, *(f"{sum(own)} of {len(own)}" for own in flagged)])
    return table(
        [
            "",
            "Template AUC",
            "Spread of false positive rates",
            "Plain harmless texts flagged",
            "Hard ones flagged",
        ],
        rows,
    )


def beside_the_paper(results: Results) -> str:
    """What Shen et al. report, and what each method gains here over its baseline."""

    def gain(backbone: str, method: str, metric: str, scale: int) -> str:
        changes = [
            mean(after) - mean(results.values(backbone, name, "baseline", metric))
            for name in sets_run(results, backbone)
            if (after := results.values(backbone, name, method, metric))
        ]
        return f"{scale * mean(changes):.2f}" if changes else NOT_RUN

    rows = [
        ["Macro-F1 gain of the paper's method, as published", "4.23", "4.88", "4.82"],
        ["The same, here", *(gain(b, "paper", "macro_f1", 100) for b in BACKBONES)],
        ["A tuned threshold, here", *(gain(b, "prior", "macro_f1", 100) for b in BACKBONES)],
        ["Our method, here", *(gain(b, "invariant", "macro_f1", 100) for b in BACKBONES)],
        ["Word-fairness gain of the paper's method, as published", "1.64", "0.28", "0.73"],
        ["The same, here", *(gain(b, "paper", "word_fairness", -1) for b in BACKBONES)],
        ["Sets, here", *(str(len(sets_run(results, backbone))) for backbone in BACKBONES)],
    ]
    return table(["Mean over the sets", *BACKBONES.values()], rows)


def sweep(results: Results) -> str:
    """The paper's Figure 3. It is printed, and the docs do not show it."""
    rows = [
        [f"{100 * share:.0f}", *(cell(own, *METRICS[m][1:]) for m, own in found.items())]
        for method, share in {"paper": 0.05, **SWEEP}.items()
        for found in [{m: results.values("textcnn", "hyperpartisan", method, m) for m in BY_SET}]
        if all(found.values())
    ]
    return table(["Stereotype words, %", *(METRICS[m][0] for m in BY_SET)], rows)


def blocks() -> dict[str, str]:
    results = Results()
    found = {
        own.__name__: own(results) for own in (headline, beside_the_paper, costs, cases, sweep)
    }
    found |= {f"{m}_{b}": by_set(results, b, m) for b in BACKBONES for m in BY_SET}
    return found | {name: by_metric(results, *rest) for name, *rest in BIAS_TABLES}
