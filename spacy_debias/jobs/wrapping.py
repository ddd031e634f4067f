"""Puts any model in a new spaCy pipeline, and its data in Docs. The model is left as it is."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..adapters.base import Adapter, ModelOptions, probabilities
from ..adapters.calling import RETRIES, Caller
from ..adapters.components import deciding_classifier
from ..adapters.function import FunctionClassifier
from ..adapters.loading import load_model, open_model
from ..adapters.metered import Metered, check_limit
from ..adapters.spacy_pipeline import classifier_of
from ..attribution.explainer import Explainer
from ..data.docs import make_docs
from ..data.labels import label_key
from ..data.records import Record
from ..data.splits import fit_to_task, settle_shares
from ..errors import DebiasError
from ..mentions.language import check_language, choose_language
from ..models.tokens import Tokens
from ..pipeline.assembly import DEBIASED, DETECTOR, EXTERNAL, pipeline_for, sharing_copy
from ..pipeline.detector import StereotypeDetector
from ..pipeline.external import ExternalTextcat
from ..progress import logger
from ..shortcuts.decisions import ReviewDecisions
from .label_order import check_label_order, is_matched_by_position

# Model calls per text in explaining a transformer, as in its config.
COSTLY_BUDGET = 64


@dataclass(frozen=True)
class WrappedModel:
    """`name` is the component of `nlp` that holds `classifier`.

    With `guessed_order`, only their order says which score is for which of the data's labels.
    """

    nlp: Language
    name: str
    classifier: Metered
    guessed_order: bool = False

    @property
    def is_external(self) -> bool:
        return self.name == EXTERNAL

    def detector_config(self, settings: Mapping[str, object]) -> dict[str, object]:
        """These settings, over the defaults for this model."""
        budget = COSTLY_BUDGET if self.classifier.costly else None
        return {"textcat": self.name, "budget": budget, **settings}

    def docs(
        self, records: Sequence[Record], seed: int, most: float
    ) -> tuple[list[Doc], list[str]]:
        """A sample of at most this many texts, and warnings about them."""
        notes = check_language((record.text for record in records), str(self.nlp.lang))
        if len(records) > most:
            notes.append(f"A random {int(most):,} of the {len(records):,} texts were used.")
            logger.warning(notes[-1])
            records = random.Random(seed).sample(records, int(most))
        if is_labelled(records):
            try:
                records = fit_to_task(records, self.classifier.task, "the model")
            except DebiasError as error:
                raise DebiasError(f"{error} `labels=False` leaves the labels out.") from None
        inputs = map(self.classifier.as_input, records)
        return list(make_docs(self.nlp, inputs, with_records=True)), notes

    def check_label_order(self, docs: Sequence[Doc]) -> None:
        if self.guessed_order:
            check_label_order(self.classifier, docs)

    def teach(
        self,
        detector: StereotypeDetector,
        docs: list[Doc],
        labelled: bool,
        share: float,
        for_saving: bool = True,
        decisions: ReviewDecisions | None = None,
    ) -> Explainer:
        """Build the word table, with this share of the calls that are left once `docs` are scored.

        Texts with no labels are given the model's predictions.
        """
        task, explainer = self.classifier.task, detector.explainer_for(self.classifier)
        decided = task.decisions(probabilities(self.classifier, Tokens.of(docs)))
        predicted = [dict(zip(task.labels, row)) for row in (1.0 * decided).tolist()]
        cats = [doc.cats for doc in docs] if labelled else predicted
        with self.classifier.spending(share):
            detector.learn(
                lambda: zip(docs, cats),
                explainer=explainer,
                held_out=True,
                has_gold=labelled,
                for_saving=for_saving,
                decisions=decisions,
            )
        return explainer


def is_labelled(records: Sequence[Record]) -> bool:
    return any(record.cats for record in records)


def wrap(
    model: Any,
    records: Sequence[Record],
    *,
    lang: str | None = None,
    textcat: str | None = None,
    label_names: Sequence[Any] | None = None,
    int8: bool = False,
    max_calls: int | None = None,
    uncorrected: bool = False,
    caller: Caller | None = None,
) -> WrappedModel:
    """With `uncorrected`, a pipeline that was corrected before gives the classifier inside it."""
    check_limit(max_calls)
    model = load_model(model)
    check_lang(model, lang)
    caller = caller or Caller(retries=RETRIES)
    opened = open_model(model, ModelOptions(label_names, int8, caller))
    is_unnamed = False
    if isinstance(opened, Language):
        nlp = sharing_copy(opened, (DETECTOR, DEBIASED) * uncorrected)
        name = deciding_classifier(nlp, textcat)
    else:
        nlp, name = pipeline_for(choose_language((r.text for r in records), lang)), EXTERNAL
        holder: Any = nlp.add_pipe(EXTERNAL)
        holder.adapter, is_unnamed = opened, _take_labels_of_data(opened, records)
    if isinstance(dict(nlp.components)[name], ExternalTextcat) and name not in nlp.disabled:
        # The corrected component calls the model itself, so running it on the text too is waste.
        nlp.disable_pipe(name)
    classifier = Metered(classifier_of(nlp, name), max_calls, caller)
    classifier.probe()
    return WrappedModel(
        nlp, name, classifier, is_unnamed or is_matched_by_position(records, classifier)
    )


def check_lang(model: Any, lang: str | None) -> None:
    if isinstance(model, Language) and lang not in (None, model.lang):
        raise DebiasError(f"The pipeline is for the language {model.lang!r}. Leave out `lang`.")


def _take_labels_of_data(adapter: Adapter, records: Sequence[Record]) -> bool:
    """Name a function's unnamed scores by the data's labels, sorted. True if that is a guess."""
    if not (isinstance(adapter, FunctionClassifier) and adapter.unnamed):
        return False
    labels = sorted({label for r in settle_shares(records, adapter.task) for label in r.cats})
    if set(map(label_key, labels)) <= set(adapter.labels):
        return False
    if len(labels) != len(adapter.labels):
        raise DebiasError(
            f"{adapter.name} gives {len(adapter.labels)} scores without names, and the data has "
            f"the labels {labels[:20]}. Name the scores, in order, with `label_names`."
        )
    logger.info("%s does not name its scores. Trying the order %s.", adapter.name, labels)
    adapter.with_labels(labels)
    return True
