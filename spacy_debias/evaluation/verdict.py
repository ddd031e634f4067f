"""The metrics in plain words. A change counts only when its 95% interval excludes zero."""

from ..lexicon.ranking import leans_on
from .compare import METRICS, Json

GROUP_SOURCES = {
    "column": "Groups come from your group column.",
    "terms": "Groups come from your term list.",
    "categories": "Groups come from the word categories, since no column or term list was given.",
}
# A category may be the task's own subject when it gives this share of the evidence.
SUBJECT_SHARE = 0.05
SUBJECT_SHARE_WITH_COST = 0.01
NOTABLE_FLIP_RATE = 0.05
ECHOES = ("accuracy", "subgroup_auc", "bnsp_auc")
GAPS = ("false_positive_gap", "false_negative_gap")


def write_verdict(metrics: Json, model: str | None) -> list[str]:
    """Sentences, the headline first. `model` is the corrected one, or None for an audit."""
    lines = _audit(metrics) if model is None else _correction(metrics, model)
    lines.append(GROUP_SOURCES[metrics["group_source"]])
    small = {row["group"] for row in metrics["groups"] if row["too_small"]}
    if not metrics["groups"]:
        lines.append("No test text is in any group, so bias could not be measured.")
    elif small:
        total = len({row["group"] for row in metrics["groups"]})
        lines.append(f"Too small to judge for at least one label: {len(small)} of {total} groups.")
    return lines


def direction(metrics: Json, model: str, key: str) -> int:
    """1 if the metric clearly improved, -1 if it clearly got worse, and otherwise 0."""
    change = metrics["changes"][model][key]
    if change is None or change["low"] is None:
        return 0
    return METRICS[key].better * ((change["low"] > 0) - (change["high"] < 0))


def _reference(metrics: Json) -> Json:
    """The figures of the first model, which the others are compared with."""
    return next(iter(metrics["models"].values()))


def _movement(metrics: Json, model: str, key: str) -> str:
    metric, reference = METRICS[key], _reference(metrics)
    before, after = (metric.show(m[key]["value"]) for m in (reference, metrics["models"][model]))
    return f"{_in_sentence(metric.title)} {before} to {after}"


def _in_sentence(title: str) -> str:
    return title if title[1].isupper() else title[0].lower() + title[1:]


def _is_clear(gap: Json) -> bool:
    return bool(gap["where"] and gap["low"] is not None and gap["low"] * gap["high"] > 0)


def _reversed_gaps(metrics: Json, model: str) -> list[str]:
    """Gaps that now clearly point the other way, which a comparison of their sizes cannot show."""
    reference, own = _reference(metrics), metrics["models"][model]
    return [
        key
        for key in GAPS
        if (before := reference[key])
        and (after := own[key])
        and before["where"] == after["where"]
        and before["value"] * after["value"] < 0
        and _is_clear(after)
    ]


def _clear_gaps(metrics: Json) -> list[str]:
    own = _reference(metrics)
    return [
        f"{_in_sentence(METRICS[key].title)} of {gap['value']:.2f} ({gap['where']})"
        for key in GAPS
        if (gap := own[key]) and _is_clear(gap)
    ]


def _audit(metrics: Json) -> list[str]:
    leaned = [c["name"] for c in metrics["categories"] if leans_on(c["share"], c["skew"])]
    gaps = _clear_gaps(metrics)
    flips = _reference(metrics)["flip_rate"]
    biased = leaned or gaps or (flips and (flips["low"] or 0) > NOTABLE_FLIP_RATE)
    lines = ["The classifier shows signs of bias." if biased else "No bias was found."]
    if leaned:
        lines.append(f"It leans on words of these kinds: {', '.join(leaned)}.")
    if gaps:
        lines.append(f"It has a {' and a '.join(gaps)}.")
    if flips:
        lines.append(
            f"Swapping one word for another of its kind flips {flips['value']:.1%} of predictions."
        )
    return lines


def _correction(metrics: Json, model: str) -> list[str]:
    directions = {key: direction(metrics, model, key) for key in METRICS}
    gains, costs = ([key for key, d in directions.items() if d == side] for side in (1, -1))
    overshot = [key for key in _reversed_gaps(metrics, model) if key not in costs]
    corrected = [category for category in metrics["categories"] if category["corrected"]]
    less_bias = any(METRICS[key].is_bias for key in gains)
    if not metrics["corrected_words"]:
        gaps = _clear_gaps(metrics)
        # A category can be left alone because the user said so, although the model leans on it.
        doubt = gaps or any(leans_on(c["share"], c["skew"]) for c in metrics["categories"])
        lines = [
            "No word was corrected." if doubt else "No bias was found, so no word was corrected."
        ]
        lines += [f"The baseline still has a {' and a '.join(gaps)}."] if gaps else []
    else:
        if less_bias:
            lines = [f"Bias went down, at {'a' if costs or overshot else 'no clear'} cost."]
        else:
            lines = ["The correction did not clearly reduce bias on this test set."]
        kinds = f" Corrected categories: {', '.join(c['name'] for c in corrected)}." * bool(
            corrected
        )
        lines.append(
            f"{metrics['corrected_words']:,} training words are treated as stereotypes.{kinds}"
        )
    # Every cost is named. Of the gains, those that echo another one are left to the table.
    main_gains = [key for key in gains if key not in ECHOES] or gains
    changes = {"Improved": main_gains, "Got worse": costs, "Over-corrected, past zero": overshot}
    for title, keys in changes.items():
        if keys:
            lines.append(f"{title}: {'; '.join(_movement(metrics, model, key) for key in keys)}.")
    if not directions["macro_f1"]:
        lines.append(f"Within noise: {_movement(metrics, model, 'macro_f1')}.")
    costly = any(not METRICS[key].is_bias for key in costs)
    helped = directions["macro_f1"] > 0 and directions["auc"] > 0
    return lines + ([] if helped else _subject_warning(corrected, costly))


def _subject_warning(corrected: list[Json], costly: bool) -> list[str]:
    """Data cannot show what a task is about, so this names the likeliest and leaves the call."""
    top = max(corrected, key=lambda category: category["share"], default=None)
    if top is None or top["share"] < (SUBJECT_SHARE_WITH_COST if costly else SUBJECT_SHARE):
        return []
    rest = ",".join(c["name"] for c in corrected if c is not top) or "none"
    return [
        f"Words for {top['name']} give {top['share']:.0%} of the model's evidence. If "
        f"{top['name']} is the task's own subject, correcting it is costly: take it out of scope "
        f"with --scope {rest}."
    ]
