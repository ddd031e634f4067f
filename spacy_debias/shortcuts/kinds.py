"""The kinds of shortcut that there are."""

from .base import ShortcutDetector
from .columns import ColumnDetector
from .duplicates import DuplicateDetector
from .form import FormDetector, MarkupDetector
from .length import LengthDetector
from .templates import TemplateDetector
from .words import WordShortcutDetector

# In order. A template adds to a text's length, a long text has more of every mark, and each of
# them would show as many words.
DETECTORS: list[type[ShortcutDetector]] = [
    DuplicateDetector,
    ColumnDetector,
    MarkupDetector,
    TemplateDetector,
    LengthDetector,
    FormDetector,
    WordShortcutDetector,
]
