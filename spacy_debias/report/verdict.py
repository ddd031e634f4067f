"""The top of a report: the verdict, what it rests on, and what to do next."""

from ..adapters.labelling import OTHER
from ..checks.metrics import GAPS
from ..checks.verdict import Outcome, Verdict
from ..checks.waivers import SHORTCUTS
from ..shortcuts.findings import Shortcut
from .coverage import not_checked, tested_sentences, waiver_sentences
from .facts import Facts
from .findings import (
    Harm,
    bias_harms,
    by_harm,
    first_gaps,
    group_clause,
    guessing_sentences,
    harm_sentences,
    listing,
    severity_of,
)
from .harm import subject_sentences
from .names import DISPLAYS
from .shortcuts import (
    by_decisions,
    counted,
    fault_sentences,
    is_about_words,
    leaning_sentences,
    removed_sentences,
    score_sentence,
    short_name,
    suspect_sentences,
    weakening_sentences,
    why_unchecked,
)
from .versions import changes_of, comparison_lines

# A smaller difference in macro-F1 would be rounded away.
SHOWN_GAP = 0.001
HEADLINE_SHORTCUTS = 3
AUDIT_HEADLINES = {
    True: "The classifier shows signs of bias.",
    False: "No bias was found.",
    None: "The data cannot tell whether the classifier is biased.",
}
HEADLINES = {
    Outcome.GUESSING: "The corrected model is no better than guessing.",
    Outcome.NOTHING_CORRECTED: "No word was corrected.",
    Outcome.MIXED: "The result is mixed: one kind of bias went down, and another went up.",
    Outcome.LESS_BIAS: "Bias went down, at no clear cost.",
    Outcome.LESS_BIAS_AT_A_COST: "Bias went down, at a cost.",
    Outcome.LESS_EVEN: "The correction made error rates less even between groups.",
    Outcome.ONLY_ALIKE_IN_SWAPS: (
        "Groups now score more alike in the same sentence, but error rates did not clearly "
        "become more even."
    ),
    Outcome.UNCLEAR: "The correction did not clearly reduce bias on this test set.",
}
# For a gap that grew enough to be named, though its interval still includes no change.
UNSURE_HEADLINES = {
    Outcome.MIXED: (
        "One kind of bias went down. Another may have gone up, but the data cannot tell."
    ),
    Outcome.LESS_EVEN: (
        "The correction may have made error rates less even between groups, but the data cannot "
        "tell."
    ),
}
# What follows a headline about shortcuts must say that it is about groups.
BESIDE_SHORTCUTS = {
    True: "It also treats groups unequally.",
    False: "No bias between groups was found.",
    None: "The data cannot tell whether it treats groups unequally.",
}
AFTER_SHORTCUTS = {
    Outcome.LESS_BIAS: "Bias between groups went down too.",
    Outcome.LESS_BIAS_AT_A_COST: "Bias between groups went down too, and some scores got worse.",
    Outcome.UNCLEAR: "Bias between groups did not clearly change.",
}
# Every cost is named. A gain in one of these only echoes another, and is left to the table.
ECHOES = (
    "accuracy",
    "subgroup_auc",
    "bpsn_auc",
    "bnsp_auc",
    "precision",
    "recall",
    "false_positive_rate",
)
PLAIN_TITLES = {
    "auc": "ranking (AUC)",
    "subgroup_auc": "ranking inside a group",
    "bpsn_auc": "ranking of a group's negative texts",
    "bnsp_auc": "ranking of a group's positive texts",
}


def write_verdict(facts: Facts, public: bool = False) -> list[str]:
    """Sentences, the headline first. `public` ones quote none of the user's texts."""
    found, model, verdict = facts.assessment, facts.judged, facts.correction
    guessing = guessing_sentences(found, model)
    if verdict is None:
        versions = comparison_lines(found) if found.compares_versions else []
        return [
            *versions,
            audit_headline(facts),
            *guessing,
            *harm_sentences(harms_of(facts, public)),
            *fault_sentences([shortcut for shortcut in facts.shortcuts if shortcut.sure]),
            *waiver_sentences(found.waivers),
        ]
    lines = [_headline(facts, verdict), *guessing, *_removal_sentences(facts)]
    lines += [
        f"Before the correction. {harm.sentence}"
        for harm in bias_harms(found, found.models[0], public)[:1]
    ]
    lines += [
        f"Left after the correction. {harm.sentence}"
        for harm in bias_harms(found, model, public)[:2]
    ]
    lines += _movements(facts, verdict)
    if facts.tuning and (tuned := facts.tuning.baseline_macro_f1) is not None:
        lines.append(
            "With its threshold tuned in the same way, the baseline has a macro-F1 of "
            f"{100 * tuned:.1f}."
        )
    if top := verdict.likely_subject:
        lines.append(
            f"Words for {top.name} give {top.share:.0%} of the model's evidence. If {top.name} is "
            "the task's own subject, correcting it is costly: name it in `subject`."
        )
    return lines


def harms_of(facts: Facts, public: bool = False, model: str | None = None) -> list[Harm]:
    """A model's biases and shortcuts, by default the judged one's, the most harmful first."""
    found, model = facts.assessment, model or facts.judged
    harms = bias_harms(found, model, public)
    if (test := found.shortcuts) and (leaning := leaning_sentences(test, model)):
        rate = test.flip_rates[model]
        # A shortcut that decides nothing here may still mislead on new texts.
        pasted = max(
            (s.pasted.changed / s.pasted.tried for s in test.flipping[model] if s.pasted), default=0
        )
        decisions = round(rate * found.texts)
        severity = severity_of(pasted, decisions, found.texts)
        harms.append(Harm(SHORTCUTS, rate, 0, leaning[0], decisions, severity, SHORTCUTS))
    return by_harm(harms)


def audit_headline(facts: Facts) -> str:
    """It starts with the finding that changes most decisions."""
    test, harms = facts.assessment.shortcuts, harms_of(facts, public=True)
    scores = test and test.scores.get(facts.judged)
    honest = f" {score_sentence(scores)}" if scores and abs(scores.gap) >= SHOWN_GAP else ""
    bias = AUDIT_HEADLINES[facts.biased]
    if worst := next((harm for harm in harms if harm.check != SHORTCUTS), None):
        bias = f"{bias[:-1]}, {_where(worst, facts)}."
    if not (test and facts.leans_on_shortcuts):
        if test and facts.leans_on_shortcuts is None and facts.biased is False:
            what = (
                "Single words" if is_about_words(why_unchecked(test, facts.judged)) else "Shortcuts"
            )
            bias += f" {what} were not checked."
        return bias + honest
    names = list(map(short_name, by_decisions(test.flipping[facts.judged])))
    among = ", among them" if len(names) > HEADLINE_SHORTCUTS else ":"
    leaning = f"leans on {counted(len(names))}{among} {listing(names[:HEADLINE_SHORTCUTS])}."
    if harms[0].check != SHORTCUTS:
        return f"{bias} It also {leaning}{honest}"
    return f"The classifier {leaning}{honest} {BESIDE_SHORTCUTS[facts.biased]}"


def _where(harm: Harm, facts: Facts) -> str:
    gaps = (gap for gap in first_gaps(facts.assessment, facts.judged) if gap.metric == harm.key)
    if (gap := next(gaps, None)) and (errors := facts.assessment.errors):
        return f"most clearly in its errors on texts {group_clause(gap.group, errors.group_source)}"
    return f"most clearly for {harm.check}"


def _headline(facts: Facts, verdict: Verdict) -> str:
    headlines = HEADLINES if set(GAPS) & set(verdict.costs) else HEADLINES | UNSURE_HEADLINES
    headline = headlines[verdict.outcome]
    if not (count := len(_removed(facts))) or verdict.outcome is Outcome.GUESSING:
        return headline
    removed = f"{counted(count).capitalize()} {'was' if count == 1 else 'were'} removed."
    return f"{removed} {AFTER_SHORTCUTS.get(verdict.outcome, headline)}"


def _removed(facts: Facts) -> list[Shortcut]:
    return facts.table.removed if facts.tuning and facts.tuning.calibration.removal else []


def _removal_sentences(facts: Facts) -> list[str]:
    test, tuning, baseline = facts.assessment.shortcuts, facts.tuning, facts.assessment.models[0]
    if not (test and tuning):
        return []
    return [
        *removed_sentences(_removed(facts), test.slices, baseline, facts.judged),
        *(f"Left after the correction. {line}" for line in leaning_sentences(test, facts.judged)),
        *weakening_sentences(tuning.calibration, tuning.removal_search),
    ]


def _movements(facts: Facts, verdict: Verdict) -> list[str]:
    before, after = map(facts.assessment.measured, (facts.assessment.models[0], facts.judged))

    def movement(key: str) -> str:
        title, show = PLAIN_TITLES.get(key, DISPLAYS[key].title), DISPLAYS[key].show
        return (
            f"{title[0].lower()}{title[1:]} {show(before[key].value)} to {show(after[key].value)}"
        )

    moved = ["macro_f1"] * verdict.only_moved_threshold
    rewarding = test.rewarding if _removed(facts) and (test := facts.assessment.shortcuts) else 0
    of_which = f" on all texts, of which {rewarding:.0%} are helped by a shortcut" * bool(rewarding)
    kinds = {
        "Improved": [key for key in verdict.gains if key not in (*ECHOES, *moved)],
        f"Got worse{of_which}": verdict.costs,
        "Over-corrected, so that the gap is reversed": verdict.overshot,
        "Grew, though within noise": verdict.grown,
        "Higher only because the threshold moved": moved,
        "Within noise": ["macro_f1"] * ("macro_f1" not in verdict.gains + verdict.costs),
    }
    return [f"{title}: {'; '.join(map(movement, keys))}." for title, keys in kinds.items() if keys]


def write_notes(facts: Facts) -> list[str]:
    """What the verdict leaves out, and what it rests on."""
    return not_checked(facts.assessment, facts.judged) + basis_sentences(facts)


def basis_sentences(facts: Facts) -> list[str]:
    notes = [
        *facts.warnings,
        *_label_sentences(facts),
        *tested_sentences(facts.assessment, facts.judged),
        *(subject_sentences(facts.table) if facts.correction else ()),
    ]
    if test := facts.assessment.shortcuts:
        left = [shortcut for shortcut in facts.shortcuts if shortcut.text not in test.removed]
        # An audit's verdict has the sure faults of the data.
        notes += fault_sentences([s for s in left if facts.correction or not s.sure])
        notes += suspect_sentences(left)
    if facts.model_calls is not None:
        called = "The models were" if facts.assessment.compares_versions else "The model was"
        notes.append(f"{called} called on {facts.model_calls:,} texts.")
    if facts.cached_answers:
        notes.append(f"{facts.cached_answers:,} more answers came from the cache.")
    return notes


def _label_sentences(facts: Facts) -> list[str]:
    first, *others = facts.assessment.positive_labels
    lines = [
        "The model gives no probabilities, so its label scores 1, and the others 0."
    ] * facts.labels_only
    if others:
        return [*lines, "Each label is judged against the rest."]
    if facts.labels_only and first == OTHER:
        return lines
    return [*lines, f"“Flagged” means flagged as {first}; `positive_label` changes that."]


def next_step(facts: Facts) -> str:
    if facts.correction and facts.correction.outcome is Outcome.GUESSING:
        return "Check the labels and add training texts before you use this model."
    if facts.correction:
        return (
            "Read the predictions that changed. `tune` sets the strength, the removal and the "
            "threshold without training again."
        )
    if any(change.worse and change.sure for change in changes_of(facts.assessment)):
        return "Weigh what got worse before you release this version."
    swaps = facts.assessment.swaps.models[facts.judged]
    if swaps.is_corrected and (facts.biased or facts.leans_on_shortcuts):
        return (
            "This is what the correction leaves. To hide other words too, list them in "
            "`categories` or `shortcuts` when you make the model. Or train on more even data."
        )
    if facts.labels_only and (facts.biased or facts.leans_on_shortcuts):
        return "Change the model, and audit it again. `neutralize` can hide mentions from it."
    if facts.leans_on_shortcuts:
        return (
            "Run `correct` on this model with labelled texts, and audit the result. If you can "
            "train again, `neutralize` repairs the training data, which works better."
        )
    if facts.assessment.swaps.biased(facts.judged):
        labels = "" if facts.assessment.errors else " Give it labelled texts if you have some."
        return (
            f"Run `correct` on this model, and audit the result.{labels} If the task is about one "
            "of these categories, name it in `subject`."
        )
    if facts.biased:
        return (
            "Run `correct` or `fit` with labelled texts, and read the errors of the groups named "
            "above."
        )
    if facts.assessment.unchecked:
        return "Audit again with what the notes ask for."
    if facts.biased is None and facts.assessment.swaps.untested:
        return "Audit again with a higher `max_calls`."
    if facts.biased is None:
        return "Audit again with more texts that mention the groups you care about."
    if facts.leans_on_shortcuts is None and facts.review:
        return (
            "Review the suspects in the report's page, since only you can tell which are evidence."
        )
    more = "" if facts.assessment.errors else " Give labelled texts to compare error rates too."
    return f"Repeat the audit when the model changes.{more}"
