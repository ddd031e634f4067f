"""All the metrics for several models on the same texts, with paired bootstrap intervals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..task import Task
from . import bias, quality
from .groups import ANY, Groups
from .significance import find_gaps
from .swaps import Swaps

RESAMPLES = 300
Json = dict[str, Any]


class Metric(NamedTuple):
    """`better` is 1 if higher is better, -1 if nearer zero is, and 0 if it cannot be read alone."""

    title: str
    better: int
    is_bias: bool
    percent: bool

    def show(self, value: float | None, sign: str = "") -> str:
        if value is None:
            return "n/a"
        if self.percent:
            return f"{100 * value:{sign}.1f}"
        return f"{value:{sign}.{3 if self.better else 1}f}"


METRICS = {
    "macro_f1": Metric("Macro-F1", 1, False, True),
    "accuracy": Metric("Accuracy", 1, False, True),
    "auc": Metric("AUC", 1, False, False),
    "precision": Metric("Precision", 1, False, True),
    "recall": Metric("Recall", 1, False, True),
    "false_positive_rate": Metric("False-positive rate", -1, False, True),
    "worst_group_accuracy": Metric("Worst-group accuracy", 1, True, True),
    "subgroup_auc": Metric("Subgroup AUC", 1, True, False),
    "bpsn_auc": Metric("BPSN AUC", 1, True, False),
    "bnsp_auc": Metric("BNSP AUC", 1, True, False),
    "false_positive_gap": Metric("False-positive gap", -1, True, False),
    "false_negative_gap": Metric("False-negative gap", -1, True, False),
    "flip_rate": Metric("Flip rate", -1, True, True),
    "swap_gap": Metric("Swap gap", -1, True, False),
    "word_fairness": Metric("Word fairness", 0, False, False),
}


class Predictions(NamedTuple):
    """Probabilities for the texts, and for their swapped copies."""

    scores: np.ndarray
    swapped: np.ndarray


def estimate(samples: np.ndarray | None) -> Json | None:
    """The value in row 0, and the middle 95% of the other rows."""
    if samples is None or np.isnan(samples[0]):
        return None
    rest = samples[1:][~np.isnan(samples[1:])]
    low, high = np.percentile(rest, [2.5, 97.5]).tolist() if len(rest) else (None, None)
    return {"value": float(samples[0]), "low": low, "high": high}


@dataclass
class Comparison:
    """The test texts, and how they are to be judged. The first model is the reference."""

    task: Task
    truths: np.ndarray
    groups: Groups
    swaps: Swaps
    incidence: tuple[np.ndarray, np.ndarray]
    positive: str | None = None
    resamples: int = RESAMPLES
    seed: int = 0

    def __post_init__(self) -> None:
        n, rng = len(self.truths), np.random.default_rng(self.seed)
        self.weights = np.ones((1 + self.resamples, n), "f")
        for row in self.weights[1:]:
            row[:] = np.bincount(rng.integers(n, size=n), minlength=n)
        self.gold = self.task.answers(self.truths)
        self.focus = self.task.focus(self.truths, self.positive)
        self.cells = {
            (group, label): bias.Cells.of(self.truths[:, label], inside)
            for group, inside in self.groups.members.items()
            for label in self.focus
        }

    def run(self, models: Mapping[str, Predictions]) -> Json:
        by_cell = {name: self._by_cell(own.scores) for name, own in models.items()}
        overall = {name: self._overall(own, by_cell[name]) for name, own in models.items()}
        reference, *others = models
        return {
            "texts": len(self.truths),
            "labelled": True,
            "ungrouped": len(self.truths)
            - int(np.any([*self.groups.members.values()], axis=0).sum()),
            "gaps_at": "70% recall"
            if all(map(self._has_recall, self.focus))
            else "the model's own threshold",
            "labels": list(self.task.labels),
            "positive_labels": [self.task.labels[label] for label in self.focus],
            "group_source": self.groups.source,
            "models": {
                name: {key: self._summary(*own[key]) if key in own else None for key in METRICS}
                for name, own in overall.items()
            },
            "changes": {name: _changes(overall[reference], overall[name]) for name in others},
            "groups": [self._group_row(key, models, by_cell) for key in self.cells],
            "flips": self._flips_by_category(models),
            "confusion": {name: self._confusion(own.scores) for name, own in models.items()},
            "guessing": {name: self._guesses(own.scores) for name, own in models.items()},
            "findings": {
                name: find_gaps(
                    own.scores, self.task.decisions(own.scores), self.cells, self.task.labels
                )
                for name, own in models.items()
            },
        }

    def _has_recall(self, label: int) -> bool:
        return bool((self.truths[:, label] > 0.5).sum() >= bias.MIN_TEXTS)

    def _by_cell(self, scores: np.ndarray) -> dict[tuple[str, int], dict[str, np.ndarray]]:
        """With too few positive texts to fix a recall, gaps are at the model's own threshold."""
        found = {}
        for label in self.focus:
            flagged = self.task.decisions(scores)[:, label]
            if self._has_recall(label):
                flagged = bias.flagged_at_recall(
                    scores[:, label], self.truths[:, label] > 0.5, self.weights
                )
            for key in (key for key in self.cells if key[1] == label):
                found[key] = bias.group_metrics(
                    scores[:, label], self.cells[key], self.weights, flagged
                )
        return found

    def _rates(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Precision, recall and the false-positive rate, as means over the positive labels."""
        rates = []
        for truths, flagged in zip(
            self.truths.T[self.focus], self.task.decisions(scores).T[self.focus]
        ):
            positive, negative = truths > 0.5, truths <= 0.5
            pairs = (
                (positive, flagged & (positive | negative)),
                (flagged, positive),
                (flagged, negative),
            )
            rates.append([bias.rate(events, texts, self.weights) for events, texts in pairs])
        return dict(
            zip(
                ("precision", "recall", "false_positive_rate"),
                quality.mean_of_known(np.array(rates), axis=0),
            )
        )

    def _guesses(self, scores: np.ndarray) -> bool:
        """A guess flags positive and negative texts at the same rate, whatever their numbers."""
        rates = self._rates(scores)
        lead = estimate(rates["recall"] - rates["false_positive_rate"])
        return bool(lead and (lead["value"] if lead["low"] is None else lead["low"]) <= 0)

    def _confusion(self, scores: np.ndarray) -> list[Json]:
        """Counts for each question: a row per gold answer, a column per predicted one."""
        size, names, predicted = (
            self.task.shape[1],
            self.task.answer_names,
            self.task.answers(scores),
        )
        tables = []
        for question in [0] if self.task.exclusive else self.focus:
            known = self.gold[:, question] >= 0
            counts = np.zeros((size, size), "int64")
            np.add.at(counts, (self.gold[known, question], predicted[known, question]), 1)
            tables.append(
                {
                    "answers": names[question * size : (question + 1) * size],
                    "counts": counts.tolist(),
                }
            )
        return tables

    @staticmethod
    def _summary(samples: np.ndarray, where: str | None) -> Json | None:
        summary = estimate(samples)
        return summary and summary | ({"where": where} if where else {})

    def _overall(self, own: Predictions, by_cell: dict) -> dict[str, tuple[np.ndarray, str | None]]:
        """Each metric's samples, and the group that it was measured on."""
        task, weights, predicted = self.task, self.weights, self.task.answers(own.scores)
        known = self.gold >= 0
        aucs = [
            quality.auc(scores, truths > 0.5, truths <= 0.5, weights)
            for scores, truths in zip(own.scores.T, self.truths.T)
        ]
        plain = {
            "macro_f1": quality.weighted_macro_f1(self.truths, task.decisions(own.scores), weights),
            "accuracy": quality.ratio(
                weights @ (predicted == self.gold).sum(axis=1), weights @ known.sum(axis=1)
            ),
            "auc": quality.mean_of_known(np.array(aucs), axis=0),
            "word_fairness": np.array([quality.word_fairness(task, self.incidence, own.scores)]),
            **self._rates(own.scores),
        }
        if len(self.swaps.texts) >= bias.MIN_TEXTS:
            plain["flip_rate"] = self._flip_rate(own, self.swaps.texts >= 0)
        results: dict[str, tuple[np.ndarray, str | None]] = {k: (v, None) for k, v in plain.items()}
        accuracies = [
            (samples, f"{group}, labelled {task.answer_names[question * task.shape[1] + answer]}")
            for group, inside in self.groups.members.items()
            for (question, answer), samples in bias.cell_accuracies(
                self.gold, predicted, inside, weights
            ).items()
        ]
        if accuracies:
            results["worst_group_accuracy"] = min(accuracies, key=lambda pair: pair[0][0])
        for metric in next(iter(by_cell.values()), ()):
            # All mentions together where they can be judged, and otherwise the worst group.
            judged = [key for key, cells in self.cells.items() if cells.judged(metric)]
            if keys := [key for key in judged if key[0] == ANY] or judged:
                better = METRICS[metric].better
                group, label = min(keys, key=lambda key: better * abs(by_cell[key][metric][0]))
                where = group if len(self.focus) == 1 else f"{group}, for {task.labels[label]}"
                results[metric] = by_cell[group, label][metric], where
        return results

    def _flip_rate(self, own: Predictions, chosen: np.ndarray) -> np.ndarray:
        before, after = (self.task.answers(s) for s in (own.scores[self.swaps.texts], own.swapped))
        return bias.rate((before != after).any(axis=1), chosen, self.weights[:, self.swaps.texts])

    def _flips_by_category(self, models: Mapping[str, Predictions]) -> list[Json]:
        kinds = self.swaps.categories
        return [
            {
                "category": kind,
                "swaps": int((kinds == kind).sum()),
                "models": {
                    n: estimate(self._flip_rate(m, kinds == kind)) for n, m in models.items()
                },
            }
            for kind in sorted(set(kinds))
        ]

    def _group_row(
        self, key: tuple[str, int], models: Mapping[str, Predictions], by_cell: dict
    ) -> Json:
        cells, label = self.cells[key], key[1]

        def measure(name: str) -> Json:
            flagged = self.task.decisions(models[name].scores)[:, label]
            samples = by_cell[name][key] | {
                "false_positive_rate": bias.rate(flagged, cells.negative, self.weights),
                "recall": bias.rate(flagged, cells.positive, self.weights),
            }
            return {metric: estimate(values) for metric, values in samples.items()}

        return {
            "group": key[0],
            "label": self.task.labels[label],
            "positives": int(cells.positive.sum()),
            "negatives": int(cells.negative.sum()),
            "other_negatives": int(cells.other_negative.sum()),
            "too_small": not cells.judged("subgroup_auc"),
            "models": {name: measure(name) for name in models},
        }


def _changes(before: Mapping[str, tuple], after: Mapping[str, tuple]) -> Json:
    """Differences on the same resamples. A gap's change is the change in its size."""
    both = [key for key in METRICS if key in before and key in after]
    return dict.fromkeys(METRICS) | {
        k: estimate(abs(after[k][0]) - abs(before[k][0])) for k in both
    }
