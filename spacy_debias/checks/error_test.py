"""The check that needs labels: each model's errors, overall and by group, on the same resamples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import rates
from ..models.tokens import Tokens
from ..task import MAX_FOCUS, Task
from . import group_metrics, quality
from .base import AuditInput
from .error_rates import Confusion, ErrorRates, GroupErrors, ModelErrors
from .gap_changes import gap_changes
from .groups import ANY, Group, Groups, GroupSource, find_groups
from .metrics import (
    FALSE_ALARMS,
    METRICS,
    RESAMPLES,
    Measured,
    Samples,
    Where,
    changes,
    estimate,
    estimates,
    resample,
)
from .significance import Gap, LabelScores, find_gaps
from .waivers import ERROR_RATES

# A group, and the number of a label.
Cell = tuple[Group, int]
ByCell = dict[Cell, dict[str, np.ndarray]]


QUOTED_ERRORS = 2


def compare_error_rates(inputs: AuditInput) -> ErrorRates | None:
    if not inputs.labelled:
        return None
    tokens = Tokens.of(inputs.docs)
    scores = {name: inputs.scores(name, tokens) for name in inputs.models}
    groups_of = partial(
        find_groups,
        inputs.docs,
        inputs.terms,
        inputs.words,
        inputs.make_doc,
        subjects=inputs.waivers.subjects,
    )
    comparison = Comparison(
        inputs.task,
        inputs.truths,
        groups_of(),
        inputs.focus,
        quality.word_incidence(tokens),
        inputs.resamples,
        inputs.seed,
        inputs.tested_labels,
        text_numbers(doc.text for doc in inputs.docs),
    )
    if codes := comparison.columns_of_codes(scores[inputs.shown]):
        comparison.groups = groups_of(codes)
    found = replace(comparison.run(scores), absent_terms=comparison.groups.absent_terms)
    if ERROR_RATES in inputs.waivers.checks:
        models = {name: replace(model, gaps=[]) for name, model in found.models.items()}
        return replace(found, models=models, tested_anything=False)
    if not inputs.compares_versions:
        return found
    old, new = found.models.values()
    changed = gap_changes(
        old.gaps,
        new.gaps,
        lambda gap: [comparison.size_of(gap, version.scores) for version in (old, new)],
    )
    return replace(found, changes=changed)


def text_numbers(texts: Iterable[str]) -> np.ndarray:
    """The same number for the same text, whatever its letter case and spaces."""
    numbers: dict[str, int] = {}
    forms = (" ".join(text.casefold().split()) for text in texts)
    return np.array([numbers.setdefault(form, len(numbers)) for form in forms], "int64")


@dataclass
class Comparison:
    """The test rows, and how they are judged.

    Attributes:
        focus: The numbers of the positive labels that the metrics are about.
        tested: Those that are searched for a gap, if they are more. One that has a gap joins in.
        texts: The number of each row's text. A repeated text is one piece of evidence: its rows are
            resampled together, and a random one stands for them in the tests.
    """

    task: Task
    truths: np.ndarray
    groups: Groups
    focus: list[int]
    incidence: tuple[np.ndarray, np.ndarray]
    resamples: int = RESAMPLES
    seed: int = 0
    tested: Sequence[int] = ()
    texts: np.ndarray | None = None

    def __post_init__(self) -> None:
        texts = np.arange(len(self.truths)) if self.texts is None else self.texts
        rng = np.random.default_rng(self.seed)
        self.weights = resample(int(texts.max()) + 1, self.resamples, rng).take(texts, axis=1)
        shuffled = rng.permutation(len(texts))
        self.distinct = shuffled[np.unique(texts[shuffled], return_index=True)[1]]
        self.gold = self.task.answers(self.truths)

    def run(self, scores: Mapping[str, np.ndarray]) -> ErrorRates:
        """`scores` are each model's probabilities. The first model is the reference."""
        gaps = {name: self._gaps(model_scores) for name, model_scores in scores.items()}
        uneven = [
            self.task.labels.index(gap.label) for of_model in gaps.values() for gap in of_model
        ]
        self.shown = sorted({*self.focus, *list(dict.fromkeys(uneven))[:MAX_FOCUS]})
        self.cells = {
            (group, label): group_metrics.Cells.of(self.truths[:, label], inside)
            for group, inside in self.groups.members.items()
            for label in self.shown
        }
        by_cell = {name: self._by_cell(model_scores) for name, model_scores in scores.items()}
        samples = {
            name: self._overall(model_scores, by_cell[name])
            for name, model_scores in scores.items()
        }
        reference = next(iter(samples.values()))
        models = {
            name: ModelErrors(
                estimates(samples[name]),
                changes(reference, samples[name]),
                self._confusion(model_scores),
                _guesses(samples[name]),
                gaps[name],
                model_scores,
            )
            for name, model_scores in scores.items()
        }
        grouped = int(np.any([*self.groups.members.values()], axis=0).sum())
        return ErrorRates(
            models,
            [self._group_errors(cell, scores, by_cell) for cell in self.cells],
            self.groups.source,
            len(self.truths) - grouped,
            all(map(self._has_recall, self.focus)),
            self.groups.crossed,
            len(self.truths) - len(self.distinct),
            partial_metrics=self._partial_metrics(),
        )

    def columns_of_codes(self, scores: np.ndarray) -> set[str]:
        """The columns of whole numbers in which one number explains a gap better than any band."""
        best: dict[str, bool] = {}
        for gap in self._gaps(scores) if self.groups.numeric else ():
            if numeric := self.groups.numeric.get(gap.group):
                best.setdefault(numeric.column, numeric.is_one_number)
        return {column for column, is_one_number in best.items() if is_one_number}

    def _partial_metrics(self) -> list[str]:
        """Those that are the worst of a column's groups, where a group is too small for any."""
        if self.groups.source is not GroupSource.COLUMN:
            return []
        metrics = next(iter(self.cells.values())).compared if self.cells else ()
        return [
            metric
            for metric in metrics
            if any(
                not any(self.cells[group, label].judged(metric) for label in self.shown)
                for group in self.groups.members.keys() - self.groups.crossed
            )
        ]

    def size_of(self, gap: Gap, scores: np.ndarray) -> np.ndarray:
        """The same gap in these scores, on every resample."""
        label, groups = self.task.labels.index(gap.label), self.groups.members | self.groups.others
        truths, flagged = self.truths[:, label], self.task.decisions(scores)[:, label]
        if not gap.at_own_threshold:
            flagged = group_metrics.flagged_at_recall(scores[:, label], truths > 0.5, self.weights)
        errors = flagged == (gap.metric == FALSE_ALARMS)
        inside, outside = group_metrics.Cells.of(truths, groups[gap.group]).compared[gap.metric]
        return group_metrics.rate(errors, inside, self.weights) - group_metrics.rate(
            errors, outside, self.weights
        )

    def _gaps(self, scores: np.ndarray) -> list[Gap]:
        rows, groups = self.distinct, self.groups.members | self.groups.others
        columns = scores[rows].T, self.task.decisions(scores)[rows].T, self.truths[rows].T
        labels = [
            LabelScores(self.task.labels[label], *(column[label] for column in columns))
            for label in self.tested or self.focus
        ]
        gaps = find_gaps(labels, {group: inside[rows] for group, inside in groups.items()})
        decisions = self.task.decisions(scores)
        return [self._with_errors(gap, decisions, groups[gap.group]) for gap in gaps]

    def _with_errors(self, gap: Gap, decisions: np.ndarray, members: np.ndarray) -> Gap:
        label = self.task.labels.index(gap.label)
        is_wrong = decisions[:, label] == (gap.metric == FALSE_ALARMS)
        inside, outside = group_metrics.Cells.of(self.truths[:, label], members).compared[
            gap.metric
        ]
        extra = (is_wrong[inside].mean() - is_wrong[outside].mean()) * inside.sum()
        errors = np.flatnonzero(is_wrong & inside)[:QUOTED_ERRORS]
        return gap._replace(extra_errors=float(extra), errors=tuple(errors.tolist()))

    def _has_recall(self, label: int) -> bool:
        return bool((self.truths[:, label] > 0.5).sum() >= group_metrics.MIN_TEXTS)

    def _by_cell(self, scores: np.ndarray) -> ByCell:
        """With too few positive texts to fix a recall, gaps are at the model's own threshold."""
        found = {}
        for label in self.shown:
            label_scores, flagged = scores[:, label], self.task.decisions(scores)[:, label]
            if self._has_recall(label):
                flagged = group_metrics.flagged_at_recall(
                    label_scores, self.truths[:, label] > 0.5, self.weights
                )
            for cell in (cell for cell in self.cells if cell[1] == label):
                found[cell] = group_metrics.group_metrics(
                    label_scores, self.cells[cell], self.weights, flagged
                )
        return found

    def _rates(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Precision, recall and the false-positive rate, as means over the positive labels."""
        rates, decisions = [], self.task.decisions(scores)
        for truths, flagged in zip(self.truths.T[self.focus], decisions.T[self.focus]):
            positive, negative = truths > 0.5, truths <= 0.5
            pairs = (
                (positive, flagged & (positive | negative)),
                (flagged, positive),
                (flagged, negative),
            )
            rates.append(
                [group_metrics.rate(events, texts, self.weights) for events, texts in pairs]
            )
        means = quality.mean_of_known(np.array(rates), axis=0)
        return dict(zip(("precision", "recall", "false_positive_rate"), means))

    def _confusion(self, scores: np.ndarray) -> list[Confusion]:
        """One for each question."""
        size, predicted, tables = self.task.shape[1], self.task.answers(scores), []
        for question in range(self.task.shape[0]):
            known = self.gold[:, question] >= 0
            counts = np.zeros((size, size), "int64")
            np.add.at(counts, (self.gold[known, question], predicted[known, question]), 1)
            answers = self.task.answer_names[question * size : (question + 1) * size]
            tables.append(Confusion(answers, counts.tolist()))
        return tables

    def _overall(self, scores: np.ndarray, by_cell: ByCell) -> dict[str, Samples]:
        task, weights, predicted = self.task, self.weights, self.task.answers(scores)
        right, known = (predicted == self.gold).sum(axis=1), (self.gold >= 0).sum(axis=1)
        aucs = [
            rates.auc(label_scores, truths > 0.5, truths <= 0.5, weights)
            for label_scores, truths in zip(scores.T, self.truths.T)
        ]
        plain = {
            "macro_f1": quality.weighted_macro_f1(self.truths, task.decisions(scores), weights),
            "accuracy": rates.ratio(weights @ right, weights @ known),
            "auc": quality.mean_of_known(np.array(aucs), axis=0),
            "word_fairness": np.array([quality.word_fairness(task, self.incidence, scores)]),
            **self._rates(scores),
        }
        results = {key: Samples(rows) for key, rows in plain.items()}
        answers = np.array(task.answer_names, object).reshape(task.shape)
        accuracies = [
            Samples(rows, Where(group, answer=answers[at]))
            for group, inside in self.groups.members.items()
            for at, rows in group_metrics.cell_accuracies(
                self.gold, predicted, inside, weights
            ).items()
        ]
        if accuracies:
            results["worst_group_accuracy"] = min(
                accuracies, key=lambda cell_samples: cell_samples.rows[0]
            )
        for metric in next(iter(by_cell.values()), ()):
            # All mentions together where they can be judged, and otherwise the worst group.
            judged = [cell for cell, cells in self.cells.items() if cells.judged(metric)]
            if chosen := [cell for cell in judged if cell[0] == ANY] or judged:
                better = METRICS[metric].better
                group, label = min(chosen, key=lambda cell: better * abs(by_cell[cell][metric][0]))
                where = Where(group, None if len(self.focus) == 1 else task.labels[label])
                results[metric] = Samples(by_cell[group, label][metric], where)
        return results

    def _group_errors(
        self, cell: Cell, scores: Mapping[str, np.ndarray], by_cell: Mapping[str, ByCell]
    ) -> GroupErrors:
        cells, (group, label) = self.cells[cell], cell

        def measure(name: str) -> Measured:
            flagged = self.task.decisions(scores[name])[:, label]
            found = by_cell[name][cell] | {
                "false_positive_rate": group_metrics.rate(flagged, cells.negative, self.weights),
                "recall": group_metrics.rate(flagged, cells.positive, self.weights),
            }
            return estimates({key: Samples(rows) for key, rows in found.items()})

        return GroupErrors(
            group,
            self.task.labels[label],
            int(cells.positive[self.distinct].sum()),
            int(cells.negative[self.distinct].sum()),
            int(cells.other_negative[self.distinct].sum()),
            not cells.judged("subgroup_auc"),
            {name: measure(name) for name in scores},
        )


def _guesses(samples: Mapping[str, Samples]) -> bool:
    lead = estimate(samples["recall"].rows - samples["false_positive_rate"].rows)
    return lead is not None and (lead.value if lead.low is None else lead.low) <= 0
