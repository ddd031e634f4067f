"""`neutralize` and `find_mentions`, which take texts and no model."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..attribution.policy import Policy
from ..data.objects import as_texts
from ..data.outputs import refuse_existing, replacing
from ..data.reader import read_texts
from ..data.records import Record
from ..data.rewriting import rewrite_texts
from ..data.splits import rows_of_split
from ..data.writers import check_writable
from ..errors import DebiasError
from ..mentions.base import Mention
from ..mentions.language import SAMPLED_TEXTS, check_language, choose_language
from ..plain_text import encodable
from ..privacy import MIN_TEXTS
from ..progress import logger, silenced
from ..report.shortcuts import doubt_sentences, removed_sentences
from ..sampling import sample
from ..shortcuts.decisions import DecisionsFile
from ..shortcuts.naming import Named, as_settings
from ..shortcuts.search import search_shortcuts
from ..shortcuts.storing import storable
from .arguments import (
    Categories,
    Pipeline,
    Shortcuts,
    Words,
    layout_of,
    pipeline_of,
    records_of,
    shortcut_setting,
    with_decisions,
    word_list,
)
from .find_shortcuts import data_alone
from .rewriter import Rewriter, plain_language


def find_mentions(texts: Iterable[str], lang: str | None = None) -> list[list[Mention]]:
    """For each text, the stretches that name a group of people, a person or a place."""
    given = as_texts(texts)
    check_language(given, lang := choose_language(given, lang))
    nlp, finder = plain_language(lang)
    return list(finder(nlp.make_doc(encodable(text)) for text in given))


def neutralize(
    texts: Iterable[str],
    lang: str | None = None,
    *,
    pipeline: Pipeline | None = None,
    scope: Words = None,
    categories: Categories = None,
    never_correct: Words = None,
    shortcuts: Shortcuts = False,
    decisions: DecisionsFile = None,
) -> list[str]:
    """The texts as a corrected model reads them, with a neutral word in place of each mention.

    Everything but those and the `shortcuts` stays as it is, to the byte.

    Args:
        texts: A list, an array or a Series.
        lang: The texts' language, as a spaCy code. By default the pipeline's, or else detected.
        pipeline: A corrected pipeline, whose own decisions and neutral words are used.
        shortcuts: What `find_shortcuts` returned, whose sure findings are repaired. Or a list of
            findings, words, phrases and compiled regular expressions.

    The other arguments are those of `correct`, and do not go with `pipeline`.
    """
    texts, shortcuts = as_texts(texts), with_decisions(shortcuts or None, decisions)
    lang = lang if pipeline else choose_language(texts, lang)
    rewriter = make_rewriter(lang, pipeline, scope, categories, never_correct, shortcuts)
    check_language(texts, rewriter.lang)
    return rewriter(texts)


def neutralize_file(
    data: Path,
    output: Path,
    *,
    overwrite: bool = False,
    lang: str | None = None,
    pipeline: Pipeline | None = None,
    scope: Words = None,
    categories: Categories = None,
    never_correct: Words = None,
    shortcuts: Shortcuts = False,
    decisions: DecisionsFile = None,
    **reading: Any,
) -> tuple[int, int]:
    """As `neutralize`, keeping the other columns. Returns how many rows and changed texts.

    With `shortcuts=True` they are found from the file's own labels.
    """
    if output.resolve() == data.resolve() or output.is_dir():
        raise DebiasError("Give `output` a file other than the input.")
    shortcuts = with_decisions(shortcuts or None, decisions)
    check_writable(output)
    refuse_existing([output], overwrite)
    if pipeline is None and lang is None:
        with silenced():
            some = sample(read_texts(data, layout_of(reading)), SAMPLED_TEXTS)
        lang = choose_language(some, None)
    if shortcuts is True and pipeline is None:
        shortcuts = learn_repairs(records_of(data, None, None, reading), lang, str(data))
    rewriter = make_rewriter(lang, pipeline, scope, categories, never_correct, shortcuts)
    changed: list[int] = []

    def change(texts: list[str]) -> list[str]:
        if not changed:
            check_language(texts, rewriter.lang)
        read = rewriter(texts)
        changed.append(sum(old != new for old, new in zip(texts, read)))
        return read

    with replacing(output) as scratch:
        return rewrite_texts(data, layout_of(reading), scratch, change), sum(changed)


def learn_repairs(records: Sequence[Record], lang: str | None, name: str) -> list[Named]:
    """The sure shortcuts in labelled texts, in a form that holds no rare word. Logs them."""
    # Test rows must not decide what is done to the training rows.
    data = data_alone(rows_of_split(list(records), "train"), lang, name)
    result = storable(search_shortcuts(data), data.texts, MIN_TEXTS)
    removed = [shortcut for shortcut in result.listed if shortcut.status.is_repaired]
    left = [shortcut for shortcut in result.listed if shortcut.sure and shortcut not in removed]
    for sentence in [
        *removed_sentences(removed, [], "", ""),
        *doubt_sentences(result.unchecked, left),
    ]:
        logger.warning(sentence)
    return as_settings(removed)


def make_rewriter(
    lang: str | None,
    pipeline: Pipeline | None,
    scope: Words,
    categories: Categories,
    never_correct: Words,
    shortcuts: Shortcuts,
) -> Rewriter:
    if pipeline is None:
        if (named := shortcut_setting(shortcuts)) is True:
            raise DebiasError(
                "Finding shortcuts takes labels. Give `shortcuts` what `find_shortcuts` returned."
            )
        protect = word_list(never_correct) or ()
        policy = Policy(
            scope=word_list(scope),
            categories=categories or {},
            protect=protect,
            shortcuts=named or False,
        )
        return Rewriter.for_language(lang or "en", policy)
    if (scope, categories, never_correct) != (None, None, None) or shortcuts:
        raise DebiasError(
            "A `pipeline` brings its own words. Leave out `scope`, `categories`, "
            "`never_correct`, `shortcuts` and `decisions`."
        )
    rewriter = Rewriter.of_pipeline(pipeline_of(pipeline))
    if lang not in (None, rewriter.lang):
        raise DebiasError(f"The pipeline is for the language {rewriter.lang!r}. Leave out `lang`.")
    return rewriter
