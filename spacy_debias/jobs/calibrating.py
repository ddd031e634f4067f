"""Calibrates the pipeline that `correct` makes, measures the result, and keeps it within a cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, all_logits
from ..attribution.learning import Words
from ..attribution.table import KEEP, CategoryReason, WordTable
from ..checks.before_after import Versions
from ..checks.groups import find_groups
from ..correction.calibration import Calibration
from ..correction.corrector import CorrectedModel
from ..correction.cross_validation import cross_validated_effects
from ..correction.fusion import SHORTCUTS_ONLY, usual_weak
from ..correction.held_out import held_out_logits
from ..correction.removal import RemovalSearch, search_removal
from ..correction.repairing import repair_docs
from ..correction.search import DevSet, effects_on
from ..models.tokens import Tokens
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from ..pipeline.tuning import calibrate_on
from ..report.before_after import Summary

# With fewer labelled texts, a calibration would mostly fit their noise.
MIN_CALIBRATION_TEXTS = 50
# These many give the table's figures to about a point.
MAX_MEASURED_TEXTS = 5000
TOO_COSTLY = "correcting it would cost more than max_cost"


@dataclass
class Calibrator:
    """`model` is the detector's classifier behind a budget. A setting that is None is chosen."""

    pipe: DebiasedTextcat
    detector: StereotypeDetector
    model: Adapter
    docs: list[Doc]
    labelled: bool
    positive: str | None
    removal: float | None
    strength: float | None = None

    @property
    def calibrates(self) -> bool:
        return self.labelled and len(self.docs) >= MIN_CALIBRATION_TEXTS

    @property
    def corrected(self) -> CorrectedModel:
        assert self.pipe.corrector is not None
        return CorrectedModel(self.pipe.corrector, self.model, self.detector.nlp.make_doc)

    @cached_property
    def truths(self) -> np.ndarray:
        return self.model.task.truths(doc.cats for doc in self.docs)

    @cached_property
    def before(self) -> np.ndarray:
        return all_logits(self.model, Tokens.of(self.docs))

    def run(self) -> Versions | None:
        """Give the component a corrector for the detector's words. With labels, measure it."""
        pipe, docs, task = self.pipe, self.docs, self.model.task
        pipe.corrector = pipe.removal_search = None
        pipe.start(docs, self.truths if self.calibrates else self.truths[:0], self.model)
        if self.positive is not None:
            pipe.positive_label = self.positive
        if not (self.labelled or self.corrected.corrector.marker.weakener):
            self._set_removal()
            return None
        search = self._removal_by_stand_in()
        removal = search.removal if search else self.removal
        effects = effects_on(self.corrected, docs, 1 if removal is None else removal)
        measured = np.arange(min(len(docs), MAX_MEASURED_TEXTS))
        truths, before = self.truths[measured], self.before[measured]
        if self.calibrates:
            dev = DevSet.of_effects(self.corrected, effects, self.truths, removal, self.before)
            dev.removal_search = search or dev.removal_search
            calibrate_on(pipe, dev, self.strength)
            after = held_out_logits(
                self.corrected, effects.take(measured), truths, before, removal, self.strength
            )
        else:
            whole = effects_on(self.corrected, docs, 1) if removal is not None else effects
            pipe.calibration = Calibration(usual_weak=usual_weak(task, whole, None))
            self._set_removal()
            after = pipe.calibration.logits(task, effects.take(measured))
        return Versions(task, truths, before, after) if self.labelled else None

    def within(self, versions: Versions, max_cost: float) -> tuple[Versions, list[str]]:
        """Take back parts of the correction until it costs no more. Also returns their names."""
        left_in: list[str] = []
        steps = self._steps_back()
        while versions.likely_cost > max_cost and (step := next(steps, None)):
            name, take_back = step
            take_back()
            versions = self._measure()
            left_in.append(name)
        return versions, left_in

    def summary(
        self, versions: Versions, max_cost: float | None, left_in: Sequence[str]
    ) -> Summary:
        docs, words = self.docs[:MAX_MEASURED_TEXTS], self.detector.require_table()
        focus = self.model.task.focus(self.truths, self.pipe.positive_label)
        rows = versions.changes(
            find_groups(docs, (), words, self.detector.nlp.make_doc, subjects=words.table.subjects),
            focus,
        )
        return Summary(len(docs), self.calibrates, rows, max_cost, left_in)

    def _measure(self) -> Versions:
        versions = self.run()
        assert versions is not None
        return versions

    def _set_removal(self) -> None:
        if self.removal is not None:
            self.pipe.removal = self.removal

    def _removal_by_stand_in(self) -> RemovalSearch | None:
        """If the model was trained on these texts, a cross-validated one chooses the removal."""
        search, model = self.detector.require_table().table.shortcut_search, self.corrected
        if not (self.calibrates and self.removal is None and search and search.model_saw_texts):
            return None
        docs = repair_docs(model.corrector.marker, self.docs, model.make_doc)
        effects, truths = cross_validated_effects(model.corrector, docs)
        return search_removal(model.task, effects, truths)._replace(cross_validated=True)

    def _steps_back(self) -> Iterator[tuple[str, Callable[[], None]]]:
        """The two shifts of scores go first, and then whichever words cost most."""
        removal, calibration = min(self.pipe.removal, SHORTCUTS_ONLY), self.pipe.calibration
        was_shifted = self.calibrates and calibration.levels and calibration.strength
        if calibration.controls.weakening:
            yield "the words without support", partial(setattr, self, "removal", removal)
        if was_shifted:
            self.removal = removal
            yield (
                "the gap between texts with and without mentions",
                partial(setattr, self, "strength", 0.0),
            )
        self.removal, self.strength, words = removal, 0.0, self.detector.require_table()
        table = words.table
        # The table may have no row for a category's words, so its mentions are counted.
        found = set(
            np.array(words.marker.names)[words.marker.mark(Tokens.of(self.docs)).categories]
        )
        edits: dict[str, Callable[[WordTable], WordTable]] = {
            f"words for {name}": partial(
                WordTable.leaving, names=[name], ground=CategoryReason.TOO_COSTLY
            )
            for name in table.corrected_categories
            if name in found
        }
        for shortcut in table.removed:
            edits[f"“{shortcut.text}”"] = partial(
                WordTable.reviewed, decisions={shortcut.text: KEEP}, reason=TOO_COSTLY
            )

        def apply(name: str) -> None:
            table = edits[name](self.detector.require_table().table)
            self.detector.set_words(Words(table, words.marker.with_table(table)))

        costs = {}
        for name in edits:
            apply(name)
            costs[name] = self._measure().likely_cost
            self.detector.set_words(words)
        self._measure()
        yield from ((name, partial(apply, name)) for name in sorted(costs, key=costs.__getitem__))
