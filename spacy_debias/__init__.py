"""Finds the words that a text classifier uses as stereotypes, and corrects it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .about import __version__
from .errors import DebiasError

if TYPE_CHECKING:
    from .adapters.base import Classifier
    from .api import (
        audit,
        correct,
        debias,
        evaluate,
        export,
        find_mentions,
        find_shortcuts,
        fit,
        neutralize,
        predict,
        tune,
    )
    from .api.transformer import Neutralizer
    from .correction.calibration import Calibration
    from .data.source import Layout
    from .jobs.fitting import FitResult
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
    **dict.fromkeys(("audit", "correct", "debias", "evaluate", "find_mentions"), ".api"),
    **dict.fromkeys(("export", "find_shortcuts", "fit", "neutralize", "predict", "tune"), ".api"),
    "allow": ".user_code",
    "calibrate": ".pipeline.tuning",
    "Calibration": ".correction.calibration",
    "Classifier": ".adapters.base",
    "DebiasedTextcat": ".pipeline.debiased",
    "FitResult": ".jobs.fitting",
    "Layout": ".data.source",
    "Mention": ".mentions.base",
    "MentionFinder": ".mentions.base",
    "Neutralizer": ".api.transformer",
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


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
