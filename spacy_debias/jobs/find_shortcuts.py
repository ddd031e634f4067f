"""`find_shortcuts`: lists the shortcuts in a data set or in a model, and corrects nothing."""

from collections.abc import Sequence
from typing import Any

from ..adapters.base import all_logits
from ..attribution.policy import Policy
from ..attribution.shortcut_search import shortcut_data
from ..data.docs import make_docs
from ..data.records import Record
from ..data.splits import fit_to_task, infer_task, refuse_unsettled_shares
from ..errors import DebiasError
from ..mentions.language import choose_language
from ..models.tokens import Tokens
from ..progress import logger
from ..report.shortcuts import doubt_sentences
from ..shortcuts.dataset import MAX_TEXTS, ShortcutData, within_limits
from ..shortcuts.findings import ShortcutList
from ..shortcuts.search import search_shortcuts
from .arguments import path_of, records_of
from .rewriter import Rewriter, plain_language
from .wrapping import WrappedModel, is_labelled, wrap

# Of a budget of calls, scoring the texts may take this share. The rest try the shortcuts.
SCORING_SHARE = 0.6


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
    **reading: Any,
) -> ShortcutList:
    """The words and phrases that follow a label though their meaning does not back that.

    The worst of those that are `sure` come first. The rest are suspects, which may be real
    evidence. The list's `outcome` is "found", "not found" or "not checked", with a `reason`.

    Args:
        texts: A list of texts, or anything that `fit` reads.
        labels: The label of each text. With a model they may be left out.
        model: Any model that `audit` takes. With none, the data is judged.
        all_words: Give every word that was judged, also those that have support.

    The other arguments are those of `audit`.
    """
    if not (records := records_of(texts, labels, None, reading)):
        raise DebiasError("`texts` is empty. Give the texts to look for shortcuts in.")
    if model is None:
        data = _data_alone(records, lang, path_of(texts) or "the data")
    else:
        options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names}
        data = _data_with_model(wrap(model, records, max_calls=max_calls, **options), records, seed)
    result = search_shortcuts(data)
    for sentence in doubt_sentences(result.unchecked, []):
        logger.warning(sentence)
    return ShortcutList(result.shortcuts if all_words else result.listed, result.unchecked)


def _data_alone(records: Sequence[Record], lang: str | None, name: str) -> ShortcutData:
    lang = choose_language((record.text for record in records), lang)
    if not is_labelled(records):
        raise DebiasError("With no model, shortcuts are found from the labels. Give `labels`.")
    refuse_unsettled_shares(records, name)
    task = infer_task({"train": list(records)}, name)
    every = make_docs(plain_language(lang)[0], fit_to_task(records, task, name), with_records=True)
    docs = [doc for doc, _ in within_limits((doc, None) for doc in every)]
    if len(docs) < len(records):
        logger.warning("A random %s of the texts were used.", f"{len(docs):,}")
    marker = Rewriter.for_language(lang, Policy()).marker
    return shortcut_data(task, docs, marker, lang, task.truths(doc.cats for doc in docs))


def _data_with_model(wrapped: WrappedModel, records: Sequence[Record], seed: int) -> ShortcutData:
    model, lang = wrapped.classifier, str(wrapped.nlp.lang)
    docs, _ = wrapped.docs(records, seed, min(MAX_TEXTS, SCORING_SHARE * model.calls_left))
    wrapped.check_label_order(docs)
    docs = [doc for doc, _ in within_limits((doc, doc.cats) for doc in docs)]
    truths = model.task.truths(doc.cats for doc in docs) if is_labelled(records) else None
    marker, logits = (
        Rewriter.for_language(lang, Policy()).marker,
        all_logits(model, Tokens.of(docs)),
    )
    return shortcut_data(model.task, docs, marker, lang, truths, logits, model)
