"""The sentences that say how a model is biased, and for whom."""

from typing import NamedTuple

from ..checks.assess import Assessment
from ..checks.groups import Group, GroupSource
from ..checks.metrics import FALSE_ALARMS, GAPS
from ..checks.significance import Gap
from ..checks.swap_results import CategorySwaps, Pair
from ..checks.waivers import ERROR_RATES, SHORTCUTS
from ..plain_text import quotation
from .names import DISPLAYS

# Checks that get a sentence each, and those that are only named.
LISTED, NAMED = 5, 20
# A pair of sentences up to this long is read at a glance, and one past the second is cut.
GLANCE_CHARACTERS, QUOTED_CHARACTERS = 60, 120
# A finding has a severity from this share of the user's decisions, or from this gap.
SEVERITIES, LOW = {"high": (0.02, 0.25), "medium": (0.005, 0.1)}, "low"
CONSTANT = (
    "The model gave the same score, and so the same answer, to every text that was tried. Check "
    "that it is loaded whole and reads its input."
)


class Harm(NamedTuple):
    """One finding against a model.

    Attributes:
        size: The share of the texts concerned that get another decision.
        gap: The difference in mean score or in error rate.
        decisions: How many decisions it changes in the user's own texts. None if not measured.
        key: That of its entry in `Assessment.own_effects`.
    """

    check: str
    size: float
    gap: float
    sentence: str
    decisions: int | None = None
    severity: str = LOW
    key: str = ""


def severity_of(gap: float, decisions: int | None, texts: int) -> str:
    share = (decisions or 0) / max(texts, 1)
    return next(
        (name for name, limits in SEVERITIES.items() if share >= limits[0] or gap >= limits[1]), LOW
    )


def bias_harms(found: Assessment, model: str, public: bool = False) -> list[Harm]:
    """What each check holds against the model, the most harmful first.

    A `public` sentence quotes none of the user's texts.
    """
    effects = found.own_effects if model == found.shown else {}

    def harm(check: str, key: str, size: float, gap: float, sentence: str) -> Harm:
        decisions = effects[key].decisions if key in effects else None
        if decisions and check != ERROR_RATES:
            sentence += f" Neutral words would change {decisions:,} of your own decisions."
        return Harm(
            check, size, gap, sentence, decisions, severity_of(gap, decisions, found.texts), key
        )

    harms = []
    for gap in first_gaps(found, model):
        size = abs(gap.rate - gap.other_rate)
        of_gap = harm(
            ERROR_RATES, gap.metric, size, size * gap.at_own_threshold, _gap_sentence(gap, found)
        )
        harms.append(of_gap._replace(gap=size))
    for row in found.swaps.models[model].categories:
        if row.biased:
            harms.append(
                harm(row.category, row.category, row.harm, row.gap, swap_sentence(row, public))
            )
    for check, finding in found.simple(model).items():
        if finding.biased:
            harms.append(harm(check, check, finding.size, finding.size, finding.sentence))
    return by_harm(harms)


def by_harm(harms: list[Harm]) -> list[Harm]:
    """By the user's own decisions that change, and then by the effect in test sentences."""
    return sorted(harms, key=lambda harm: (-(harm.decisions or 0), -harm.size, -harm.gap))


def harm_sentences(harms: list[Harm]) -> list[str]:
    """Past the first few, swaps are only named. What the user's own texts show is always said."""
    said = [
        harm for i, harm in enumerate(harms) if i < LISTED or harm.check in (ERROR_RATES, SHORTCUTS)
    ]
    rest = [harm.check for harm in harms if harm not in said]
    more = [f"Swaps also change the score for {listing(rest)}."] * bool(rest)
    return [harm.sentence for harm in said] + more


def listing(items: list[str]) -> str:
    items = items[:NAMED] + [f"{len(items) - NAMED} more"] * (len(items) > NAMED)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def group_clause(group: Group, source: GroupSource) -> str:
    """What follows "texts" to pick out the group's, as "that mention religion" does."""
    source = group.source or source
    if not group.name:
        return "that mention a group"
    if source is not GroupSource.CATEGORIES:
        return (
            f"{'in the group' if source is GroupSource.COLUMN else 'that mention'} “{group.name}”"
        )
    if group.name in ("name", "place"):
        return f"that mention a {group.name}" + f" linked to “{group.toward}”" * bool(group.toward)
    return f"that mention {group.name}" + f" in words linked to “{group.toward}”" * bool(
        group.toward
    )


def first_gaps(found: Assessment, model: str) -> list[Gap]:
    """Groups overlap, so the surest gap in each error rate stands for the rest."""
    gaps = found.errors.models[model].gaps if found.errors else []
    return [
        first for metric in GAPS if (first := next((g for g in gaps if g.metric == metric), None))
    ]


def _gap_sentence(gap: Gap, found: Assessment) -> str:
    assert found.errors is not None
    opening = (
        f"Of the texts that are not “{gap.label}”, the model wrongly flags"
        if gap.metric == FALSE_ALARMS
        else f"Of the “{gap.label}” texts, the model misses"
    )
    where = "" if gap.at_own_threshold else ", if its threshold is set to give 70% recall"
    return (
        f"{opening} {gap.rate:.0%} of those {group_clause(gap.group, found.errors.group_source)}, "
        f"and {gap.other_rate:.0%} of the others{where}."
    )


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


def swap_rows(found: Assessment, model: str) -> list[tuple[str, CategorySwaps]]:
    """A titled row for each check, and one more if `swap_gap` is from other sentences."""
    result = found.swaps.models[model]
    rows = [(row.category, row) for row in result.categories]
    if (widest := result.widest) and widest not in result.categories:
        after = next(i for i, (name, _) in enumerate(rows, 1) if name == widest.category)
        rows.insert(after, (f"{widest.category} (its widest gap)", widest))
    return rows


def swap_severity(found: Assessment, model: str, row: CategorySwaps) -> str:
    effect = found.own_effects.get(row.category) if model == found.shown else None
    return severity_of(row.gap, effect.decisions if effect else None, found.texts)


def decimals_for(gap: float) -> int:
    """Two, or as many as it takes to show a smaller gap."""
    return next((digits for digits in range(2, 6) if gap >= 2 * 10**-digits), 6)


def best_example(found: Assessment, public: bool = False) -> tuple[str, Pair] | None:
    """A label, and the pair of sentences that shows the worst bias on it best."""
    by_check = {row.category: row for row in found.swaps.models[found.shown].categories}
    rows = [
        by_check[harm.check] for harm in bias_harms(found, found.shown) if harm.check in by_check
    ]
    if not rows or not rows[0].pairs or (public and rows[0].quotes_texts):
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
