"""The function that corrects any model."""

from collections.abc import Sequence
from typing import Any

from spacy.language import Language

from ..correction.calibration import check_strength
from ..data.splits import rows_of_split
from ..errors import DebiasError
from .arguments import Categories, Shortcuts, Words, records_of, shortcut_setting, word_list
from .correcting import correct_model
from .wrapping import wrap


def correct(
    model: Any,
    texts: Any = None,
    labels: Any = None,
    *,
    scope: Words = None,
    categories: Categories = None,
    never_correct: Words = None,
    positive_label: Any = None,
    label_names: Sequence[Any] | None = None,
    lang: str | None = None,
    textcat: str | None = None,
    vectors: str | None = None,
    max_calls: int | None = None,
    budget: int | None = None,
    int8: bool = False,
    seed: int = 0,
    shortcuts: Shortcuts = None,
    removal: float | None = None,
    for_saving: bool = False,
    **reading: Any,
) -> Language:
    """A spaCy pipeline in which the model reads a neutral word in place of each mention.

    The model is not changed. With texts, the pipeline also knows the words that the model leans on.
    With labels too, it removes shortcuts, evens out the errors on texts with and without mentions,
    and tunes the threshold; without them, a text that mentions nobody keeps its score.

    Args:
        scope: The categories to correct, or ["all"]. By default all but the task's own subject.
        never_correct: Words or phrases that are left as they are.
        shortcuts: True finds and removes them, which is the default if there are labels. False
            leaves them, and a list names the words and phrases to remove.
        removal: At 0 shortcuts count in full, at 0.5 they do not count, and at 1 only the words
            that meaning backs do. By default the most that costs the model little.
        for_saving: Refuse a model that cannot be saved now, rather than when the work is done.

    The other arguments are those of `audit`.
    """
    shortcuts = shortcut_setting(shortcuts)
    check_strength(removal, "removal")
    records = rows_of_split(records_of(texts, labels, None, reading), "dev")
    if shortcuts is True and not records:
        raise DebiasError("Finding shortcuts takes `texts`. Give some, or list the shortcuts.")
    options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names, "int8": int8}
    wrapped = wrap(model, records, max_calls=max_calls, uncorrected=True, **options)
    if for_saving and wrapped.is_external:
        wrapped.nlp.to_bytes()
    settings = {
        "scope": word_list(scope),
        "categories": categories,
        "protect": word_list(never_correct),
        "vectors": vectors,
        "budget": budget,
        "shortcuts": shortcuts,
    }
    return correct_model(wrapped, records, settings, positive_label, removal, seed)
