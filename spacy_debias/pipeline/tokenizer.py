"""A tokenizer setting that suits any language, so that one config serves them all.

`spacy debug config` refuses a config that names no tokenizer, and `spacy.Tokenizer.v1` would read a
Chinese text as one word.
"""

from collections.abc import Callable
from typing import Any

from spacy import registry
from spacy.language import Language


@registry.tokenizers("spacy_debias.LanguageTokenizer.v1")
def make_language_tokenizer() -> Callable[[Language], Any]:
    def create(nlp: Language) -> Any:
        block = nlp.default_config["nlp"]["tokenizer"]
        return registry.resolve({"tokenizer": block})["tokenizer"](nlp)

    return create
