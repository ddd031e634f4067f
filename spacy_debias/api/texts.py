"""The functions that take texts, and no model."""

from collections.abc import Iterable
from functools import lru_cache

from spacy.language import Language
from thinc.api import Config

from ..errors import DebiasError
from ..mentions.base import Mention
from ..mentions.finder import LexiconFinder
from ..mentions.language import check_language
from ..pipeline.assembly import blank_pipeline


def find_mentions(texts: Iterable[str], lang: str = "en") -> list[list[Mention]]:
    """For each text, the stretches that name a group of people, a person or a place."""
    if isinstance(texts, str):
        raise DebiasError("`texts` must be a list. Give [text] for a single one.")
    texts = list(texts)
    check_language(texts, lang)
    nlp, finder = _finder(lang)
    return list(finder(map(nlp.make_doc, texts)))


@lru_cache(maxsize=8)
def _finder(lang: str) -> tuple[Language, LexiconFinder]:
    return blank_pipeline(Config({"nlp": {"lang": lang}})), LexiconFinder()
