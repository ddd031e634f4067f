"""The attributes by which a user changes a corrected model without training it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from spacy.language import Language

from ..attribution.marker import AnyMarker
from ..correction.calibration import Calibration, check_strength
from ..correction.corrector import Corrector
from ..correction.fusion import SHORTCUTS_ONLY
from ..correction.settings import CorrectionSettings
from ..errors import DebiasError, check_choice
from ..progress import logger
from ..report.before_after import Summary
from ..task import Task


class Adjustable:
    """The attributes change the `corrector`. Until there is one, they change the `settings`."""

    name: str
    _nlp: Language
    settings: CorrectionSettings
    corrector: Corrector | None
    # The table of `correct`, with the corrector that it describes.
    _summary: tuple[Corrector | None, Summary | None] = None, None

    @property
    def summary(self) -> Summary | None:
        """What `correct` measured, before and after. It is None once a setting has changed."""
        corrector, summary = self._summary
        return summary if corrector is self.corrector else None

    @summary.setter
    def summary(self, summary: Summary | None) -> None:
        self._summary = self.corrector, summary

    def follow_review(self, detector: str, marker: AnyMarker) -> None:
        if detector == self.settings.detector and self.corrector is not None:
            self.corrector = replace(self.corrector, marker=marker)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.corrector.task.labels if self.corrector else ()

    @property
    def task(self) -> Task:
        return self._require_corrector().task

    @property
    def calibration(self) -> Calibration:
        if self.corrector is not None:
            return self.corrector.calibration
        given: Any = {
            name: getattr(self.settings, name) for name in ("sigma", "strength", "removal")
        }
        return Calibration(**{name: value for name, value in given.items() if value is not None})

    @calibration.setter
    def calibration(self, calibration: Calibration) -> None:
        self.corrector = replace(self._require_corrector(), calibration=calibration)

    @property
    def sigma(self) -> float:
        return self.calibration.sigma

    @sigma.setter
    def sigma(self, value: float) -> None:
        """It sets the threshold, in place of any operating point that was kept."""
        self._set("sigma", value)
        if self.corrector is not None:
            self.calibration = replace(self.calibration, shift=None)

    @property
    def strength(self) -> float:
        return self.calibration.strength

    @strength.setter
    def strength(self, value: float) -> None:
        self._set("strength", value)

    @property
    def removal(self) -> float:
        return self.calibration.removal

    @removal.setter
    def removal(self, value: float) -> None:
        self._set("removal", value)
        if (
            self.calibration.controls.weakening
            and self.corrector
            and not self.corrector.marker.weakener
        ):
            logger.warning(
                "No word is known to have support in this task, so a `removal` above %g removes "
                "nothing more.",
                SHORTCUTS_ONLY,
            )

    @property
    def alpha(self) -> float:
        return self.corrector.alpha if self.corrector else self.settings.alpha

    @alpha.setter
    def alpha(self, value: float) -> None:
        self._set("alpha", value)

    @property
    def threshold(self) -> Mapping[str, float]:
        return self.calibration.thresholds

    @threshold.setter
    def threshold(self, value: float | Mapping[str, float]) -> None:
        self.calibration = self.calibration.with_threshold(value, self.task, self.positive_label)

    @property
    def positive_label(self) -> str | None:
        return self._require_corrector().positive_label

    @positive_label.setter
    def positive_label(self, label: str) -> None:
        corrector, configured = self._require_corrector(), self.settings.threshold
        check_choice("positive label", label, self.labels)
        self.corrector = replace(corrector, positive_label=label)
        # A configured threshold that names no label goes where the positive label does.
        if isinstance(configured, float) and set(self.threshold.values()) == {configured}:
            self.threshold = configured

    def _set(self, name: str, value: float) -> None:
        change: Any = {name: float(value)}
        if self.corrector is not None and name == "alpha":
            self.corrector = replace(self.corrector, **change)
        elif self.corrector is not None:
            self.calibration = replace(self.calibration, **change)
        else:
            check_strength(change.get("strength"))
            self.settings = replace(self.settings, **change)
            self._nlp.get_pipe_config(self.name).update(change)

    def _adjust(self, settings: Mapping[str, object]) -> None:
        for name, value in settings.items():
            if value is not None:
                setattr(self, name, value)

    def _require_corrector(self) -> Corrector:
        if self.corrector is None:
            raise DebiasError(
                f"{self.name!r} is not initialised. Call nlp.get_pipe({self.name!r}).initialize("
                "lambda: examples, nlp=nlp) with labelled examples, or train it with "
                "spacy_debias.debias()."
            )
        return self.corrector
