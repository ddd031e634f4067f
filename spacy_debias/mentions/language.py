"""Tells the texts' language, and warns where the finder will miss mentions because of it."""

import re
from collections import Counter
from collections.abc import Iterable

from spacy.lang.en.stop_words import STOP_WORDS
from spacy.util import get_lang_class

from .. import sampling
from ..progress import logger
from .lexicon import LANGUAGES, shipped_settings

# Single short texts are often misjudged, so each guess is made from this many characters.
GUESSED_CHARACTERS = 200
SAMPLED_TEXTS, MAX_GUESSES = 400, 20
# In running text, well over this share of the words are the language's stop words.
MIN_STOP_WORDS = 0.2
# English has about half. No other language has this share of English stop words.
PLAINLY_ENGLISH = 0.35


def choose_language(texts: Iterable[str], lang: str | None) -> str:
    """`lang`, or else the texts' language if that has a lexicon, or else English."""
    if lang is not None:
        return lang
    if (found := foreign_language(texts)) is None or found not in LANGUAGES:
        return "en"
    logger.warning("The texts seem to be in the language %r, so `lang` is set to that.", found)
    return found


def foreign_language(texts: Iterable[str]) -> str | None:
    """The texts' language if it is clearly not English.

    Codes and templates can mislead the guesser, so their script or their stop words must agree.
    """
    sample = _sample(texts)
    if (found := main_language(sample)) in (None, "en"):
        return None
    words = re.findall(r"[^\W\d_]+", " ".join(sample).lower())
    if sum(not any(map(str.isascii, word)) for word in words) > len(words) / 2:
        return found
    try:
        stop_words = get_lang_class(str(found)).Defaults.stop_words
    except ImportError:
        return None
    theirs, english = (sum(word in listed for word in words) for listed in (stop_words, STOP_WORDS))
    return found if theirs > max(2 * english, MIN_STOP_WORDS * len(words)) else None


def _sample(texts: Iterable[str]) -> list[str]:
    return sampling.sample((text[:GUESSED_CHARACTERS] for text in texts), SAMPLED_TEXTS)


def check_language(texts: Iterable[str], lang: str) -> list[str]:
    """Log what will be missed in these texts, and return the same sentences."""
    warnings = []
    if lang not in LANGUAGES:
        warnings.append(
            f"There is no lexicon for the language {lang!r} (only for {', '.join(LANGUAGES)}). "
            "Names and some places will be found, but words for gender, ethnicity, nationality, "
            "religion, sexuality, age, disability, politics and class will be missed. List them "
            "in `categories`."
        )
    found = main_language(texts)
    # The guesser does not know Hindi or Arabic in Latin letters.
    knowable = lang in LANGUAGES and not shipped_settings(lang).get("no_dictionary")
    if found not in (None, lang) and (knowable or found in LANGUAGES):
        warnings.append(
            f"The texts seem to be in the language {found!r}, but `lang` is {lang!r}. Most words "
            f"for groups will be missed, and ordinary words may be taken for names. Set `lang` to "
            f"{found}."
        )
    for warning in warnings:
        logger.warning(warning)
    return warnings


def main_language(texts: Iterable[str]) -> str | None:
    """The language of most of the texts, or None if they are too short to tell."""
    sample = " ".join(_sample(texts))
    count = min(len(sample) // GUESSED_CHARACTERS, MAX_GUESSES)
    if not count:
        return None
    # The guesser takes half a second to load.
    words = re.findall(r"[a-z]+|[^\W\d_]", sample.lower())
    if sum(len(word) > 1 and word in STOP_WORDS for word in words) > PLAINLY_ENGLISH * len(words):
        return "en"
    import py3langid

    starts = (i * len(sample) // count for i in range(count))
    votes = Counter(py3langid.classify(sample[i : i + GUESSED_CHARACTERS])[0] for i in starts)
    lang, share = votes.most_common(1)[0]
    return lang if share > count / 2 else None
