"""The facts under the keys of metrics.json. Programs read those, so they must stay."""

from collections.abc import Iterable
from typing import Any

from ..attribution.table import CORRECT
from ..checks.error_rates import ErrorRates
from ..checks.groups import GroupSource
from ..checks.metrics import METRICS, Estimate, Measured
from ..checks.significance import Gap
from ..checks.swap_results import Pair
from ..checks.swap_test import SwapTest
from ..shortcuts.findings import Shortcut
from ..shortcuts.naming import as_setting
from .coverage import not_checked
from .facts import Facts, Tuning
from .findings import best_example
from .names import STRENGTH_BASES, group_name, place_name
from .overview import trust_in, worst_labels
from .verdict import harms_of, next_step, write_notes, write_verdict
from .versions import changes_of

Json = dict[str, Any]
FORMAT = 1
TOP_WORDS = 20
GROUP_METRICS = (
    "subgroup_auc",
    "bpsn_auc",
    "bnsp_auc",
    "false_positive_gap",
    "false_negative_gap",
    "false_positive_rate",
    "recall",
)


def as_json(facts: Facts) -> Json:
    found, tuning, table = facts.assessment, facts.tuning, facts.table
    example, errors = best_example(found), found.errors
    return {
        "format": FORMAT,
        "title": facts.title,
        "judged": facts.judged,
        "verdict": write_verdict(facts),
        "harms": [harm._asdict() for harm in harms_of(facts)],
        "comparison": [change._asdict() for change in changes_of(found)]
        if found.compares_versions
        else None,
        "example": example and {"label": example[0], "pair": _pair(example[1])},
        "next": next_step(facts),
        "trust": trust_in(facts)._asdict(),
        "not_checked": not_checked(found, facts.judged),
        "worst_labels": [row._asdict() for row in worst_labels(found, facts.judged)],
        "notes": write_notes(facts),
        "names": {model: facts.name_of(model) for model in found.models},
        "texts": found.texts,
        "labelled": errors is not None,
        "labels": list(found.labels),
        "positive_labels": list(found.positive_labels),
        "models": {model: _measured(found.measured(model)) for model in found.models},
        "changes": {model: _measured(found.changed(model)) for model in found.models[1:]},
        **(
            _errors(errors)
            if errors
            else {"group_source": GroupSource.CATEGORIES.value, "groups": []}
        ),
        **_swaps(found.swaps),
        "categories": [
            {key: value for key, value in category._asdict().items() if key != "ground"}
            for category in table.categories
        ],
        "corrected_words": sum(row.decision == CORRECT for row in table.words),
        "tuned_baseline_macro_f1": tuning and tuning.baseline_macro_f1,
        "biased": facts.biased,
        "subject": list(found.waivers.subjects),
        "waived": list(found.waivers.checks),
        "leans_on_shortcuts": facts.leans_on_shortcuts,
        **_shortcuts(facts),
        "model_calls": facts.model_calls,
        "cached_answers": facts.cached_answers,
        "top_words": [row._asdict() for row in table.words[:TOP_WORDS]],
        "sigma": tuning and tuning.sigma_search and tuning.sigma_search._asdict(),
        "calibration": tuning and _calibration(tuning),
        "attribution": facts.effort._asdict(),
        "settings": dict(facts.settings),
        "versions": dict(facts.versions),
    }


def _estimate(found: Estimate | None) -> Json | None:
    if found is None:
        return None
    where = {"where": place_name(found.where)} if found.where else {}
    return {"value": found.value, "low": found.low, "high": found.high, **where}


def _measured(measured: Measured, keys: Iterable[str] = METRICS) -> Json:
    return {key: _estimate(measured.get(key)) for key in keys}


def _errors(errors: ErrorRates) -> Json:
    models = errors.models.items()
    return {
        "ungrouped": errors.ungrouped,
        "gaps_at": "70% recall" if errors.at_fixed_recall else "the model's own threshold",
        "group_source": errors.group_source.value,
        "groups": [
            vars(row)
            | {
                "group": group_name(row.group),
                "models": {
                    name: _measured(measured, GROUP_METRICS)
                    for name, measured in row.models.items()
                },
            }
            for row in errors.groups
        ],
        "confusion": {
            name: [table._asdict() for table in result.confusion] for name, result in models
        },
        "guessing": {name: result.guesses for name, result in models},
        "findings": {name: list(map(_gap, result.gaps)) for name, result in models},
    }


def _gap(gap: Gap) -> Json:
    return {
        "group": group_name(gap.group),
        "label": gap.label,
        "metric": gap.metric,
        "threshold": "own" if gap.at_own_threshold else "70% recall",
        "rate": gap.rate,
        "other_rate": gap.other_rate,
        "texts": gap.texts,
        "p": gap.p,
    }


def _pair(pair: Pair) -> list[Json]:
    return [one._asdict() for one in pair]


def _swaps(test: SwapTest) -> Json:
    models = test.models.items()
    return {
        "flips": [
            {
                "category": category,
                "swaps": count,
                "models": {name: _estimate(result.flips[category]) for name, result in models},
            }
            for category, count in test.swaps.items()
        ],
        "swap_test": {
            name: {
                "biased": result.biased,
                "categories": [
                    vars(row)
                    | {
                        "probe": row.probe.value,
                        "groups": [group._asdict() for group in row.groups],
                        "pairs": list(map(_pair, row.pairs)),
                    }
                    for row in result.categories
                ],
                "untested": test.untested,
                "stopped_early": test.stopped_early,
                "flukes": result.flukes,
                "sentences": test.sentences,
                "own_sentences": test.own_sentences,
            }
            for name, result in models
        },
    }


def shortcut_as_json(shortcut: Shortcut) -> Json:
    keys = "text", "kind", "label", "support", "lean", "share", "count", "sure", "reason", "example"
    effects = {"flip": shortcut.flip, "stripped": shortcut.stripped, "pasted": shortcut.pasted}
    return {key: getattr(shortcut, key) for key in keys} | {
        **{key: value and value._asdict() for key, value in effects.items()},
        "detail": shortcut.detail,
        # What `neutralize` needs to repair it, where it would by default.
        "repair": as_setting(shortcut) if shortcut.status.is_repaired else None,
    }


def _shortcuts(facts: Facts) -> Json:
    test = facts.assessment.shortcuts
    removed = test.removed if test and facts.tuning and facts.tuning.calibration.removal else ()
    return {
        "shortcuts": [
            shortcut_as_json(s) | {"removed": s.text in removed} for s in facts.shortcuts
        ],
        "shortcut_slices": [
            part._asdict() | {"holding": part.holding.name.lower()}
            for part in (test.slices if test else ())
        ],
    }


def _calibration(tuning: Tuning) -> Json:
    search = tuning.strength_search
    return tuning.calibration.to_dict() | {
        "reason": STRENGTH_BASES[search.basis] if search else "",
        "points": [point._asdict() for point in search.points] if search else [],
    }
