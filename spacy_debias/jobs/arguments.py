"""Arguments that several functions share."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from os import PathLike
from typing import Any

from spacy.language import Language

from ..adapters.frames import text_column_of, with_layout
from ..adapters.loading import load_model, load_pipeline
from ..adapters.scikit import ScikitClassifier
from ..attribution.policy import check_shortcuts
from ..data.objects import has_columns
from ..data.reader import read_records
from ..data.records import Record, in_hash_order
from ..data.rows import is_path
from ..data.source import Layout, column_key, listed
from ..errors import DebiasError, check_choice
from ..plain_text import encodable
from ..shortcuts.decisions import DecisionsFile, read_decisions
from ..shortcuts.findings import Shortcut
from ..shortcuts.naming import Named, as_settings

Words = Sequence[str] | None
# True finds them, False leaves them, and a list names them.
Shortcuts = bool | Sequence[Any] | None
Categories = Mapping[str, Any] | None
# A pipeline, its folder or package, or the output folder of `fit`.
Pipeline = Language | str | PathLike[str]


def word_list(given: Sequence[Any] | None) -> list[str] | None:
    if given is None:
        return None
    words = [given] if isinstance(given, str) else given
    return [encodable(word) if isinstance(word, str) else word for word in words]


def shortcut_setting(given: Shortcuts) -> bool | list[Named] | None:
    """In the form that a config holds."""
    if given is None or isinstance(given, bool):
        return given
    setting: Any = (
        [given] if isinstance(given, str | Shortcut) or hasattr(given, "pattern") else given
    )
    if isinstance(setting, Iterable) and not isinstance(setting, Mapping):
        setting = word_list(as_settings(setting))
    check_shortcuts(setting)
    return setting


def with_decisions(shortcuts: Shortcuts, decisions: DecisionsFile) -> Shortcuts:
    """A decisions file names the shortcuts to remove, beside any that `shortcuts` names."""
    if (decided := read_decisions(decisions)) is None:
        return shortcuts
    if (named := shortcut_setting(shortcuts)) is False:
        raise DebiasError("Give either `decisions` or `shortcuts=False`.")
    return [*decided.remove, *(named if isinstance(named, list) else ())]


def layout_of(reading: Mapping[str, Any]) -> Layout:
    for name in reading:
        check_choice("argument", name, Layout.__dataclass_fields__)
    return Layout(**reading)


def records_of(
    texts: Any, labels: Any, groups: Any, reading: Mapping[str, Any], needs_labels: bool = False
) -> list[Record]:
    """`labels` and `groups` hold a value for each text, or name columns. Each may be several."""
    layout = layout_of(reading)
    for key, given in (("labels", None if labels is False else labels), ("groups", groups)):
        if given is not None and texts is None:
            raise DebiasError(f"`{key}` were given with no `texts`.")
    lists: dict[str, Any] = {}
    if isinstance(labels, str) or _names_columns(labels, texts):
        layout = replace(layout, label_column=labels)
    elif has_columns(labels):
        lists |= _frame_columns(labels)
        layout = replace(layout, label_column=list(lists))
    elif labels is not None and labels is not False:
        layout, lists = replace(layout, label_column="label"), {"label": labels}
    if isinstance(groups, str) or _names_columns(groups, texts):
        layout = replace(layout, group_column=groups)
    elif groups is not None:
        columns = _group_columns(groups, len(texts) if isinstance(texts, Sized) else None)
        if taken := {"text", "label", *map(column_key, lists)} & set(map(column_key, columns)):
            raise DebiasError(f"A column of `groups` is named {taken.pop()!r}. Rename it.")
        layout, lists = replace(layout, group_column=list(columns)), lists | columns
    if texts is None or (isinstance(texts, list | tuple) and not texts and not lists):
        return []
    if lists and (is_path(texts) or has_columns(texts)):
        raise DebiasError(
            "With a file or a frame, give `labels` and `groups` as the names of columns."
        )
    data = {"text": texts, **lists} if lists else texts
    wanted = True if needs_labels else False if labels is False else None
    return in_hash_order(read_records(data, layout, labels=wanted))


def models_and_records(
    models: Sequence[Any], texts: Any, labels: Any, groups: Any, reading: Mapping[str, Any]
) -> tuple[list[Any], list[Record]]:
    """The models, loaded, and the data. A model that reads frames says which column is the text."""
    models, given = list(map(load_model, models)), listed(reading.get("text_column"))
    columns = [
        text_column_of(model, given) if ScikitClassifier.recognises(model) else None
        for model in models
    ]
    if any(columns) and (is_path(texts) or has_columns(texts) or isinstance(texts, Mapping)):
        reading = {**reading, "text_column": next(filter(None, columns))}
    records = records_of(texts, labels, groups, reading)
    return [
        with_layout(model, column, records, is_path(texts)) if column else model
        for model, column in zip(models, columns)
    ], records


def _names_columns(given: Any, texts: Any) -> bool:
    if not (isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)):
        return False
    has_rows = isinstance(texts, list | tuple) and bool(texts) and isinstance(texts[0], Mapping)
    return is_path(texts) or has_columns(texts) or isinstance(texts, Mapping) or has_rows


def _frame_columns(frame: Any) -> dict[str, Any]:
    names = getattr(frame, "column_names", None) or frame.columns
    return {str(name): frame[name] for name in names}


def _group_columns(groups: Any, texts: int | None) -> dict[str, Any]:
    """From a value for each text, or from a dict, a frame or a list of such lists."""
    if has_columns(groups):
        return _frame_columns(groups)
    if isinstance(groups, Mapping):
        return {str(name): column for name, column in groups.items()}
    several = isinstance(groups, list | tuple) and len(groups) not in (0, texts)
    if several and all(map(_is_column, groups)):
        return {
            str(getattr(column, "name", None) or f"column {number}"): column
            for number, column in enumerate(groups, 1)
        }
    return {"group": groups}


def _is_column(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | bytes)


def pipeline_of(pipeline: Pipeline) -> Language:
    if isinstance(pipeline, Language):
        return pipeline
    if not is_path(pipeline):
        raise DebiasError(
            f"This takes a spaCy pipeline, and got a {type(pipeline).__name__}. Give what "
            "`correct` returned, the `nlp` of what `fit` returned, or the folder of either."
        )
    return load_pipeline(str(pipeline))


def path_of(argument: Any) -> str | None:
    """The argument as a string if it is a path, and None if it is a Python object."""
    return str(argument) if is_path(argument) else None


def given_only(**settings: Any) -> dict[str, Any]:
    """The settings that are not None. The others keep their defaults."""
    return {name: value for name, value in settings.items() if value is not None}
