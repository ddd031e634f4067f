"""Gives a corrected model the form of another library's model."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import check_choice
from .base import Adapter
from .huggingface import HuggingFaceClassifier
from .scikit import ScikitClassifier
from .setfit import SetFitClassifier

if TYPE_CHECKING:
    from ..correction.corrector import CorrectedModel


class Form(NamedTuple):
    """It is the default for a model that came through `adapter`.

    `module` has a function `export`, and is imported only when needed, as its library is slow to.
    """

    names: tuple[str, ...]
    adapter: type[Adapter]
    module: str


FORMS = (
    Form(("sklearn", "scikit-learn"), ScikitClassifier, "scikit"),
    Form(("transformers", "huggingface"), HuggingFaceClassifier, "huggingface"),
    Form(("setfit",), SetFitClassifier, "setfit"),
    Form(("function",), Adapter, "function"),
)


def export_model(model: CorrectedModel, to: str | None) -> Any:
    by_name = {name: form for form in FORMS for name in form.names}
    if to is None:
        form = next((form for form in FORMS if isinstance(model.inner, form.adapter)), FORMS[-1])
    else:
        check_choice("form for `to`,", to, by_name)
        form = by_name[to]
    export: Callable[[CorrectedModel], Any] = import_module(
        f"{__package__}.{form.module}_export"
    ).export
    return export(model)
