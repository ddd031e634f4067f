"""What the package does, as functions."""

from .auditing import audit
from .black_box import correct
from .shortcuts import find_shortcuts
from .texts import find_mentions, neutralize
from .trained import evaluate, export, predict, tune
from .training import debias, fit

__all__ = [
    "audit",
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
