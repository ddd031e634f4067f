"""`find_shortcuts`: lists the shortcuts in a data set or in a model, and corrects nothing."""

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..adapters.base import all_logits
from ..attribution.policy import Policy
from ..attribution.shortcut_search import categorizer, shortcut_data
from ..checks.shortcut_test import without_shortcuts
from ..data.chunks import IN_THIS_PROCESS, ChunkMap
from ..data.duplicates import seen_by_split_column
from ..data.records import Record
from ..data.rows import is_path
from ..data.splits import fit_to_task, infer_task, refuse_unsettled_shares
from ..data.words import count_words
from ..errors import DebiasError
from ..mentions.language import choose_language
from ..models.tokens import Tokens, tokenizer_of
from ..progress import logger
from ..report.result import ShortcutReport
from ..report.review import Review
from ..report.shortcuts import doubt_sentences
from ..shortcuts.dataset import (
    MAX_CORPUS_CELLS,
    MAX_CORPUS_WORDS,
    MAX_TEXTS,
    MAX_TOKENS,
    ShortcutData,
    within_limits,
)
from ..shortcuts.findings import WORD, Shortcut
from ..shortcuts.search import search_shortcuts
from ..shortcuts.sources import overlap_sentence, source_column, sources_of
from ..workers import Workers, chunks_on
from .arguments import models_and_records, path_of
from .connecting import on_workers
from .review import CORRECT, review_on_data, review_on_model
from .rewriter import Rewriter
from .wrapping import WrappedModel, is_labelled, wrap

# Of a budget of calls, scoring the texts may take this share. Trying each shortcut takes that of
# the rest, and scoring the texts without them what is left.
SCORING_SHARE, SEARCH_SHARE = 0.5, 0.7


def find_shortcuts(
    texts: Any,
    labels: Any = None,
    model: Any = None,
    all_words: bool = False,
    *,
    lang: str | None = None,
    label_names: Sequence[Any] | None = None,
    textcat: str | None = None,
    max_calls: int | None = None,
    seed: int = 0,
    source: str | None = None,
    workers: Workers | None = None,
    review: bool = False,
    **reading: Any,
) -> ShortcutReport:
    """What follows a label though it should not: leaks from the data's collection, and words.

    The worst of those that are `sure` come first. The rest are suspects, which may be real
    evidence. The list's `outcome` is "found", "not found" or "not checked", with a `reason`, and
    its `scores` are macro-F1 with and without the sure ones.

    Args:
        texts: A list of texts, or anything that `fit` reads.
        labels: The label of each text. With a model they may be left out.
        model: Any model that `audit` takes. With none, the data is judged.
        all_words: Give every word that was judged, also those that have support.
        source: A column that says where each text comes from. Words that only show that are named.
        workers: Processes or a Dask cluster, which read a large data set and call the model.
        review: Measure what removing each finding does, so that the list's page can offer a review.

    The other arguments are those of `audit`.
    """
    (model,), records = models_and_records([model], texts, labels, None, reading)
    if not records:
        raise DebiasError("`texts` is empty. Give the texts to look for shortcuts in.")
    source = None if source is None else source_column(records, source)
    workers = workers or Workers()
    with ExitStack() as stack:
        in_chunks = stack.enter_context(chunks_on(workers))
        records = seen_by_split_column(records, in_chunks)
        if model is None:
            data = data_alone(records, lang, path_of(texts) or "the data", in_chunks)
        else:
            options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names}
            wrapped = wrap(model, records, max_calls=max_calls, **options)
            stack.enter_context(on_workers([wrapped], workers))
            data = _data_with_model(wrapped, records, seed, in_chunks)
        with data.model.spending(SEARCH_SHARE) if data.model else nullcontext():
            result = search_shortcuts(replace(data, source=source))
        scores, sure = result.scores, [shortcut for shortcut in result.listed if shortcut.sure]
        if data.model is not None and data.truths is not None and sure:
            seen = np.array([record.seen for record in data.records])
            effect = without_shortcuts(
                data.model, sure, data.texts, data.tokenize, data.truths, seen
            )
            scores = effect and effect.scores
        reviewed = _review(result.listed, data) if review else None
    for sentence in doubt_sentences(result.unchecked, []):
        logger.warning(sentence)
    if source is not None:
        labels = data.by_gold_labels.label_counts
        if sentence := overlap_sentence(sources_of(data.records, source), labels):
            logger.warning(sentence)
    checked = [kind for kind in result.checked if kind != WORD or not result.unchecked]
    found = result.shortcuts if all_words else result.listed
    title = Path(texts).name if is_path(texts) else "the data"
    return ShortcutReport(
        found, result.unchecked, checked, scores, title, data.task.labels, reviewed
    )


def _review(listed: Sequence[Shortcut], data: ShortcutData) -> Review | None:
    if data.model is None:
        return review_on_data(listed, data)
    return review_on_model(
        listed, data.model, data.texts, data.tokenize, data.lang, data.truths, CORRECT
    )


def data_alone(
    records: Sequence[Record], lang: str | None, name: str, in_chunks: ChunkMap = IN_THIS_PROCESS
) -> ShortcutData:
    """`records` are in hash order, so the first of them are a sample."""
    lang = choose_language((record.text for record in records), lang)
    if not is_labelled(records):
        raise DebiasError("With no model, shortcuts are found from the labels. Give `labels`.")
    refuse_unsettled_shares(records, name)
    task = infer_task({"train": list(records)}, name)
    sample = fit_to_task(_first(records[:MAX_TEXTS], MAX_TOKENS), task, name)
    rewriter = Rewriter.for_language(lang, Policy())
    data = ShortcutData(
        task,
        [record.given_text for record in sample],
        tokenizer_of(rewriter.make_doc),
        categorizer(rewriter.marker),
        lang,
        task.truths(record.cats for record in sample),
        records=sample,
    )
    return _with_corpus(data, records, name, in_chunks)


def _first(records: Sequence[Record], words: int) -> Sequence[Record]:
    sizes = np.cumsum([count_words(record.text) for record in records])
    return records[: max(int(sizes.searchsorted(words)), 1)]


def _with_corpus(
    data: ShortcutData, records: Sequence[Record], name: str, in_chunks: ChunkMap
) -> ShortcutData:
    """If `data` is a sample of the `records`, templates and duplicates are sought in them all."""
    data = replace(data, in_chunks=in_chunks)
    if data.truths is None or len(data.texts) == len(records):
        return data
    task = data.task
    read = _first(records[: MAX_CORPUS_CELLS // len(task.labels)], MAX_CORPUS_WORDS)
    logger.warning(
        "Templates and duplicates are looked for in %s of the %s texts, and the other kinds in a "
        "random %s.",
        "all" if len(read) == len(records) else f"{len(read):,}",
        f"{len(records):,}",
        f"{len(data.texts):,}",
    )
    read = [data.model.as_input(record) for record in read] if data.model else read
    read = fit_to_task(read, task, name)
    texts, truths = [r.given_text for r in read], task.truths(r.cats for r in read)
    corpus = replace(data, texts=texts, truths=truths, records=read, logits=None, model=None)
    return replace(data, corpus=corpus)


def _data_with_model(
    wrapped: WrappedModel, records: Sequence[Record], seed: int, in_chunks: ChunkMap
) -> ShortcutData:
    model, lang = wrapped.classifier, str(wrapped.nlp.lang)
    docs, _ = wrapped.docs(records, seed, min(MAX_TEXTS, SCORING_SHARE * model.calls_left))
    wrapped.check_label_order(docs)
    docs = [doc for doc, _ in within_limits((doc, doc.cats) for doc in docs)]
    truths = model.task.truths(doc.cats for doc in docs) if is_labelled(records) else None
    marker, logits = (
        Rewriter.for_language(lang, Policy()).marker,
        all_logits(model, Tokens.of(docs)),
    )
    data = shortcut_data(
        model.task, docs, wrapped.nlp.make_doc, marker, lang, truths, logits, model
    )
    return _with_corpus(data, records, "the model", in_chunks)
