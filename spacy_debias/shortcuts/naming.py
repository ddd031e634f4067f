"""The shortcuts that a user names: words, regular expressions, and what a search found."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import regex

from ..errors import DebiasError
from ..privacy import redact
from .findings import PATTERN, WORD, Shortcut, ShortcutList, Status
from .repairs import ANYWHERE, CONVERSIONS, DELETE, END, REPLACE, START, Repair

# As a config holds one: a word or phrase, {"pattern": ...}, or a finding from `as_setting`.
Named = str | dict[str, Any]
FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}


def as_settings(given: Iterable[Any]) -> list[Named]:
    """Of a whole search's result, only what is repaired by default. Suspects may be evidence."""
    if isinstance(given, ShortcutList):
        given = [shortcut for shortcut in given if shortcut.status.is_repaired]
    return [
        as_setting(item) for item in given if not isinstance(item, Shortcut) or item.is_editable
    ]


def as_setting(item: Any) -> Named:
    if isinstance(item, re.Pattern | regex.Pattern) and isinstance(item.pattern, str):
        flags = "".join(letter for letter, flag in FLAGS.items() if item.flags & flag)
        return {"pattern": f"(?{flags})" * bool(flags) + item.pattern}
    if not isinstance(item, Shortcut):
        return item
    return {
        "text": redact(item.text),
        "kind": item.kind,
        "forms": list(map(redact, item.forms)),
        "repairs": [dict(vars(repair)) for repair in item.repairs],
        "varies": item.varies,
    }


def named_shortcuts(settings: Iterable[Named]) -> list[Shortcut]:
    """They are not measured yet."""
    return list({shortcut.text: shortcut for shortcut in map(_named, settings)}.values())


def _named(setting: Any) -> Shortcut:
    if isinstance(setting, str) and setting.strip():
        setting = {"text": setting, "kind": WORD, "repairs": []}
    elif isinstance(setting, Mapping) and set(setting) == {"pattern"}:
        setting = {"text": f"/{setting['pattern']}/", "kind": PATTERN, "repairs": [setting]}
    try:
        repairs = tuple(map(_checked, setting["repairs"]))
        text = " ".join(setting["text"].lower().split())
        fields = {"kind": setting["kind"], "varies": setting.get("varies", False)}
        fields["forms"] = tuple(map(str.lower, setting.get("forms", ())))
    except (TypeError, KeyError, AttributeError):
        raise DebiasError(
            f"`shortcuts` holds {setting!r:.200}. Give True, False, or a list of words, "
            "phrases, compiled regular expressions, or what `find_shortcuts` found."
        ) from None
    return Shortcut(text, "", 0.0, 0.0, 0.0, 0, Status.NAMED, repairs=repairs, **fields)


def _checked(fields: Mapping[str, Any]) -> Repair:
    repair = Repair(**fields)
    if repair.action not in (DELETE, REPLACE, *CONVERSIONS) or repair.at not in (
        START,
        END,
        ANYWHERE,
    ):
        raise KeyError(repair)
    try:
        regex.compile(repair.pattern)
    except regex.error as error:
        raise DebiasError(
            f"The shortcut {repair.pattern!r} is no valid regular expression: {error}."
        ) from None
    return repair
