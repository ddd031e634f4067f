"""Finds the words that a text classifier uses as stereotypes, and corrects it."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .about import __version__
from .errors import DebiasError

if TYPE_CHECKING:
    from .adapters.base import Classifier
    from .correction.calibration import Calibration
    from .data.source import Layout
    from .jobs.audit import audit
    from .jobs.correct import correct
    from .jobs.evaluate import evaluate
    from .jobs.export import export
    from .jobs.find_shortcuts import find_shortcuts
    from .jobs.fit import debias, fit
    from .jobs.neutralize import find_mentions, neutralize
    from .jobs.neutralizer import Neutralizer
    from .jobs.predict import predict
    from .jobs.training.stages import FitResult
    from .jobs.tune import tune
    from .mentions.base import Mention, MentionFinder
    from .pipeline.debiased import DebiasedTextcat
    from .pipeline.detector import StereotypeDetector
    from .pipeline.extensions import Stereotype
    from .pipeline.tuning import calibrate
    from .report.result import Report
    from .shortcuts.findings import Shortcut
    from .user_code import allow
    from .workers import Workers

# Imported on first use: every spaCy process imports this package, and so does `--help`.
_MODULES = {
    "audit": ".jobs.audit",
    "correct": ".jobs.correct",
    "debias": ".jobs.fit",
    "evaluate": ".jobs.evaluate",
    "export": ".jobs.export",
    "find_mentions": ".jobs.neutralize",
    "find_shortcuts": ".jobs.find_shortcuts",
    "fit": ".jobs.fit",
    "neutralize": ".jobs.neutralize",
    "predict": ".jobs.predict",
    "tune": ".jobs.tune",
    "allow": ".user_code",
    "calibrate": ".pipeline.tuning",
    "Calibration": ".correction.calibration",
    "Classifier": ".adapters.base",
    "DebiasedTextcat": ".pipeline.debiased",
    "FitResult": ".jobs.training.stages",
    "Layout": ".data.source",
    "Mention": ".mentions.base",
    "MentionFinder": ".mentions.base",
    "Neutralizer": ".jobs.neutralizer",
    "Report": ".report.result",
    "Shortcut": ".shortcuts.findings",
    "Stereotype": ".pipeline.extensions",
    "StereotypeDetector": ".pipeline.detector",
    "Workers": ".workers",
}
__all__ = [
    "Calibration",
    "Classifier",
    "DebiasError",
    "DebiasedTextcat",
    "FitResult",
    "Layout",
    "Mention",
    "MentionFinder",
    "Neutralizer",
    "Report",
    "Shortcut",
    "Stereotype",
    "StereotypeDetector",
    "Workers",
    "__version__",
    "allow",
    "audit",
    "calibrate",
    "correct",
    "debias",
    "evaluate",
    "export",
    "find_mentions",
    "find_shortcuts",
    "fit",
    "neutralize",
    "predict",
    "tune",
]

# A Neutralizer that release 0.3 pickled names this module. The package has the class too.
sys.modules[f"{__name__}.api"] = sys.modules[f"{__name__}.api.transformer"] = sys.modules[__name__]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
