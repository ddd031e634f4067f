"""The tokenizer of the pipelines that we make: the language's own, in time that follows length.

`spacy debug config` refuses a config that names no tokenizer, and `spacy.Tokenizer.v1` would read a
Chinese text as one word. With this setting, one config serves all languages.
"""

import re
from collections.abc import Callable
from typing import Any

from spacy import registry, util
from spacy.lang.en import EnglishDefaults
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..plain_text import encodable
from .safe_io import with_safe_io

SETTING = {"@tokenizers": "spacy_debias.LanguageTokenizer.v1"}
# An affix is looked for in this many characters. The longest rules of any language see a few.
WINDOW = 24
# spaCy copies what is left of a word for each affix, so a longer word keeps all of its own.
LONGEST_WORD = 20_000
# What stands between spaces is split once, for this many. spaCy's 10,000 fill up quickly.
CACHED_CHUNKS = 200_000
PLAIN_WORD = re.compile(r"[A-Za-z]+\Z")


class LinearTokenizer(Tokenizer):
    """spaCy searches a whole word for each affix, so 10,000 exclamation marks take seconds."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.max_cache_size = CACHED_CHUNKS

    def __call__(self, string: str) -> Doc:
        return super().__call__(encodable(string))

    def find_prefix(self, string: str) -> int:
        return _find(super().find_prefix, string, string[:WINDOW])

    def find_suffix(self, string: str) -> int:
        return _find(super().find_suffix, string, string[-WINDOW:])


def _find(search: Callable[[str], int], word: str, end: str) -> int:
    if len(word) > LONGEST_WORD:
        return 0
    found = search(end)
    # An affix such as "......" may go on beyond the window.
    return search(word) if found > WINDOW // 2 else found


def has_english_rules(tokenizer: Any) -> bool:
    """None of those splits a PLAIN_WORD that is no special case, so they need not be tried."""
    rules = tokenizer.prefix_search, tokenizer.suffix_search, tokenizer.infix_finditer
    english = (
        util.compile_prefix_regex(EnglishDefaults.prefixes or ()),
        util.compile_suffix_regex(EnglishDefaults.suffixes or ()),
        util.compile_infix_regex(EnglishDefaults.infixes or ()),
    )
    return tokenizer.token_match is None and all(
        getattr(rule, "__self__", None) == usual for rule, usual in zip(rules, english)
    )


@registry.tokenizers(SETTING["@tokenizers"])
def make_language_tokenizer() -> Callable[[Language], Any]:
    def create(nlp: Language) -> Any:
        with_safe_io(nlp)
        block, defaults = nlp.default_config["nlp"]["tokenizer"], nlp.Defaults
        if block["@tokenizers"] != "spacy.Tokenizer.v1":
            return registry.resolve({"tokenizer": block})["tokenizer"](nlp)
        return LinearTokenizer(
            nlp.vocab,
            defaults.tokenizer_exceptions,
            util.compile_prefix_regex(defaults.prefixes).search if defaults.prefixes else None,
            util.compile_suffix_regex(defaults.suffixes).search if defaults.suffixes else None,
            util.compile_infix_regex(defaults.infixes).finditer if defaults.infixes else None,
            defaults.token_match,
            defaults.url_match,
        )

    return create
