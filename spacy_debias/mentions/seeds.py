"""The built-in seed words, and the categories that users define."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from ..errors import DebiasError

# A category definition has any of these keys.
PARTS = ("seeds", "words", "patterns")
Definitions = Mapping[str, Mapping[str, list[Any]]]


@cache
def builtin(section: str) -> dict[str, list[str]]:
    """A section of seeds.toml: `categories` or `contrast`."""
    stored = tomllib.loads(files(__package__).joinpath("seeds.toml").read_text("utf8"))
    return {name: words.split() for name, words in stored[section].items()}


def category_names(definitions: Definitions) -> list[str]:
    return list({**builtin("categories"), **definitions})


def check_definitions(definitions: Any) -> None:
    example = '{"job": {"seeds": ["nurse", "pilot", "farmer"]}}'
    if not isinstance(definitions, Mapping):
        raise DebiasError(f"Categories must map names to definitions, such as {example}.")
    for name, parts in definitions.items():
        if not isinstance(parts, Mapping) or not parts or set(parts) - set(PARTS):
            raise DebiasError(
                f"The category {name!r} must have only {', '.join(PARTS)}, such as {example}."
            )
        for part, items in parts.items():
            kind = list if part == "patterns" else str
            if not isinstance(items, list) or not all(isinstance(i, kind) and i for i in items):
                wanted = "Matcher patterns" if part == "patterns" else "words"
                raise DebiasError(
                    f"The {part} of the category {name!r} must be a list of {wanted}."
                )
