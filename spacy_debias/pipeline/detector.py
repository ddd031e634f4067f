"""The `stereotype_detector` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_get_examples

from ..attribution.explainer import Explainer, check_engine
from ..attribution.result import Attribution
from ..classifiers.base import PROBES, Adapter
from ..classifiers.components import CorrectsClassifier, earlier_components, run_components
from ..classifiers.spacy_pipeline import classifier_of
from ..compat.vector_lexicon import VectorLexicon
from ..detection import racing
from ..detection.building import build_table, entity_words
from ..detection.marker import Marker, make_matcher
from ..detection.policy import Policy
from ..detection.stats import WordStats
from ..detection.subjects import named_by_labels
from ..detection.survey import Survey, entity_components
from ..detection.table import ROLES, WordTable
from ..errors import DebiasError
from ..mentions.base import Located, MentionFinder, locate
from ..mentions.categorizer import Categorizer
from ..mentions.finder import LexiconFinder
from ..models.pretrained import default_vectors, load_vectors
from ..models.tokens import Tokens, batches_by_size
from ..models.vectors import WordVectors
from ..progress import duration, logger, progress
from ..storage import StoredInOneFile, seal, unseal
from .examples import whole_corpus
from .extensions import SPANS_KEY, TOKEN_FIELDS, annotate, explain_later, register_extensions

DEFAULT_FINDER = {"@misc": "spacy_debias.LexiconFinder.v1"}
# Two classifiers whose scores differ by more than this are not the same one.
OTHER_CLASSIFIER = 0.01
AnyMarker = Marker | VectorLexicon

register_extensions()


def load_marker(stored: dict[str, Any]) -> AnyMarker:
    return (VectorLexicon if stored["format"] == 1 else Marker).from_dict(stored)


class StereotypeDetector(StoredInOneFile, Pipe):
    """Explains a classifier token by token, and holds the word table.

    Mentions and SHAP values need only the trained classifier. Entropy and roles need the table,
    which `initialize` builds from labelled examples.
    """

    state_file = "detector.msgpack"

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        textcat: str,
        policy: Policy,
        vectors: str | None,
        engine: str,
        budget: int | None,
        pairs: int,
        max_explained: int | None,
        finder: MentionFinder | None = None,
        lazy: bool = False,
    ) -> None:
        check_engine(engine, budget)
        if pairs < 1 or (max_explained is not None and max_explained < 1):
            raise DebiasError("The settings `pairs` and `max_explained` must be 1 or more.")
        make_matcher(nlp.vocab, policy.listed("patterns"))
        self.nlp = nlp
        self.name = name
        self.textcat = textcat
        self.policy = policy
        self.vectors = vectors
        self.engine = engine
        self.budget = budget
        self.pairs = pairs
        self.max_explained = max_explained
        self.finder = finder or LexiconFinder()
        self.lazy = lazy
        self.table: WordTable | None = None
        self.lexicon: AnyMarker | None = None
        self._classifier: tuple[list[int], Adapter] | None = None
        self._explainer: tuple[tuple[Any, ...], Explainer] | None = None
        # What the classifier said of PROBES when the table was built.
        self._fingerprint: list[list[float]] | None = None

    def attach(self, nlp: Language) -> None:
        """Explain this pipeline's classifier. A sourced component still points at its source's."""
        if nlp is not self.nlp:
            self.nlp, self._classifier = nlp, None

    def bind(self, nlp: Language) -> None:
        """As `attach`, and accept the word table for this pipeline's classifier as it is now."""
        self.nlp, self._classifier, self._fingerprint = nlp, None, None

    @property
    def classifier(self) -> Adapter:
        # The pipeline may have gained, lost or replaced components since the last call.
        state = [id(component) for _, component in self.nlp.components]
        if self._classifier is None or self._classifier[0] != state:
            self._classifier = state, classifier_of(self.nlp, self.textcat)
        return self._classifier[1]

    def meter(self, classifier: Adapter) -> None:
        """Send calls through this wrapper of the classifier, until the pipeline changes."""
        self._classifier = [id(component) for _, component in self.nlp.components], classifier

    @property
    def explainer(self) -> Explainer:
        settings = self.classifier, self.engine, self.budget, self.pairs
        if self._explainer is None or self._explainer[0] != settings:
            self._explainer = settings, Explainer(*settings).checked(self.nlp.vocab)
            self._check_table()
        return self._explainer[1]

    def _check_table(self) -> None:
        if self._fingerprint is None:
            return
        now, then = self.classifier(PROBES), np.array(self._fingerprint)
        if now.shape != then.shape or np.abs(now - then).max() > OTHER_CLASSIFIER:
            logger.warning(
                "The word table of %r was built for another classifier than this pipeline's. "
                "Initialise it again, or accept the table with its bind(nlp).",
                self.name,
            )

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batches_by_size(stream, batch_size):
            try:
                if self.lazy:
                    self._annotate_words(docs)
                    explain_later(docs, self)
                else:
                    self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def predict(self, docs: list[Doc]) -> list[Attribution]:
        return self.explainer(Tokens.of(docs))

    def set_annotations(self, docs: list[Doc], attributions: list[Attribution]) -> None:
        self._check_source(docs, attributions)
        self._annotate_words(docs)
        self.annotate_values(docs, attributions)

    def annotate_values(self, docs: list[Doc], attributions: list[Attribution]) -> None:
        task, engine = self.classifier.task, self.explainer.engine
        scores = task.probabilities(np.array([one.value for one in attributions])).tolist()
        for doc, attribution, own in zip(docs, attributions, scores):
            label = int(attribution.value.argmax())
            errors = [e if e == e else None for e in attribution.errors[:, label].tolist()]
            summary = {
                "label": task.labels[label],
                "base_value": float(attribution.base[label]),
                "value": float(attribution.value[label]),
                "cats_before": dict(zip(task.labels, own)),
                "engine": engine,
                "group_size": attribution.group_size,
            }
            annotate(
                doc, {"shap": attribution.values[:, label].tolist(), "shap_error": errors}, summary
            )

    def _annotate_words(self, docs: list[Doc]) -> None:
        tokens = Tokens.of(docs)
        located = self.lexicon.locate(tokens, docs) if self.lexicon else locate(self.finder, tokens)
        columns, bounds = self._describe(tokens, docs, located), tokens.bounds.tolist()
        for doc, spans, start, end in zip(docs, located.by_text(tokens), bounds, bounds[1:]):
            annotate(doc, {field: column[start:end] for field, column in columns.items()})
            doc.spans[SPANS_KEY] = [
                Span(doc, first, last, kind.category, span_id=kind.group)
                for first, last, kind in spans
            ]

    def _describe(self, tokens: Tokens, docs: list[Doc], located: Located) -> dict[str, list[Any]]:
        """Each token's entropy, role and category."""
        if self.table is None or self.lexicon is None:
            return dict.fromkeys(("entropy", "role", "category"), [None] * len(tokens.array))
        marks, known = self.lexicon.mark(tokens, docs, located), self.table.by_word
        orths = tokens.orths.tolist()
        rows = {orth: known.get(tokens.vocab.strings[orth].lower()) for orth in set(orths)}
        entropies = {orth: row and row.entropy for orth, row in rows.items()}
        return {
            "entropy": [entropies[orth] for orth in orths],
            "role": [ROLES[role] for role in marks.roles.tolist()],
            "category": [self.lexicon.names[number] for number in marks.categories.tolist()],
        }

    def _check_source(self, docs: list[Doc], attributions: list[Attribution]) -> None:
        """A Doc arrives with its own pipeline's scores, which must be those that were explained."""
        doc, attribution = docs[0], attributions[0]
        # Gold labels are all 0 or 1, and may be on a Doc that no classifier has seen.
        if not len(doc) or set(doc.cats.values()) <= {0, 1}:
            return
        task = self.classifier.task
        own = zip(task.labels, task.probabilities(attribution.value).tolist())
        if all(abs(doc.cats.get(label, -1) - score) <= OTHER_CLASSIFIER for label, score in own):
            return
        if doc.vocab is self.nlp.vocab and self._may_be_rescored(doc):
            return
        raise DebiasError(
            f"{self.name!r} was sourced from another pipeline, and still explains that "
            f"pipeline's classifier. Call nlp.get_pipe({self.name!r}).bind(nlp)."
        )

    def _may_be_rescored(self, doc: Doc) -> bool:
        """Whether this detector's own pipeline could have left other scores on the Doc."""
        if self.name not in self.nlp.component_names or self.classifier.name in self.nlp.disabled:
            return True
        copy = Tokens.of([doc]).docs()
        enabled = [pipe for _, pipe in self.nlp.pipeline]
        before = [pipe for pipe in earlier_components(self.nlp, self.name) if pipe in enabled]
        after = [pipe for pipe in enabled if pipe not in before and pipe is not self]
        # A Doc may also come straight from an earlier pass through the whole pipeline.
        for part in (before, after):
            cats = run_components(part, copy)[0].cats
            if all(abs(doc.cats.get(k, -1) - v) <= OTHER_CLASSIFIER for k, v in cats.items()):
                return True
        return False

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Build the word table. The classifier must be trained already."""
        validate_get_examples(get_examples, "StereotypeDetector.initialize")
        self.bind(nlp or self.nlp)
        self._require_trained()
        corpus = whole_corpus(self.nlp, get_examples)
        self.learn(lambda: ((eg.predicted, eg.reference.cats) for eg in corpus()))

    def learn(
        self,
        get_labelled: Callable[[], Iterable[tuple[Doc, dict[str, float]]]],
        allow_empty: bool = False,
    ) -> None:
        """Build the word table from Docs, each with its labels."""
        survey, total = self.plan_survey(lambda: (doc for doc, _ in get_labelled()))
        survey.run(progress(get_labelled(), "Reading", total, "text"))
        (self.build_table if allow_empty else self.set_stats)(survey.stats)

    def _require_trained(self) -> None:
        name = self.classifier.name
        if not self.classifier.looks_untrained:
            return
        problem = f"The classifier {name!r} has new weights, so a word table would be noise."
        # `spacy debug data` initialises even frozen components, only to see that it can.
        if name in self.nlp.config["training"]["frozen_components"]:
            logger.warning(problem)
        else:
            raise DebiasError(
                f"{problem} Train it first, then source it and list it in "
                "training.frozen_components, as configs/invariant.cfg does."
            )

    def plan_survey(self, get_docs: Callable[[], Iterable[Doc]]) -> tuple[Survey, int | None]:
        """An empty survey, and the number of texts if they were counted. Logs the expected time."""
        explainer = self.explainer
        if not explainer.calls_model and self.max_explained is None:
            return self.new_survey(), None
        lengths = np.fromiter(map(len, get_docs()), "int64")
        if self.races and len(lengths):
            calls = racing.calls_for(len(lengths), self.budget, self.classifier.costly)
            calls = int(min(calls, self.classifier.calls_left))
            logger.info("Finding the words that the model leans on, in up to %d calls.", calls)
            rate = min(1.0, racing.HELD_TOKENS / max(lengths.sum(), 1))
            return self.new_survey(rate, calls), len(lengths)
        rate = min(1.0, (self.max_explained or len(lengths)) / max(len(lengths), 1))
        if explainer.calls_model and lengths.any():
            sample = Tokens.of(list(islice(filter(len, get_docs()), 8)))
            seconds = rate * explainer.expected_seconds(sample, lengths)
            logger.info(
                "Explaining about %d of %d texts should take about %s on one process. "
                "`budget` and `max_explained` trade precision for time.",
                *(rate * len(lengths), len(lengths), duration(seconds)),
            )
        return self.new_survey(rate), len(lengths)

    @property
    def races(self) -> bool:
        """Whether only the words that may reach the top of the table are explained."""
        whole_texts = self.max_explained is not None or self.policy.selection != "evidence"
        return self.explainer.engine == "sampling" and not whole_texts

    def new_survey(self, rate: float = 1.0, race_calls: int | None = None) -> Survey:
        return Survey(self.explainer, entity_components(self.nlp), rate, self.finder, race_calls)

    def set_stats(self, stats: WordStats) -> None:
        """Build the word table from statistics, which may be merged from shards."""
        if not stats.texts.any():
            raise DebiasError(
                f"No example has any of the classifier's labels, {list(stats.task.labels)}. "
                f"Initialise {self.name!r} with examples whose `cats` use them."
            )
        self.build_table(stats)

    def build_table(self, stats: WordStats) -> None:
        """With empty statistics, the table corrects every category and knows no word."""
        policy, labels = self.policy, stats.task.labels
        vectors, seeds = self.category_vectors(), policy.listed("seeds")
        categorizer = Categorizer.fit(vectors, seeds, str(self.nlp.lang)) if vectors else None
        spoken = (self.nlp.make_doc(label.replace("_", " ")) for label in labels)
        named = named_by_labels(labels, self.finder(spoken))
        self.table = build_table(
            stats, policy, categorizer, named, getattr(self.finder, "categories", ())
        )
        added = self.name in self.nlp.component_names
        config = self.nlp.config.interpolate()["components"][self.name] if added else {}
        self.lexicon = Marker.build(
            self.table,
            policy,
            self.finder,
            dict(config.get("finder", DEFAULT_FINDER)),
            categorizer,
            self.nlp.make_doc,
            entity_words(stats),
        )
        self._fingerprint = self.classifier(PROBES).tolist()

    def category_vectors(self) -> WordVectors | None:
        """With "auto": the classifier's own, or the language's default if there are seeds."""
        if self.vectors != "auto":
            return None if self.vectors is None else load_vectors(self.vectors)
        if self.classifier.vectors or not self.policy.listed("seeds"):
            return self.classifier.vectors
        return load_vectors(default_vectors(str(self.nlp.lang)))

    def review(self, decisions: Mapping[str, str]) -> None:
        """Apply decisions (word to "correct", "keep" or "review") without repeating detection."""
        table, marker = self.require_table()
        self.table = table = table.reviewed(decisions)
        if isinstance(marker, Marker):
            self.lexicon = marker.with_table(table)
        else:
            split = self.nlp.make_doc
            self.lexicon = VectorLexicon.build(table, self.policy, marker.categorizer, split)
        for _, component in self.nlp.components:
            if isinstance(component, CorrectsClassifier):
                component.follow_review(self.name, self.lexicon)

    def require_table(self) -> tuple[WordTable, AnyMarker]:
        if self.table is None or self.lexicon is None:
            raise DebiasError(
                f"{self.name!r} has no word table yet. Call nlp.get_pipe({self.name!r})"
                ".initialize(lambda: examples, nlp=nlp) with labelled examples."
            )
        return self.table, self.lexicon

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        table, lexicon = (part and part.to_dict() for part in (self.table, self.lexicon))
        return seal({"table": table, "lexicon": lexicon, "fingerprint": self._fingerprint})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "StereotypeDetector":
        stored = unseal(data, "stereotype_detector")
        self.table = stored["table"] and WordTable.from_dict(stored["table"])
        self.lexicon = stored["lexicon"] and load_marker(stored["lexicon"])
        self._fingerprint = stored.get("fingerprint")
        return self


@Language.factory(
    "stereotype_detector",
    assigns=[
        *(f"token._.stereotype_{field}" for field in TOKEN_FIELDS),
        "doc._.stereotype",
        "doc.spans",
    ],
    default_config={
        "textcat": "textcat",
        "selection": "evidence",
        "proportion": 0.05,
        "min_count": 2,
        "scope": None,
        "categories": {},
        "protect": [],
        "vectors": "auto",
        "engine": "auto",
        "budget": None,
        "pairs": 3,
        "max_explained": None,
        "finder": DEFAULT_FINDER,
        "lazy": False,
    },
)
def make_stereotype_detector(
    nlp: Language,
    name: str,
    textcat: str,
    selection: str,
    proportion: float,
    min_count: int,
    scope: list[str] | None,
    categories: dict[str, Any],
    protect: list[str],
    vectors: str | None,
    engine: str,
    budget: int | None,
    pairs: int,
    max_explained: int | None,
    finder: Callable | None = None,
    lazy: bool = False,
) -> StereotypeDetector:
    """Finds mentions, and explains a classifier. It assigns `doc.spans` and the extensions.

    Args:
        textcat: The classifier to explain. The default also finds a pipeline's only classifier.
        selection: How words are chosen: "evidence", or the paper's "paper", "keyword", "imbword".
        proportion: The share of candidate words that is chosen, or listed for review.
        min_count: The number of texts that a candidate must be in.
        scope: The categories to correct, or ["all"]. None is all but the task's own subject.
        categories: The user's own categories: names mapped to `seeds`, `words` and `patterns`.
        protect: Words that are never corrected.
        vectors: Word vectors for seeds, and for proposing words. None turns both off.
        engine: How SHAP values are found: "auto", "linear", "tables", "sampling" or "shap".
        budget: Model calls per text, for the last two engines.
        pairs: Pairs of permutations, for the tables engine.
        max_explained: About how many training texts to explain.
        finder: The MentionFinder.
        lazy: Compute SHAP values only when one is read.
    """
    return StereotypeDetector(
        nlp,
        name,
        textcat=textcat,
        policy=Policy(selection, proportion, min_count, scope, categories, protect),
        vectors=vectors,
        engine=engine,
        budget=budget,
        pairs=pairs,
        max_explained=max_explained,
        finder=finder,
        lazy=lazy,
    )
