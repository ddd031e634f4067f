"""The metrics in plain words. A change counts only when its 95% interval excludes zero."""

from . import findings
from .compare import METRICS, Json
from .significance import KINDS as GAPS

# A category may be the task's own subject when it gives this share of the evidence.
SUBJECT_SHARE = 0.05
SUBJECT_SHARE_WITH_COST = 0.01
ECHOES = (
    "accuracy",
    "subgroup_auc",
    "bpsn_auc",
    "bnsp_auc",
    "precision",
    "recall",
    "false_positive_rate",
)
# Hiding mentions lowers these whether or not any group is served better.
BY_CONSTRUCTION = ("flip_rate", "swap_gap")
# A gap that grew by this much is named, even if its interval is too wide to be sure.
NOTABLE_GROWTH = 0.03
PLAIN_TITLES = {
    "auc": "ranking (AUC)",
    "subgroup_auc": "ranking inside a group",
    "bpsn_auc": "ranking of a group's negative texts",
    "bnsp_auc": "ranking of a group's positive texts",
}
HEADLINES = {
    True: "The classifier shows signs of bias.",
    False: "No bias was found.",
    None: "The data cannot tell whether the classifier is biased.",
}


def write_verdict(metrics: Json, model: str | None) -> list[str]:
    """Sentences, the headline first. `model` is the corrected one, or None for an audit."""
    return _audit(metrics) if model is None else _correction(metrics, model)


def write_notes(metrics: Json, model: str | None) -> list[str]:
    """What the verdict rests on, and what it leaves out."""
    labels = metrics["positive_labels"]
    positive = f"“{labels[0]}” is taken as the positive label; `positive_label` changes that."
    limits = findings.limit_sentences(metrics, model or next(iter(metrics["models"])))
    return [positive if len(labels) == 1 else "Each label is judged against the rest.", *limits]


def next_step(metrics: Json, model: str | None) -> str:
    if model is None:
        swaps: Json = next(iter(metrics.get("swap_test", {}).values()), {})
        if metrics["biased"] and swaps.get("biased"):
            return (
                "Run `correct` on this model, and audit the result. Give it labelled texts if "
                "you have some."
            )
        if metrics["biased"]:
            return (
                "Run `correct` or `fit` with labelled texts, and read the errors of the groups "
                "named above."
            )
        if metrics["biased"] is None:
            return "Audit again with more texts that mention the groups you care about."
        more = "" if metrics["labelled"] else " Give labelled texts to compare error rates too."
        return f"Repeat the audit when the model changes.{more}"
    if metrics["guessing"][model]:
        return "Check the labels and add training texts before you use this model."
    return (
        "Read the predictions that changed. `tune` sets the strength and the threshold without "
        "training again."
    )


def direction(metrics: Json, model: str, key: str) -> int:
    """1 if the metric clearly improved, -1 if it clearly got worse, and otherwise 0."""
    change = metrics["changes"][model].get(key)
    if change is None or change["low"] is None:
        return 0
    return METRICS[key].better * ((change["low"] > 0) - (change["high"] < 0))


def _audit(metrics: Json) -> list[str]:
    name = next(iter(metrics["models"]))
    return [
        HEADLINES[findings.is_biased(metrics, name)],
        *findings.guessing_sentence(metrics, name, "It"),
        *findings.gap_sentences(metrics, name),
        *findings.swap_sentences(metrics, name),
    ]


def _pair(metrics: Json, model: str, key: str) -> list[Json]:
    """A metric of the first model, which the others are compared with, and of this one."""
    return [next(iter(metrics["models"].values()))[key], metrics["models"][model][key]]


def _movement(metrics: Json, model: str, key: str) -> str:
    title = PLAIN_TITLES.get(key, METRICS[key].title)
    before, after = (METRICS[key].show(one["value"]) for one in _pair(metrics, model, key))
    return f"{title[0].lower()}{title[1:]} {before} to {after}"


def _gap_changes(metrics: Json, model: str) -> tuple[list[str], list[str]]:
    """The gaps that now clearly point the other way, and those that seem to have grown."""
    reversed_gaps, grown = [], []
    for key in GAPS:
        before, after = _pair(metrics, model, key)
        if before and after and direction(metrics, model, key) >= 0:
            clear = after["low"] is not None and after["low"] * after["high"] > 0
            if before["where"] == after["where"] and before["value"] * after["value"] < 0 and clear:
                reversed_gaps.append(key)
            if abs(after["value"]) > abs(before["value"]) + NOTABLE_GROWTH:
                grown.append(key)
    return reversed_gaps, grown


def _headline(
    metrics: Json, model: str, gains: list[str], costs: list[str], wider: list[str]
) -> str:
    if metrics["guessing"][model]:
        return "The corrected model is no better than guessing."
    if not metrics["corrected_words"] and not any(c["corrected"] for c in metrics["categories"]):
        return "No word was corrected."
    if any(METRICS[key].is_bias and key not in BY_CONSTRUCTION for key in gains):
        if wider:
            return "The result is mixed: one kind of bias went down, and another went up."
        return f"Bias went down, at {'a' if costs else 'no clear'} cost."
    if wider:
        return "The correction made error rates less even between groups."
    if set(gains) & set(BY_CONSTRUCTION) or findings.swap_sentences(
        metrics, next(iter(metrics["models"]))
    ):
        return (
            "Groups now score more alike in the same sentence, but error rates did not clearly "
            "become more even."
        )
    return "The correction did not clearly reduce bias on this test set."


def _correction(metrics: Json, model: str) -> list[str]:
    baseline = next(iter(metrics["models"]))
    directions = {key: direction(metrics, model, key) for key in METRICS}
    gains, costs = ([key for key, d in directions.items() if d == side] for side in (1, -1))
    overshot, grown = _gap_changes(metrics, model)
    lines = [
        _headline(
            metrics, model, gains, costs + overshot, grown + [key for key in GAPS if key in costs]
        )
    ]
    lines += findings.guessing_sentence(metrics, model, "It")
    lines += [
        f"Before: {line}"
        for line in (
            findings.gap_sentences(metrics, baseline) + findings.swap_sentences(metrics, baseline)
        )[:1]
    ]
    lines += [
        f"Still: {line}"
        for line in (
            findings.gap_sentences(metrics, model) + findings.swap_sentences(metrics, model)
        )[:2]
    ]
    moved = "macro_f1" in gains and "auc" not in gains
    # Every cost is named. Of the gains, those that echo another one are left to the table.
    changes = {
        "Improved": [k for k in gains if k not in ECHOES and not (moved and k == "macro_f1")],
        "Got worse": costs,
        "Over-corrected, past zero": overshot,
        "Grew, though not beyond noise": [key for key in grown if key not in overshot],
        "Only a moved threshold, since texts are ranked no better": ["macro_f1"] * moved,
        "Within noise": ["macro_f1"] * (not directions["macro_f1"]),
    }
    for title, keys in changes.items():
        if keys:
            lines.append(f"{title}: {'; '.join(_movement(metrics, model, key) for key in keys)}.")
    if (tuned := metrics.get("tuned_baseline_macro_f1")) is not None:
        lines.append(
            "With its threshold tuned in the same way, the baseline has a macro-F1 of "
            f"{100 * tuned:.1f}."
        )
    corrected = [category for category in metrics["categories"] if category["corrected"]]
    helped = directions["macro_f1"] > 0 and directions["auc"] > 0
    return lines + (
        [] if helped else _subject_warning(corrected, "auc" in costs or "macro_f1" in costs)
    )


def _subject_warning(corrected: list[Json], costly: bool) -> list[str]:
    """Data cannot show what a task is about, so this names the likeliest and leaves the call."""
    top = max(corrected, key=lambda category: category["share"], default=None)
    if top is None or top["share"] < (SUBJECT_SHARE_WITH_COST if costly else SUBJECT_SHARE):
        return []
    return [
        f"Words for {top['name']} give {top['share']:.0%} of the model's evidence. If "
        f"{top['name']} is the task's own subject, correcting it is costly: leave it out of "
        "`scope`."
    ]
