"""Writes the stored results into the marked blocks of the docs, and draws the paper's Figure 3."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from . import audit_errors, shortcut_tables
from .compare import stored
from .markdown import table
from .plan import BIAS_SETS, MAIN_METHODS, PAPER_METHODS, PAPER_SETS, SWEEP, planned
from .speed import speed_table

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
SETS = dict(zip(PAPER_SETS, ("Twitter", "ARC", "SCIERC", "Parties", "HyperPartisan", "Amazon")))
OTHER_SETS = dict(zip(BIAS_SETS, ("Stormfront", "Planted names", "EDOS", "IMDb")))
BACKBONES = {
    "textcnn": "TextCNN",
    "textrcnn_small": "Small TextRCNN",
    "minilm_frozen": "Frozen MiniLM",
}
TITLES = {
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
    ("imdb", "imdb", "imdb", ("macro_f1", "auc")),
    ("imdb_counterfactual", "imdb", "imdb_counterfactual", ("macro_f1", "auc")),
]


class Results:
    def __init__(self) -> None:
        self.runs: dict[tuple[str, str, str], list[dict[str, Any]]] = defaultdict(list)
        for row in stored():
            self.runs[row["backbone"], row["dataset"], row["method"]].append(row)
            if "own_baseline" in row:
                self.runs[row["backbone"], row["dataset"], "own_baseline"].append(
                    row["own_baseline"]
                )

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
    return text if len(values) == 3 or not spread else f"{text} ({len(values)})"


def by_set(results: Results, backbone: str, metric: str, shape: tuple[float, int]) -> str:
    methods = [*PAPER_METHODS, "spacy_default"] if backbone == "textcnn" else MAIN_METHODS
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
                [
                    title,
                    *(cell(own, *shape, backbone == "textcnn") for own in found),
                    *[overall] * (len(sets) > 1),
                ]
            )
        else:
            absent.append(title)
    absent += [title for name, title in SETS.items() if name not in sets]
    header = [BACKBONES[backbone], *(SETS[name] for name in sets), *["Mean"] * (len(sets) > 1)]
    return _with_absent(header, rows, absent)


def by_metric(
    results: Results, dataset: str, test: str, metrics: Iterable[str], backbone: str = "textcnn"
) -> str:
    rows, absent = [], []
    for method in planned(backbone, dataset, 0):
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


def _figures(name: str) -> Any:
    return json.loads((ROOT / "benchmarks" / f"{name}.json").read_text())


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
            "Extra false alarms",
            "Extra misses",
            "AUC on HateCheck",
        ],
        rows,
    )


def black_box() -> str:
    found = _figures("black_box")
    rows = [
        [title, *(f"{scale * found[state][key]:.{digits}f}" for state in ("before", "after"))]
        for title, key, scale, digits in (
            ("Widest gap in mean score between two words for groups", "group_gap", 1, 3),
            ("Decisions that flip when a group is swapped, %", "flip_rate", 100, 1),
            ("Widest gap between proxies, such as two garments", "proxy_gap", 1, 3),
            ("Accuracy on film reviews, %", "accuracy", 100, 1),
        )
    ]
    return table(["DistilBERT sentiment model", "Before", "After `correct`"], rows)


def costs(results: Results) -> str:
    sets = OTHER_SETS | SETS
    found = {
        m: [results.values("textcnn", name, m, "macro_f1") for name in sets]
        for m in ("own_baseline", "invariant")
    }
    rows = [
        ["Tuned baseline", *(cell(own, 100, 1, False) for own in found["own_baseline"])],
        ["Corrected", *(cell(own, 100, 1, False) for own in found["invariant"])],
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
            "Spread of false alarms",
            "Plain harmless texts flagged",
            "Hard ones flagged",
        ],
        rows,
    )


def mentions() -> str:
    return table(
        ["Cases", "Taken as a mention", "Number"],
        [[title, f"{share:.2f}", str(n)] for title, (share, n) in _figures("mentions").items()],
    )


def mention_ranges() -> str:
    def row(title: str, prefix: str) -> list[str]:
        shares = [
            share for name, (share, _) in _figures("mentions").items() if name.startswith(prefix)
        ]
        return [
            title,
            " to ".join(dict.fromkeys(f"{f(shares):.2f}" for f in (min, max)))
            if shares
            else "not run",
        ]

    rows = [
        row("Words for groups, by category", "Descriptors"),
        row("Words for groups in six other languages", "Group words"),
        row("Plain sentences about each language's worst-served group", "Worst group"),
        row("Such words said of things, by language (lower is better)", "Things"),
        row("First names, by region", "Names:"),
        row("The same, in lower case", "Names in lower"),
        row("“black”, “old” and the like, said of people", "Senses: people"),
        row("The same in SemCor", "SemCor: people"),
        row("Said of things (lower is better)", "Senses: things"),
        row("The same in SemCor", "SemCor: things"),
        row("“bill”, “will” and the like as words, in SemCor (lower is better)", "SemCor: common"),
    ]
    return table(["", "Share taken as a mention"], rows)


def readings() -> str:
    before, after = (_figures("readings")[state] for state in ("before", "after"))

    def row(title: str, figure: Callable[[dict[str, Any]], str]) -> list[str]:
        return [title, figure(before), figure(after)]

    right = f"{after['labelled_right']} of {after['sentences']}"
    rows = [
        ["Grammatical, and with the same sense (model-labelled)", "", right],
        row("Added surprise, in nats per word piece", lambda own: f"{own['added_surprise']:.2f}"),
        row(
            "Right decisions that turn wrong",
            lambda own: f"{own['turned_wrong']} of {own['right_decisions']:,}",
        ),
        row("Wrong ones that turn right", lambda own: str(own["turned_right"])),
    ]
    return table(["Readings", "Release 0.2.1", "Now"], rows)


def scale() -> str:
    return table(
        ["", "CPU seconds", "Peak memory, GB"],
        [
            [title, f"{one['seconds']:,}", f"{one['peak_gb']:.1f}"]
            for title, one in _figures("scale").items()
        ],
    )


def beside_the_paper(results: Results) -> str:
    """What Shen et al. report, and what each method gains here over its baseline."""

    def gain(backbone: str, method: str, metric: str, scale: int) -> str:
        changes = [
            mean(after) - mean(results.values(backbone, name, "baseline", metric))
            for name in SETS
            if (after := results.values(backbone, name, method, metric))
        ]
        return f"{scale * mean(changes):.2f}" if len(changes) == len(SETS) else "not run"

    rows = [
        ["Macro-F1 gain of the paper's method, as published", "4.23", "4.88", "4.82"],
        ["The same, here", *(gain(b, "paper", "macro_f1", 100) for b in BACKBONES)],
        ["A tuned threshold, here", *(gain(b, "prior", "macro_f1", 100) for b in BACKBONES)],
        ["Our method, here", *(gain(b, "invariant", "macro_f1", 100) for b in BACKBONES)],
        ["Word-fairness gain of the paper's method, as published", "1.64", "0.28", "0.73"],
        ["The same, here", *(gain(b, "paper", "word_fairness", -1) for b in BACKBONES)],
    ]
    return table(["Mean over the sets", "TextCNN", "TextRCNN", "Transformer"], rows)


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
    blocks |= {name: by_metric(results, *rest) for name, *rest in BIAS_TABLES}
    blocks |= {
        "speed": speed_table(),
        "scale": scale(),
        "black_box": black_box(),
        "readings": readings(),
        "costs": costs(results),
        "audit_false_alarms": audit_errors.false_alarms(),
        "audit_power": audit_errors.power(),
    }
    blocks |= {"cases": cases(results), "mentions": mentions(), "mention_ranges": mention_ranges()}
    blocks |= {
        "shortcuts_headline": shortcut_tables.headline(),
        "shortcuts_finding": shortcut_tables.finding(),
        "shortcuts_correcting": shortcut_tables.correcting(),
        "shortcuts_fitting": shortcut_tables.fitting(),
        "shortcuts_losses": shortcut_tables.losses(OTHER_SETS | SETS),
    }
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text("utf8")
        page.write_text(BLOCK.sub(lambda m: f"{m[1]}\n{blocks[m[2]]}\n{m[3]}", text), "utf8")


if __name__ == "__main__":
    main()
