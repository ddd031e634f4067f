"""Judges the words of a data set, or of a model, and corrects nothing."""

from collections.abc import Sequence

from ..attribution.policy import Policy
from ..attribution.shortcut_search import make_case
from ..data.docs import make_docs
from ..data.records import Record
from ..data.splits import fit_to_task, infer_task, refuse_unsettled_shares
from ..errors import DebiasError
from ..models.tokens import Tokens
from ..progress import logger
from ..shortcuts.case import MAX_TEXTS, Case, within_limits
from ..shortcuts.leaning import all_logits
from .neutralizing import Rewriter, plain_language
from .wrapping import Wrapped, is_labelled

# Of a budget of calls, scoring the texts may take this share. The rest try the shortcuts.
SCORING_SHARE = 0.6


def case_of_data(records: Sequence[Record], lang: str, name: str) -> Case:
    if not is_labelled(records):
        raise DebiasError("With no model, shortcuts are found from the labels. Give `labels`.")
    refuse_unsettled_shares(records, name)
    task = infer_task({"train": list(records)}, name)
    every = make_docs(plain_language(lang)[0], fit_to_task(records, task, name))
    docs = [doc for doc, _ in within_limits((doc, None) for doc in every)]
    if len(docs) < len(records):
        logger.warning("A random %s of the texts were used.", f"{len(docs):,}")
    marker = Rewriter.for_language(lang, Policy()).marker
    return make_case(task, docs, marker, lang, task.truths(doc.cats for doc in docs))


def case_of_model(wrapped: Wrapped, records: Sequence[Record], seed: int) -> Case:
    model = wrapped.classifier
    docs, _ = wrapped.docs(records, seed, min(MAX_TEXTS, SCORING_SHARE * model.calls_left))
    wrapped.check_label_order(docs)
    marker = Rewriter.for_language(str(wrapped.nlp.lang), Policy()).marker
    return wrapped.case(docs, marker, is_labelled(records), all_logits(model, Tokens.of(docs)))
