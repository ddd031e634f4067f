"""The sentences about shortcuts."""

import re
from collections.abc import Sequence
from os.path import commonprefix

from ..checks.shortcut_test import Agreement, ShortcutTest, Slice
from ..correction.calibration import Calibration
from ..correction.fusion import SHORTCUTS_ONLY
from ..correction.removal import RemovalSearch
from ..plain_text import quotation
from ..privacy import redact
from ..shortcuts.findings import (
    FOUND,
    NOT_CHECKED,
    NOT_FOUND,
    Effect,
    Scores,
    Shortcut,
    ShortcutList,
    Status,
    why_not_checked,
)
from ..shortcuts.repairs import traced_edits
from .findings import listing
from .names import AGREEMENTS, KINDS

# This many suspects are named in a sentence. A longer phrase is cut to this many characters.
NAMED_SUSPECTS, QUOTED_CHARACTERS = 5, 60
# An example shows up to this many characters on each side of the shortcut.
CONTEXT = 90
# A smaller gain in macro-F1 is not mentioned.
WORTH_RECALIBRATING = 0.02


def finding_of(shortcut: Shortcut) -> str:
    if shortcut.status is Status.MENTION:
        return f"mention ({shortcut.category})"
    if shortcut.status in (Status.NEEDED, Status.SOURCE):
        return "leak, not repaired" if shortcut.sure else "marks a source"
    if shortcut.status is Status.KEPT:
        return "kept"
    if shortcut.status.is_listed:
        return "shortcut" if shortcut.sure else "suspect"
    return "supported" if shortcut.status is Status.SUPPORTED else ""


def counted(count: int) -> str:
    return "a shortcut" if count == 1 else f"{count} shortcuts"


def short_name(shortcut: Shortcut) -> str:
    """Of a family of leaks, the first."""
    return quotation(redact(shortcut.text.partition("; ")[0]), QUOTED_CHARACTERS)


def quoted(shortcuts: Sequence[Shortcut]) -> str:
    """By the label that they push toward."""
    by_label: dict[str, list[str]] = {}
    for shortcut in shortcuts:
        by_label.setdefault(shortcut.label, []).append(
            quotation(redact(shortcut.text), QUOTED_CHARACTERS)
        )
    return "; ".join(
        listing(texts) + (f" toward “{label}”" if label else ", in no text so far")
        for label, texts in by_label.items()
    )


def excerpt(text: str, span: Sequence[int]) -> tuple[str, str, str]:
    """What comes before a (start, end) span of the text, the span, and what follows it."""
    parts = text[: span[0]], text[span[0] : span[1]], text[span[1] :]
    before, inside, after = (re.sub(r"\s+", " ", part) for part in parts)
    if len(inside) > 2 * CONTEXT:
        inside, after = inside[: 2 * CONTEXT] + " …", ""
    if len(before) > CONTEXT:
        before = "… " + before[-CONTEXT:].partition(" ")[2]
    if len(after) > CONTEXT:
        after = after[:CONTEXT].rpartition(" ")[0] + " …"
    return before.lstrip(), inside, after.rstrip()


def excerpt_with(shortcut: Shortcut, text: str) -> tuple[str, str, str]:
    """The text around the shortcut's first use."""
    spans = [edit[:2] for _, edit in traced_edits(text, shortcut.repairs)]
    words = r"\s+".join(map(re.escape, shortcut.text.split()))
    if shortcut.spellings and (found := re.search(rf"(?<!\w){words}(?!\w)", text, re.IGNORECASE)):
        spans = [found.span()]
    return excerpt(text, spans[0] if spans else (0, 0))


def example_excerpts(shortcut: Shortcut) -> list[tuple[str, str, str]]:
    """Its example around its first use. If it flips, also the same place without it."""
    text, shown = shortcut.example, [excerpt_with(shortcut, shortcut.example)]
    if shortcut.flip:
        start = len(commonprefix([text, shortcut.flip.without]))
        shown.append(excerpt(shortcut.flip.without, (start, start)))
    return shown


def by_decisions(shortcuts: Sequence[Shortcut]) -> list[Shortcut]:
    """Those whose removal changes most decisions first, and then those that mislead most."""

    def rate(effect: Effect | None) -> float:
        return effect.changed / effect.tried if effect else 0

    return sorted(shortcuts, key=lambda s: (-s.count * rate(s.stripped), -rate(s.pasted)))


def leaning_sentences(test: ShortcutTest, model: str) -> list[str]:
    if not (found := by_decisions(test.flipping.get(model, []))):
        return []
    return [
        f"Shortcuts: {quoted(found)}. Without {'it' if len(found) == 1 else 'them'}, "
        f"{test.flip_rates[model]:.{int(test.flip_rates[model] < 0.01)}%} of decisions change."
    ]


def removed_sentences(
    removed: Sequence[Shortcut], slices: Sequence[Slice], before: str, after: str
) -> list[str]:
    """What was removed, how to undo that, and what it did to each kind of text."""
    if not removed:
        return []
    lines = [
        f"Removed as {'a shortcut' if len(removed) == 1 else 'shortcuts'}: {quoted(removed)}. To "
        "keep one, name it in `never_correct`. `shortcuts=False` keeps them all."
    ]
    moves = {
        part.holding: f"from {100 * part.accuracy[before]:.1f} to "
        f"{100 * part.accuracy[after]:.1f} on the {part.texts:,} text{'s' * (part.texts > 1)} "
        f"{AGREEMENTS[part.holding]}"
        for part in slices
    }
    shared = moves.pop(Agreement.AGREEING, None)
    if moves:
        lines.append(f"Accuracy went {', and '.join(moves.values())}.")
    if any(s.holding is Agreement.NONE and s.accuracy[after] < s.accuracy[before] for s in slices):
        lines[-1] += (
            " The model may have learned from the shortcut's absence too, which explains a loss."
        )
    if shared:
        lines.append(f"Accuracy went {shared}. The shortcut helped there, so expect a loss.")
    return lines


def weakening_sentences(calibration: Calibration, search: RemovalSearch | None) -> list[str]:
    if not calibration.controls.weakening or calibration.usual_weak is None:
        return []
    line = (
        f"Words without support count {calibration.controls.weakening:.0%} less "
        f"(`removal` is {calibration.removal:g}; at {SHORTCUTS_ONLY:g} they count in full)."
    )
    if search is None or search.removal != calibration.removal:
        return [line]
    if search.cross_validated:
        return [
            f"{line} The model seems to have been fitted on these texts, so a bag of words was "
            f"cross-validated in its place, and lost {100 * search.cost:.1f} points of "
            "macro-F1."
        ]
    return [f"{line} On your dev set, that costs {100 * search.cost:.1f} points of macro-F1."]


def why_unchecked(test: ShortcutTest, model: str) -> str:
    """Why it is not known whether the model leans on shortcuts. It is empty if that is known."""
    if test.leans(model) is not None:
        return ""
    return why_not_checked(test.skipped, test.shortcuts) or "`max_calls` left too few calls"


def is_about_words(unchecked: str) -> bool:
    """Whether this reason leaves the other kinds of shortcut checked."""
    return "word" in unchecked and not unchecked.startswith("no text holds")


def fault_sentences(shortcuts: Sequence[Shortcut]) -> list[str]:
    """One for each leak that is not in the texts, but in the data set's columns or rows."""
    return [
        f"{'A leak' if found.sure else 'A possible leak'}: {found.text}. {found.detail}"
        for found in shortcuts
        if not found.is_editable
    ]


def score_sentence(scores: Scores) -> str:
    whose = "A cross-validated bag of words has a macro-F1 of" if scores.stand_in else "Macro-F1 is"
    before, after = (f"{100 * score:.1f}" for score in (scores.apparent, scores.without_leaks))
    line = f"{whose} {before} with the leaks, and {after} without them"
    if scores.recalibrated and scores.recalibrated >= scores.without_leaks + WORTH_RECALIBRATING:
        line += f" ({100 * scores.recalibrated:.1f} once its scores are recalibrated)"
    return line + "."


def effect_text(effect: Effect | None) -> str:
    return f"{effect.changed}/{effect.tried}" if effect else ""


def unchecked_sentences(reason: str) -> list[str]:
    what = "Words" if is_about_words(reason) else "Shortcuts"
    return [f"{what} were not checked, since {reason}."] * bool(reason)


def doubt_sentences(unchecked: str, left: Sequence[Shortcut]) -> list[str]:
    """`unchecked` says why the search is incomplete, if it is. `left` are listed, not removed."""
    return [*unchecked_sentences(unchecked), *fault_sentences(left), *suspect_sentences(left)]


def suspect_sentences(left: Sequence[Shortcut]) -> list[str]:
    """For the findings in the texts that are listed, and not removed."""
    by_status = {
        Status.NEEDED: "These leaks stay, since the rest of the text does not tell the label",
        Status.DEFINES_LABEL: "The labels seem to be about these words, so they stay",
        Status.KEPT: "You chose to keep",
    }
    lines = []
    for status, opening in by_status.items():
        if found := [shortcut for shortcut in left if shortcut.status is status]:
            lines.append(f"{opening}: {quoted(found)}.")
    if others := [s for s in left if s.is_editable and not s.sure and s.status not in by_status]:
        lines.append(f"Suspects, which are left alone: {quoted(others[:NAMED_SUSPECTS])}.")
    if any(s.is_editable and not s.sure and s.status is not Status.KEPT for s in left):
        lines.append("`shortcuts` takes a list of any that you know to be shortcuts.")
    return lines


def list_sentences(found: ShortcutList) -> list[str]:
    """The outcome of a search, its scores, and what it covered."""
    sure = [shortcut for shortcut in found if shortcut.sure]
    unchecked = "Words were not checked" if is_about_words(found.reason) else "Not checked"
    headline = {
        FOUND: f"Found {counted(len(sure))}.",
        NOT_FOUND: "Found no sure shortcut.",
        NOT_CHECKED: f"{unchecked}: {found.reason}. There may be shortcuts.",
    }
    lines = [headline[found.outcome], *map(score_sentence, filter(None, [found.scores]))]
    if found.checked:
        lines.append(f"Checked: {listing([KINDS.get(kind, kind) for kind in found.checked])}.")
    return lines + (unchecked_sentences(found.reason) if sure else [])


def gap_failure(found: ShortcutList, limit: float) -> str:
    """Why the search does not show that leaks give at most this much macro-F1. Empty if it does."""
    if found.scores and found.scores.gap > limit:
        return f"Leaks give {found.scores.gap:.3f} of macro-F1, above the maximum of {limit:g}."
    if not found.checked:
        return f"What leaks give could not be measured, since {found.reason}."
    if not found.scores and any(shortcut.sure and shortcut.is_editable for shortcut in found):
        return "What leaks give could not be measured. It takes labels, and enough model calls."
    return ""
