"""The error that users can act on, the failure of their model, and checks that raise the first."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any

FROM_THE_MODEL = "This came from the model that spacy-debias was calling."


class DebiasError(ValueError):
    """Bad input or set-up. The message names the cause and the fix."""


@contextmanager
def blame_model() -> Iterator[None]:
    """What the user's model raises keeps its type, which they may catch, and gains a note."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if not (isinstance(error, DebiasError) or is_from_model(error)):
            error.add_note(FROM_THE_MODEL)
        raise


def is_from_model(error: BaseException) -> bool:
    return FROM_THE_MODEL in getattr(error, "__notes__", ())


def check_choice(setting: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise DebiasError(f"Unknown {setting} {value!r}. Choose from: {', '.join(choices)}.")


def check_count(setting: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise DebiasError(f"`{setting}` is {value!r}. Give a whole number, {least} or more.")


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
