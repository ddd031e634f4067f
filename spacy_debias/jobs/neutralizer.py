"""`neutralize` as a step of a scikit-learn `Pipeline`."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from ..data.objects import as_texts
from ..mentions.language import check_language, choose_language
from .arguments import Categories, Pipeline, Words
from .neutralize import make_rewriter
from .rewriter import Rewriter


# A vectorizer would read a frame's column names, so the output is never made into one.
class Neutralizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Gives a list of the texts with a neutral word in place of each mention.

    The arguments are those of `neutralize`.
    """

    # Pickles name the public module, which does not move.
    __module__ = "spacy_debias"
    _rewriter: Rewriter | None = None
    lang_: str | None = None

    def __init__(
        self,
        lang: str | None = None,
        *,
        pipeline: Pipeline | None = None,
        scope: Words = None,
        categories: Categories = None,
        never_correct: Words = None,
    ) -> None:
        self.lang = lang
        self.pipeline = pipeline
        self.scope = scope
        self.categories = categories
        self.never_correct = never_correct

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Checks the arguments, and detects the language if none is given."""
        texts, self._rewriter = as_texts(X), None
        self.lang_ = self.lang if self.pipeline else choose_language(texts, self.lang)
        check_language(texts, self._rewrite.lang)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None, **params: Any) -> list[str]:
        """The texts are read once, since they may be a stream."""
        texts = as_texts(X)
        return self.fit(texts).transform(texts)

    def transform(self, X: Iterable[str]) -> list[str]:
        return self._rewrite(as_texts(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(["text"] if input_features is None else input_features, object)

    def set_output(self, *, transform: str | None = None) -> Self:
        return self

    def set_params(self, **params: Any) -> Self:
        self._rewriter = None
        self.lang_ = None
        return super().set_params(**params)

    @property
    def _rewrite(self) -> Rewriter:
        if self._rewriter is None:
            self._rewriter = make_rewriter(
                **self.get_params(deep=False) | {"lang": self.lang or self.lang_}
            )
        return self._rewriter

    def __getstate__(self) -> dict[str, Any]:
        """Only the arguments are pickled. The tokenizer and the word lists are made again."""
        return {key: value for key, value in super().__getstate__().items() if key != "_rewriter"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = False
        return tags
