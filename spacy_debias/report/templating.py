"""The Jinja environment. Everything that a template inserts is escaped."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("spacy_debias.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    return environment


def _with_code(text: str) -> Markup:
    """The names that a message puts in backticks, set as code."""
    return Markup(re.sub(r"`([\w=]+)`", r"<code>\1</code>", str(escape(text))))


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(**context)
