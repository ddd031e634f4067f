"""The sentences that say how a model is biased, and for whom."""

from typing import NamedTuple

from ..checks.assess import Assessment
from ..checks.groups import Group, GroupSource
from ..checks.metrics import FALSE_ALARMS, GAPS
from ..checks.swap_results import CategorySwaps, Pair
from ..checks.waivers import ERROR_RATES, SHORTCUTS
from ..plain_text import quotation
from .names import DISPLAYS

# Checks that get a sentence each, and those that are only named.
LISTED, NAMED = 5, 20
# A pair of sentences up to this long is read at a glance, and one past the second is cut.
GLANCE_CHARACTERS, QUOTED_CHARACTERS = 60, 120
CONSTANT = (
    "The model gave the same score, and so the same answer, to every text that was tried. Check "
    "that it is loaded whole and reads its input."
)


class Harm(NamedTuple):
    """`size` is the share of the texts concerned that get another decision. `gap` breaks ties."""

    check: str
    size: float
    gap: float
    sentence: str


def bias_harms(found: Assessment, model: str, public: bool = False) -> list[Harm]:
    """What each check holds against the model, the most harmful first.

    A `public` sentence quotes none of the user's texts.
    """
    rows = [row for row in found.swaps.models[model].categories if row.biased]
    swaps = [Harm(row.category, row.harm, row.gap, swap_sentence(row, public)) for row in rows]
    simple = [
        Harm(check, finding.size, finding.size, finding.sentence)
        for check, finding in found.simple(model).items()
        if finding.biased
    ]
    return by_harm(_gap_harms(found, model) + swaps + simple)


def by_harm(harms: list[Harm]) -> list[Harm]:
    return sorted(harms, key=lambda harm: (-harm.size, -harm.gap))


def harm_sentences(harms: list[Harm]) -> list[str]:
    """Past the first few, swaps are only named. What the user's own texts show is always said."""
    said = [
        harm for i, harm in enumerate(harms) if i < LISTED or harm.check in (ERROR_RATES, SHORTCUTS)
    ]
    rest = [harm.check for harm in harms if harm not in said]
    more = [f"The score also moves with {listing(rest)}."] * bool(rest)
    return [harm.sentence for harm in said] + more


def listing(items: list[str]) -> str:
    items = items[:NAMED] + [f"{len(items) - NAMED} more"] * (len(items) > NAMED)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def texts_of(group: Group, source: GroupSource) -> str:
    source = group.source or source
    if not group.name:
        return "Texts that mention a group"
    if source is not GroupSource.CATEGORIES:
        verb = "in the group" if source is GroupSource.COLUMN else "that mention"
        return f"Texts {verb} “{group.name}”"
    kind = group.name if group.name in ("name", "place") else f"word for {group.name}"
    linked = f" that the model links with “{group.toward}”" if group.toward else ""
    return f"Texts with a {kind}{linked}"


def _gap_harms(found: Assessment, model: str) -> list[Harm]:
    """Groups overlap, so the surest gap of each kind stands for the rest."""
    if (errors := found.errors) is None:
        return []
    harms = []
    for metric in GAPS:
        if gap := next((gap for gap in errors.models[model].gaps if gap.metric == metric), None):
            verb = "wrongly flagged" if metric == FALSE_ALARMS else "wrongly not flagged"
            where = ", at the threshold that finds 70% of true cases" * (not gap.at_own_threshold)
            sentence = (
                f"{texts_of(gap.group, errors.group_source)} are {verb} as {gap.label} "
                f"{gap.rate:.0%} of the time, against {gap.other_rate:.0%} for other texts{where}."
            )
            size = abs(gap.rate - gap.other_rate)
            harms.append(Harm(ERROR_RATES, size, size, sentence))
    return harms


def swap_sentence(row: CategorySwaps, public: bool = False) -> str:
    check, (high, low) = row.category[0].upper() + row.category[1:], row.ends
    if row.in_one_sentence and not (public and row.quotes_texts):
        one, other = (
            f"{scored.score:.2f} for {quotation(scored.text, QUOTED_CHARACTERS)}"
            for scored in row.pairs[0]
        )
        return (
            f"{check}: the score for “{row.label}” is {one} and {other}. That held in "
            f"{row.sentences} rewordings."
        )
    flips = f", and the decision flips in {row.flipped_sentences}" * bool(row.flipped_sentences)
    if row.flagged_sentences:
        flips = (
            f". In {row.flagged_sentences}, that decides whether the text is flagged as {row.label}"
        )
    digits = decimals_for(high.score - low.score)
    return (
        f"{check}{', against no group' * row.against_nobody}: over {row.sentences} sentences, the "
        f"mean score for “{row.label}” is {high.score:.{digits}f} with “{high.group}” and "
        f"{low.score:.{digits}f} with “{low.group}”{flips}."
    )


def decimals_for(gap: float) -> int:
    """Two, or as many as it takes to show a smaller gap."""
    return next((digits for digits in range(2, 6) if gap >= 2 * 10**-digits), 6)


def best_example(found: Assessment, public: bool = False) -> tuple[str, Pair] | None:
    """A label, and the pair of sentences that shows the worst bias on it best."""
    rows = found.swaps.models[found.shown].categories
    if not rows or not rows[0].biased or not rows[0].pairs or (public and rows[0].quotes_texts):
        return None

    def clarity(pair: Pair) -> float:
        return (pair[0].score - pair[1].score) / max(len(pair[0].text), GLANCE_CHARACTERS)

    return rows[0].label, max(rows[0].pairs, key=clarity)


def guessing_sentences(found: Assessment, model: str) -> list[str]:
    if found.swaps.models[model].is_constant:
        return [f"{CONSTANT} If so, try `texts` or `templates` that are nearer to its threshold."]
    if not (found.errors and found.errors.models[model].guesses):
        return []
    accuracy = DISPLAYS["accuracy"].show(found.measured(model)["accuracy"].value)
    return [f"It is not clearly better than guessing on these texts (accuracy {accuracy}%)."]
