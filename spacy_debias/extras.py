"""Imports the libraries that a plain install leaves out."""

from importlib import import_module
from typing import Any

from .errors import DebiasError


def require(module: str, purpose: str) -> Any:
    """`purpose` says what needs it, as the subject of a sentence."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise DebiasError(f"{purpose} needs {package}: pip install {package}") from error
