"""`neutralize` as a step of a scikit-learn `Pipeline`."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..data.objects import as_texts
from ..data.records import Record
from ..errors import DebiasError
from ..mentions.language import check_language, choose_language
from .arguments import Categories, Pipeline, Shortcuts, Words, records_of
from .neutralize import learn_repairs, make_rewriter
from .rewriter import Rewriter


# A vectorizer would read a frame's column names, so the output is never made into one.
class Neutralizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Gives a list of the texts with a neutral word in place of each mention.

    The arguments are those of `neutralize`. With `shortcuts=True`, `fit` finds the leaks and
    shortcuts from its labels, and keeps their repairs in `shortcuts_`.
    """

    # Pickles name the public module, which does not move.
    __module__ = "spacy_debias"
    _rewriter: Rewriter | None = None
    lang_: str | None = None
    # One that release 0.3 pickled has no such argument.
    shortcuts: Shortcuts = False

    def __init__(
        self,
        lang: str | None = None,
        *,
        pipeline: Pipeline | None = None,
        scope: Words = None,
        categories: Categories = None,
        never_correct: Words = None,
        shortcuts: Shortcuts = False,
    ) -> None:
        self.lang = lang
        self.pipeline = pipeline
        self.scope = scope
        self.categories = categories
        self.never_correct = never_correct
        self.shortcuts = shortcuts

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Checks the arguments, detects the language if none is given, and learns any repairs."""
        texts, self._rewriter = as_texts(X), None
        self.lang_ = self.lang if self.pipeline else choose_language(texts, self.lang)
        if self.shortcuts is True and not self.pipeline:
            if y is None:
                raise DebiasError("With `shortcuts=True`, `fit` needs the labels. Give it `y`.")
            self.shortcuts_ = learn_repairs(_records(texts, y), self.lang_, "the data")
        check_language(texts, self._rewrite.lang)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None, **params: Any) -> list[str]:
        """The texts are read once, since they may be a stream."""
        texts = as_texts(X)
        return self.fit(texts, y).transform(texts)

    def transform(self, X: Iterable[str]) -> list[str]:
        return self._rewrite(as_texts(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(["text"] if input_features is None else input_features, object)

    def set_output(self, *, transform: str | None = None) -> Self:
        return self

    def set_params(self, **params: Any) -> Self:
        self._rewriter = None
        self.lang_ = None
        self.__dict__.pop("shortcuts_", None)
        return super().set_params(**params)

    @property
    def _rewrite(self) -> Rewriter:
        if self._rewriter is None:
            arguments = self.get_params(deep=False) | {"lang": self.lang or self.lang_}
            if self.shortcuts is True and not self.pipeline:
                check_is_fitted(self, "shortcuts_")
                arguments["shortcuts"] = self.shortcuts_
            self._rewriter = make_rewriter(**arguments)
        return self._rewriter

    def __getstate__(self) -> dict[str, Any]:
        """The tokenizer and the word lists are not pickled, but made again."""
        return {key: value for key, value in super().__getstate__().items() if key != "_rewriter"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = tags.target_tags.required = self.shortcuts is True
        return tags


def _records(texts: list[str], y: Any) -> list[Record]:
    """`y` has a label for each text, or a row of 0 and 1."""
    labels = y.toarray() if issparse(y) else np.asarray(y)
    if labels.ndim == 1 or labels.shape[1] == 1:
        return records_of(
            texts, labels.ravel().tolist(), None, {"shares": False, "label_separator": "none"}
        )
    columns = {f"label {i}": column for i, column in enumerate(labels.T.tolist())}
    return records_of({"text": texts, **columns}, list(columns), None, {})
