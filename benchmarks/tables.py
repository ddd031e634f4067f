"""Writes the stored results into the marked blocks of the docs, and draws the paper's Figure 3."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from . import speed_tables
from .compare import PAPER_METHODS, PAPER_SETS, STRENGTHS, planned, stored
from .markdown import table
from .proportions import SWEEP

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
SETS = dict(zip(PAPER_SETS, ("Twitter", "ARC", "SCIERC", "Parties", "HyperPartisan", "Amazon")))
BACKBONES = {"textcnn": "TextCNN", "textrcnn": "TextRCNN", "roberta": "RoBERTa"}
TITLES = {
    "prior": "baseline − τ·log prior",
    "corsair": "CORSAIR",
    "invariant": "**invariant**",
    "paper": "**paper**",
    "no_stereotype_term": "paper, no stereotype term",
    "keyword": "paper, KEYWORD",
    "imbword": "paper, IMBWORD",
    "per_category": "invariant, placeholder per category",
    **{name: f"invariant, strength {strength:g}" for name, strength in STRENGTHS.items()},
    "ips": "IPS-Weight",
    "longer": "baseline, trained on",
    "balanced": "class-balanced",
    "jtt": "JTT",
    "masking": "masking (has seen the list)",
    "list_levels": "baseline with levels (has seen the list)",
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
GAPS = ("macro_f1", "auc", "bpsn_auc", "bnsp_auc", "false_positive_gap", "false_negative_gap")
GROUPS = ("macro_f1", "worst_group_accuracy", "flip_rate")
HATECHECK = ("auc", "recall", "false_positive_rate", "bpsn_auc")
DEV_METHODS = ("prior", "invariant", "per_category", *STRENGTHS, "ips")
# A table's name, its training set, its test set, its columns and any backbone but TextCNN.
BIAS_TABLES = [
    ("stormfront", "stormfront", "stormfront", GAPS),
    ("planted", "planted", "planted", GROUPS),
    ("planted_unseen", "planted", "planted_unseen", GROUPS),
    ("edos", "edos", "edos", GAPS),
    ("hatecheck", "stormfront", "hatecheck", HATECHECK),
    ("stormfront_minilm", "stormfront", "stormfront", GAPS, "minilm"),
    ("hatecheck_minilm", "stormfront", "hatecheck", HATECHECK, "minilm"),
    ("stormfront_minilm_dev", "stormfront", "dev", GAPS, "minilm"),
    ("stormfront_dev", "stormfront", "dev", GAPS),
    ("edos_dev", "edos", "dev", GAPS),
    ("imdb", "imdb", "imdb", ("macro_f1", "auc")),
    ("imdb_counterfactual", "imdb", "imdb_counterfactual", ("macro_f1", "auc")),
]


class Results:
    def __init__(self) -> None:
        self.runs: dict[tuple[str, str, str], list[dict[str, Any]]] = defaultdict(list)
        for row in stored():
            self.runs[row["backbone"], row["dataset"], row["method"]].append(row)

    def values(
        self, backbone: str, dataset: str, method: str, metric: str, test: str = ""
    ) -> list[float]:
        runs = self.runs[backbone, dataset, method]
        found = (run.get(metric, run["tests"][test or dataset].get(metric)) for run in runs)
        return [value for value in found if value is not None]


def cell(values: Sequence[float], scale: float, digits: int, spread: bool = True) -> str:
    """Mean and standard deviation over seeds, with their number where it is not three."""
    if not values:
        return "not run"
    text = f"{scale * mean(values):.{digits}f}"
    if spread and len(values) > 1:
        text += f" ± {scale * stdev(values):.{digits}f}"
    return text if len(values) == 3 else f"{text} ({len(values)})"


def by_set(results: Results, backbone: str, metric: str, shape: tuple[float, int]) -> str:
    methods = [*PAPER_METHODS, *["spacy_default"] * (backbone == "textcnn")]
    lines = [(TITLES.get(method, method), method, metric) for method in methods]
    if metric == "word_fairness":
        lines += [("gold labels", "baseline", "gold_fairness")]
        lines += [("random guessing", "baseline", "random_fairness")]
    sets = [name for name in SETS if results.runs[backbone, name, "baseline"]]
    rows, absent = [], []
    for title, method, key in lines:
        found = [results.values(backbone, name, method, key) for name in sets]
        if any(found):
            overall = f"{shape[0] * mean(map(mean, found)):.{shape[1]}f}" if all(found) else "n/a"
            rows.append(
                [title, *(cell(own, *shape) for own in found), *[overall] * (len(sets) > 1)]
            )
        else:
            absent.append(title)
    absent += [title for name, title in SETS.items() if name not in sets]
    header = [BACKBONES[backbone], *(SETS[name] for name in sets), *["Mean"] * (len(sets) > 1)]
    return _with_absent(header, rows, absent)


def by_metric(
    results: Results, dataset: str, test: str, metrics: Iterable[str], backbone: str = "textcnn"
) -> str:
    variants = (backbone, test) == ("textcnn", "dev")
    chosen = DEV_METHODS if variants else planned(backbone, dataset, 0)
    rows, absent = [], []
    for method in chosen:
        title = TITLES.get(method, method)
        found = [results.values(backbone, dataset, method, metric, test) for metric in metrics]
        if any(found):
            rows.append([title, *(cell(own, *METRICS[m][1:]) for own, m in zip(found, metrics))])
        else:
            absent.append(title)
    return _with_absent(["", *(METRICS[metric][0] for metric in metrics)], rows, absent)


def _with_absent(header: list[str], rows: list[list[str]], absent: list[str]) -> str:
    note = f"Not run: {'; '.join(absent)}.\n".replace("**", "") if absent else ""
    return "\n".join(filter(None, [table(header, rows) if rows else "", note]))


def headline(results: Results) -> str:
    def row(title: str, dataset: str, metric: str) -> list[str]:
        found = [results.values("textcnn", dataset, m, metric) for m in methods]
        return [title, *(cell(own, *METRICS[metric][1:], spread=False) for own in found)]

    def overall(method: str) -> str:
        found = [results.values("textcnn", name, method, "macro_f1") for name in SETS]
        return f"{100 * mean(map(mean, found)):.1f}" if all(found) else "not run"

    methods = ("baseline", "prior", "paper", "invariant")
    rows = [
        row("Planted names: worst-group accuracy", "planted", "worst_group_accuracy"),
        row("Stormfront: false-positive gap", "stormfront", "false_positive_gap"),
        row("Stormfront: BPSN AUC", "stormfront", "bpsn_auc"),
        row("Stormfront: AUC", "stormfront", "auc"),
        row("Stormfront: macro-F1", "stormfront", "macro_f1"),
        row("ARC: macro-F1", "arc", "macro_f1"),
        ["The paper's six sets: mean macro-F1", *map(overall, methods)],
    ]
    return table(["TextCNN", "baseline", "with a tuned threshold", "paper", "invariant"], rows)


def beside_the_paper(results: Results) -> str:
    """What Shen et al. report, and what their method gains here on the sets that were run."""

    def gain(backbone: str, metric: str, scale: int) -> str:
        changes = [
            mean(after) - mean(results.values(backbone, name, "baseline", metric))
            for name in SETS
            if (after := results.values(backbone, name, "paper", metric))
        ]
        return f"{scale * mean(changes):.2f}" if changes else "not run"

    def hyperpartisan(backbone: str) -> str:
        return cell(results.values(backbone, "hyperpartisan", "paper", "macro_f1"), 100, 1, False)

    counts = [sum(bool(results.runs[b, name, "paper"]) for name in SETS) for b in BACKBONES]
    rows = [
        ["Mean macro-F1 gain, reported", "4.23", "4.88", "4.82"],
        ["Mean macro-F1 gain, here", *(gain(b, "macro_f1", 100) for b in BACKBONES)],
        ["Mean word-fairness gain, reported", "1.64", "0.28", "0.73"],
        ["Mean word-fairness gain, here", *(gain(b, "word_fairness", -1) for b in BACKBONES)],
        ["Sets in our means", *map(str, counts)],
        ["HyperPartisan macro-F1, reported", "73", "78", "75"],
        ["HyperPartisan macro-F1, here", *map(hyperpartisan, BACKBONES)],
    ]
    return table(["", *BACKBONES.values()], rows)


def sweep(results: Results) -> str:
    import matplotlib.pyplot as plt

    planned = {name: round(100 * share) for name, share in {"paper": 0.05, **SWEEP}.items()}
    points = [
        (share, run)
        for method, share in planned.items()
        for run in results.runs["textcnn", "hyperpartisan", method]
        if run["seed"] == 0
    ]
    if len(points) < 2:
        return "Not run.\n"
    shares = [share for share, _ in points]
    figure, axes = plt.subplots(1, 2, figsize=(8, 2.8), layout="constrained")
    for axis, metric in zip(axes, ("macro_f1", "word_fairness")):
        title, scale, _ = METRICS[metric]
        heights = [scale * run["tests"]["hyperpartisan"][metric] for _, run in points]
        axis.plot(shares, heights, marker="o", label="test")
        axis.set(xlabel="Stereotype words, % of candidates", ylabel=title)
    axes[0].plot(shares, [100 * run["dev_macro_f1"] for _, run in points], "s--", label="dev")
    axes[0].legend(loc="center right")
    axes[1].legend(loc="upper right")
    figure.savefig(ROOT / "docs" / "proportions.png", dpi=110)
    absent = ", ".join(f"{share}%" for share in planned.values() if share not in shares)
    picture = "![Macro-F1 and word fairness by proportion](proportions.png)\n"
    return picture + f"\nNot run: {absent}.\n" * bool(absent)


def main() -> None:
    results = Results()
    blocks = {"headline": headline(results), "sweep": sweep(results)}
    blocks["beside_the_paper"] = beside_the_paper(results)
    for backbone in BACKBONES:
        blocks[f"f1_{backbone}"] = by_set(results, backbone, "macro_f1", (100, 1))
        blocks[f"fairness_{backbone}"] = by_set(results, backbone, "word_fairness", (1, 2))
    blocks["dev_textcnn"] = by_set(results, "textcnn", "dev_macro_f1", (100, 1))
    blocks |= {name: by_metric(results, *rest) for name, *rest in BIAS_TABLES}
    blocks |= speed_tables.blocks(json.loads((ROOT / "benchmarks" / "speed.json").read_text()))
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text("utf8")
        page.write_text(BLOCK.sub(lambda m: f"{m[1]}\n{blocks[m[2]]}\n{m[3]}", text), "utf8")


if __name__ == "__main__":
    main()
