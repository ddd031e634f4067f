"""The error that users can act on, and the version check for stored formats."""

from collections.abc import Collection, Mapping
from typing import Any


class DebiasError(ValueError):
    """Bad input or set-up. The message names the cause and the fix."""


def check_choice(setting: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise DebiasError(f"Unknown {setting} {value!r}. Choose from: {', '.join(choices)}.")


def check_format(what: str, stored: Mapping[str, Any], supported: int) -> None:
    """Refuse data that a later release wrote, rather than misread it."""
    version = stored.get("format")
    if not isinstance(version, int):
        raise DebiasError(f"The stored {what} has no format version. Restore or rebuild it.")
    if version > supported:
        raise DebiasError(
            f"The stored {what} has format {version}, and this release reads up to {supported}. "
            "Upgrade spacy-debias."
        )
