"""The function that finds shortcuts, in data or in a model."""

from collections.abc import Sequence
from typing import Any

from ..data.rows import is_path
from ..errors import DebiasError
from ..mentions.language import choose_language
from ..progress import logger
from ..report.shortcuts import doubt_sentences
from ..shortcuts.findings import ShortcutList
from .arguments import records_of
from .finding import case_of_data, case_of_model
from .wrapping import wrap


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
        all_words: Give every word that was judged, and the evidence among them too.

    The other arguments are those of `audit`.
    """
    # scikit-learn takes a second to import, and serving does not need it.
    from ..shortcuts.judge import judge

    if not (records := records_of(texts, labels, None, reading)):
        raise DebiasError("`texts` is empty. Give the texts to look for shortcuts in.")
    if model is None:
        lang = choose_language((record.text for record in records), lang)
        case = case_of_data(records, lang, str(texts) if is_path(texts) else "the data")
    else:
        options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names}
        case = case_of_model(wrap(model, records, max_calls=max_calls, **options), records, seed)
    judgement = judge(case)
    for sentence in doubt_sentences(judgement.unchecked, []):
        logger.warning(sentence)
    return ShortcutList(judgement.words if all_words else judgement.listed, judgement.unchecked)
