"""The attributes by which a user changes a corrected model without training it."""

from collections.abc import Mapping
from dataclasses import replace

from ..attribution.marker import AnyMarker
from ..correction.calibration import Calibration
from ..correction.corrector import Corrector
from ..correction.fusion import SHORTCUTS_ONLY
from ..correction.settings import CorrectionSettings
from ..errors import DebiasError, check_choice
from ..progress import logger
from ..task import Task


class Adjustable:
    """A corrector is frozen, so each change puts a new one in its place."""

    name: str
    settings: CorrectionSettings
    corrector: Corrector | None
    # Takes a sigma, a strength or a removal that is set before there is a corrector.
    _first_calibration = Calibration()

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
        return self.corrector.calibration if self.corrector else self._first_calibration

    @calibration.setter
    def calibration(self, calibration: Calibration) -> None:
        if self.corrector is None:
            self._first_calibration = calibration
        else:
            self.corrector = replace(self.corrector, calibration=calibration)

    @property
    def sigma(self) -> float:
        return self.calibration.sigma

    @sigma.setter
    def sigma(self, value: float) -> None:
        self.calibration = replace(self.calibration, sigma=float(value))

    @property
    def strength(self) -> float:
        return self.calibration.strength

    @strength.setter
    def strength(self, value: float) -> None:
        self.calibration = replace(self.calibration, strength=float(value))

    @property
    def removal(self) -> float:
        return self.calibration.removal

    @removal.setter
    def removal(self, value: float) -> None:
        self.calibration = replace(self.calibration, removal=float(value))
        if value > SHORTCUTS_ONLY and self.corrector and self.corrector.marker.weakener is None:
            logger.warning(
                "No word is known to be evidence for this task, so a `removal` above %g removes "
                "nothing more.",
                SHORTCUTS_ONLY,
            )

    @property
    def alpha(self) -> float:
        return self.settings.alpha

    @alpha.setter
    def alpha(self, value: float) -> None:
        self.settings = replace(self.settings, alpha=value)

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

    def _adjust(self, settings: Mapping[str, object]) -> None:
        for name, value in settings.items():
            if value is not None:
                setattr(self, name, value)

    def _require_corrector(self) -> Corrector:
        if self.corrector is None:
            raise DebiasError(
                f"{self.name!r} is not initialised. Train it with `spacy train` or "
                "spacy_debias.debias(), or call its initialize() with labelled examples."
            )
        return self.corrector
