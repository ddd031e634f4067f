"""Finds the words that a spaCy text classifier uses as stereotypes, and corrects it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .about import __version__
from .errors import DebiasError

if TYPE_CHECKING:
    from .evaluation.calibration import calibrate
    from .pipeline.debiased import DebiasedTextcat
    from .pipeline.detector import StereotypeDetector
    from .pipeline.extensions import Stereotype
    from .workflow.training import debias

__all__ = [
    "DebiasError",
    "DebiasedTextcat",
    "Stereotype",
    "StereotypeDetector",
    "__version__",
    "calibrate",
    "debias",
]

# Imported on first use: every spaCy process imports this package, and so does `--help`.
_MODULES = {
    "calibrate": ".evaluation.calibration",
    "debias": ".workflow.training",
    "DebiasedTextcat": ".pipeline.debiased",
    "Stereotype": ".pipeline.extensions",
    "StereotypeDetector": ".pipeline.detector",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
