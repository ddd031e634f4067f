"""Messages and progress bars. The library is silent until logging is set to INFO."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from .plain_text import printable

logger = logging.getLogger("spacy_debias")


def _without_control_codes(record: logging.LogRecord) -> bool:
    """Messages quote users' labels and words, and mostly go to a terminal."""
    record.msg, record.args = printable(record.getMessage()), ()
    return True


logger.addFilter(_without_control_codes)


def progress(items: Iterable[Any] | None, title: str, total: int | None, unit: str) -> tqdm:
    """A bar on a terminal; a line every ten seconds in a log file."""
    return tqdm(
        items,
        desc=title,
        total=total,
        unit=unit,
        leave=False,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        delay=1,
        disable=not logger.isEnabledFor(logging.INFO),
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def silenced() -> Iterator[None]:
    """Nothing is logged in this block."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    logger.addFilter(drop)
    try:
        yield
    finally:
        logger.removeFilter(drop)
