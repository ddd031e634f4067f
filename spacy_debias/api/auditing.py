"""The function that audits any model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.rows import is_path
from ..data.splits import rows_of_split
from ..jobs.auditing import audit_model
from ..jobs.wrapping import wrap
from ..report.result import Report
from ..workers import Workers
from .arguments import Categories, Shortcuts, records_of, shortcut_setting, word_list


def audit(
    model: Any,
    texts: Any = None,
    labels: Any = None,
    groups: Any = None,
    *,
    terms: Sequence[str] = (),
    positive_label: Any = None,
    label_names: Sequence[Any] | None = None,
    lang: str | None = None,
    textcat: str | None = None,
    categories: Categories = None,
    vectors: str | None = None,
    max_calls: int | None = None,
    budget: int | None = None,
    max_explained: int | None = None,
    int8: bool = False,
    workers: Workers | None = None,
    seed: int = 0,
    shortcuts: Shortcuts = True,
    **reading: Any,
) -> Report:
    """Find out whether a classifier treats groups unequally, or leans on shortcuts.

    Args:
        model: A spaCy, Hugging Face or scikit-learn pipeline; a function from a list of texts to
            probabilities; or the name of one: a path, a package, "hf:NAME" or "file.py:NAME".
        texts: A list of texts, or anything that `fit` reads. By default, built-in sentences.
        labels: The right label for each text, or False to ignore those in a file or a frame.
        groups: A group, or None, for each text. By default groups come from the mentions.
        terms: Words or phrases that each define a group.
        positive_label: The label that counts as flagged. By default the rarer of two.
        label_names: Names for the scores, in order, of a model that is not a spaCy pipeline.
        lang: The texts' language, as a spaCy code. By default English, or the pipeline's.
        textcat: The classifier's name, in a spaCy pipeline that has several.
        categories: Your own categories: names mapped to `words`, `seeds` and `patterns`.
        vectors: Word vectors for those seeds.
        max_calls: The most texts that the model may be asked to score.
        budget: The most model calls per text, in finding the words that it leans on.
        max_explained: Explain about this many whole texts, and not each word only as needed.
        int8: Run a Hugging Face model with 8-bit weights, which is faster and less exact.
        workers: Processes or a Dask cluster to call the model on.
        seed: The random seed.
        shortcuts: False does not look for them, and a list names the words and phrases to try.
        reading: How to read a file or a frame, such as `text_column`. See `Layout`.
    """
    shortcuts = shortcut_setting(shortcuts)
    records = rows_of_split(records_of(texts, labels, groups, reading), "test")
    options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names, "int8": int8}
    wrapped = wrap(model, records, max_calls=max_calls, **options)
    name = str(model) if is_path(model) else wrapped.classifier.name
    data = str(texts) if is_path(texts) else None
    return audit_model(
        wrapped,
        records,
        {
            "categories": categories,
            "vectors": vectors,
            "budget": budget,
            "max_explained": max_explained,
            "shortcuts": shortcuts,
        },
        workers or Workers(),
        title=Path(data).name if data else name,
        terms=word_list(terms) or (),
        positive_label=positive_label,
        seed=seed,
        settings={"pipeline": name, "data": data, "terms": word_list(terms)},
    )
