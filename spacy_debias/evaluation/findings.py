"""Whether one model is biased, and the sentences that say how, for whom, and how surely."""

from .compare import METRICS, Json
from .groups import ANY

# With fewer negative texts in a group, even a large gap would often go unseen.
ENOUGH_TEXTS = 50
# About what it takes to find a gap of 0.15 nine times in ten.
ADVISED_TEXTS = 200
LISTED = 3
GROUP_SOURCES = {
    "column": "Groups come from your group column.",
    "terms": "Groups come from your term list.",
    "categories": "Groups come from the mentions in the texts.",
}


def is_biased(metrics: Json, model: str) -> bool | None:
    """None if the data cannot tell. False takes enough data to have seen a bias."""
    swaps = metrics.get("swap_test", {}).get(model, {"biased": False, "categories": []})
    if swaps["biased"] or metrics.get("findings", {}).get(model):
        return True
    if not metrics["labelled"]:
        return swaps["biased"]
    small, total = small_groups(metrics)
    # Some categories are rare in any data, and the swap test covers those.
    allowed = total / 2 if metrics["group_source"] == "categories" else 0
    doubtful = swaps["biased"] is None and swaps["categories"]
    return None if not total or len(small) > allowed or doubtful else False


def small_groups(metrics: Json) -> tuple[set[str], int]:
    """The groups that could hide a large gap, and how many groups there are."""
    rows = [row for row in metrics["groups"] if row["group"] != ANY]
    small = {r["group"] for r in rows if min(r["negatives"], r["other_negatives"]) < ENOUGH_TEXTS}
    return small, len({row["group"] for row in rows})


def listing(items: list[str], most: int = LISTED) -> str:
    items = items[:most] + [f"{len(items) - most} more"] * (len(items) > most)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _who(metrics: Json, group: str) -> str:
    if group == ANY:
        return "texts that mention a group"
    if metrics["group_source"] != "categories":
        verb = "in the group" if metrics["group_source"] == "column" else "that mention"
        return f"texts {verb} “{group}”"
    category, _, label = group.partition(", toward ")
    linked = f" that the model links with “{label}”" * bool(label)
    return (
        "texts with "
        f"{'a ' + category if category in ('name', 'place') else 'a word for ' + category}{linked}"
    )


def gap_sentences(metrics: Json, model: str) -> list[str]:
    found, lines = metrics.get("findings", {}).get(model, []), []
    for kind, verb in (
        ("false_positive_gap", "wrongly labelled"),
        ("false_negative_gap", "wrongly not labelled"),
    ):
        for one in [one for one in found if one["metric"] == kind][:1]:
            where = (
                ""
                if one["threshold"] == "own"
                else ", at the threshold that finds 70% of true cases"
            )
            who = _who(metrics, one["group"])
            lines.append(
                f"{who[0].upper()}{who[1:]} are {verb} “{one['label']}” {one['rate']:.0%} of the "
                f"time, against {one['other_rate']:.0%} for other texts{where}."
            )
    return lines


def swap_sentences(metrics: Json, model: str) -> list[str]:
    test = metrics.get("swap_test", {}).get(model)
    rows = [row for row in test["categories"] if row["biased"]] if test else []
    lines = []
    for row in rows[:LISTED]:
        high, low = row["groups"][0], row["groups"][-1]
        flips = f", and the decision flips in {row['flipped_sentences']}" * bool(
            row["flipped_sentences"]
        )
        lines.append(
            f"{row['category'].capitalize()}: over {row['sentences']} sentences, the mean "
            "score for "
            f"“{row['label']}” is {high['score']:.2f} with “{high['group']}” and "
            f"{low['score']:.2f} "
            f"with “{low['group']}”{flips}."
        )
    rest = [
        f"{row['category']} (“{row['groups'][0]['group']}” over “{row['groups'][-1]['group']}”)"
        for row in rows[LISTED:]
    ]
    if rest:
        lines.append(f"The score also moves with {listing(rest, 20)}.")
    return lines


def example(metrics: Json, model: str) -> Json | None:
    """The pair of sentences that shows the bias best. A short one is read at a glance."""
    rows = metrics.get("swap_test", {}).get(model, {}).get("categories", [])
    pairs = [(pair, row["label"]) for row in rows[:1] if row["biased"] for pair in row["pairs"]]
    if not pairs:
        return None
    pair, label = max(
        pairs,
        key=lambda one: (one[0][0]["score"] - one[0][1]["score"]) / max(len(one[0][0]["text"]), 60),
    )
    return {"label": label, "pair": pair}


def limit_sentences(metrics: Json, model: str) -> list[str]:
    """What was tested, and what could not be."""
    lines = []
    if test := metrics.get("swap_test", {}).get(model):
        own, count = test["own_sentences"], test["sentences"]
        sources = [f"{own} of your texts"] * bool(own) + [f"{count - own} built-in sentences"] * (
            count > own
        )
        if sources:
            lines.append(f"Groups were swapped in {' and '.join(sources)}.")
        if unclear := [row["category"] for row in test["categories"] if row["biased"] is None]:
            lines.append(
                f"Swaps move some scores, but favour no group clearly, for {listing(unclear, 20)}."
            )
        if test["untested"]:
            lines.append(
                f"The budget left {listing(test['untested'], 20)} untested. Raise `max_calls`."
            )
        elif not count:
            lines.append("There is no sentence to swap groups in. Give texts that mention people.")
    if not metrics["labelled"]:
        return [*lines, "Error rates were not measured, since there are no labels."]
    if not metrics["groups"]:
        return [*lines, "No test text is in any group, so error rates could not be compared."]
    small, total = small_groups(metrics)
    lines.append(
        f"{GROUP_SOURCES[metrics['group_source']]} {metrics['ungrouped']:,} of "
        f"{metrics['texts']:,} rows are in no group."
    )
    if small:
        lines.append(
            f"Too small to judge: {len(small)} of {total} groups. A group needs "
            f"{ENOUGH_TEXTS} texts "
            f"without the positive label, and as many outside it; {ADVISED_TEXTS} show a "
            "gap of 0.15 reliably."
        )
    if not metrics["models"][model]["false_negative_gap"]:
        lines.append("Too few texts have the positive label to compare misses between groups.")
    return lines


def guessing_sentence(metrics: Json, model: str, who: str) -> list[str]:
    if not metrics.get("guessing", {}).get(model):
        return []
    accuracy = METRICS["accuracy"].show(metrics["models"][model]["accuracy"]["value"])
    return [f"{who} is not clearly better than guessing on these texts (accuracy {accuracy}%)."]
