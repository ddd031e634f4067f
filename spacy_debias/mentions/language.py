"""Warns where the finder will miss mentions because of the language."""

from collections import Counter
from collections.abc import Iterable

from .. import sampling
from ..progress import logger
from .lexicon import LANGUAGES, shipped_settings

# Single short texts are often misjudged, so each guess is made from this many characters.
GUESSED_CHARACTERS = 200
SAMPLED_TEXTS, MAX_GUESSES = 400, 20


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
    sample = " ".join(sampling.sample((text[:GUESSED_CHARACTERS] for text in texts), SAMPLED_TEXTS))
    count = min(len(sample) // GUESSED_CHARACTERS, MAX_GUESSES)
    if not count:
        return None
    import py3langid

    starts = (i * len(sample) // count for i in range(count))
    votes = Counter(py3langid.classify(sample[i : i + GUESSED_CHARACTERS])[0] for i in starts)
    lang, share = votes.most_common(1)[0]
    return lang if share > count / 2 else None
