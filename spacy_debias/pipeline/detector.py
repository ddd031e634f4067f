"""The `stereotype_detector` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples

from ..adapters.base import Adapter, HoldsClassifier, all_logits
from ..adapters.components import CorrectsClassifier, entity_components
from ..adapters.spacy_pipeline import holder_of
from ..attribution.explainer import Explainer, check_engine
from ..attribution.hiding_refit import measure_hiding
from ..attribution.learning import (
    GetLabelled,
    TableSettings,
    Words,
    choose_words,
    count_words,
    require_labels,
)
from ..attribution.marker import AnyMarker, Decisions, Marker
from ..attribution.policy import Policy
from ..attribution.result import Attribution
from ..attribution.shortcut_search import shortcut_data, with_shortcuts
from ..attribution.sources import make_matcher
from ..attribution.stats import WordStats
from ..attribution.subject_check import with_subjects
from ..attribution.table import WordTable
from ..errors import DebiasError
from ..mentions.base import DeclaresCategories, MentionFinder
from ..mentions.finder import DEFAULT_FINDER, LexiconFinder
from ..models.tokens import Tokens, batches_by_size
from ..privacy import MIN_TEXTS
from ..shortcuts.dataset import within_limits
from ..shortcuts.decisions import ReviewDecisions
from ..storage import StoredInOneFile, reading, seal
from . import guards
from .annotations import write_values, write_words
from .examples import whole_corpus
from .extensions import TOKEN_FIELDS, explain_later, register_extensions
from .migrations.cleaning import without_rare_words
from .migrations.formats import load_marker, open_state, upgrade_detector
from .safe_io import with_safe_io

register_extensions()

# Of the calls for the word table, SHAP values may take this share. The rest try the shortcuts.
EXPLAINING_SHARE = 0.6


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
        self.finder = finder or LexiconFinder()
        # A finder that does not declare its categories shows them only once it has read texts.
        if isinstance(self.finder, DeclaresCategories):
            policy.check_scope(self.finder.categories)
        self.nlp = with_safe_io(nlp)
        self.name = name
        self.textcat = textcat
        self.policy = policy
        self.vectors = vectors
        self.engine = engine
        self.budget = budget
        self.pairs = pairs
        self.max_explained = max_explained
        self.lazy = lazy
        self.table: WordTable | None = None
        self.marker: AnyMarker | None = None
        self._fingerprint: guards.Fingerprint | None = None
        self._holder: tuple[list[int], HoldsClassifier] | None = None
        self._explainer: tuple[tuple[Any, ...], Explainer] | None = None

    def bind(self, nlp: Language) -> None:
        """Explain this pipeline's classifier, and accept the word table for it as it is now."""
        self.nlp, self._holder, self._fingerprint = with_safe_io(nlp), None, None

    @property
    def classifier(self) -> Adapter:
        # The pipeline may have gained, lost or replaced components since the last call.
        state = [id(component) for _, component in self.nlp.components]
        if self._holder is None or self._holder[0] != state:
            self._holder = state, holder_of(self.nlp, self.textcat)
        return self._holder[1].as_classifier()

    @property
    def explainer(self) -> Explainer:
        settings = self.classifier, self.engine, self.budget, self.pairs
        if self._explainer is None or self._explainer[0] != settings:
            self._explainer = settings, self.explainer_for(settings[0])
            if self._fingerprint is not None:
                guards.check_fingerprint(settings[0], self._fingerprint, self.name)
        return self._explainer[1]

    def explainer_for(self, classifier: Adapter) -> Explainer:
        return Explainer(classifier, self.engine, self.budget, self.pairs).checked(self.nlp.vocab)

    @property
    def setup(self) -> TableSettings:
        """The settings, as the functions that build a word table take them."""
        config = self.nlp.config.interpolate()["components"].get(self.name, {})
        return TableSettings(
            self.nlp.make_doc,
            str(self.nlp.lang),
            self.policy,
            self.finder,
            dict(config.get("finder", DEFAULT_FINDER)),
            self.vectors,
            self.max_explained,
            entity_components(self.nlp),
        )

    @property
    def words(self) -> Words | None:
        return None if self.table is None or self.marker is None else Words(self.table, self.marker)

    def require_table(self) -> Words:
        if (words := self.words) is None:
            raise DebiasError(
                f"{self.name!r} has no word table yet. Call nlp.get_pipe({self.name!r})"
                ".initialize(lambda: examples, nlp=nlp) with labelled examples."
            )
        return words

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batches_by_size(stream, batch_size):
            try:
                if self.lazy:
                    write_words(docs, self.words, self.finder)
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
        guards.check_source(self.nlp, self.name, self.classifier, docs[0], attributions[0].value)
        write_words(docs, self.words, self.finder)
        self.annotate_values(docs, attributions)

    def annotate_values(self, docs: list[Doc], attributions: list[Attribution]) -> None:
        write_values(docs, attributions, self.explainer)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Build the word table. The classifier must be trained already."""
        validate_get_examples(get_examples, "StereotypeDetector.initialize")
        self.bind(nlp or self.nlp)
        guards.require_trained(self.nlp, self.classifier)
        corpus = whole_corpus(self.nlp, get_examples)
        self.learn(lambda: ((eg.predicted, eg.reference.cats) for eg in corpus()))

    def learn(
        self,
        get_labelled: GetLabelled,
        *,
        stats: WordStats | None = None,
        explainer: Explainer | None = None,
        held_out: bool = False,
        has_gold: bool = True,
        for_saving: bool = True,
        decisions: ReviewDecisions | None = None,
    ) -> None:
        """Build the word table: count and explain the words, then look for shortcuts.

        Args:
            get_labelled: Gives the Docs, each with its labels.
            stats: Their word statistics, if those were counted already, as they are in shards.
            explainer: One for a stand-in of the classifier, such as one that keeps to a budget.
            held_out: Whether the model was not trained on these texts. Shortcuts then follow its
                decisions, and not the labels.
            has_gold: False if the labels are only the model's own predictions.
            for_saving: False for an audit, which corrects nothing and stores nothing.
            decisions: The user's, which overrule the search.
        """
        explainer, setup, lang = explainer or self.explainer, self.setup, str(self.nlp.lang)
        model, searches = explainer.classifier, self.policy.looks_for_shortcuts
        with model.spending(EXPLAINING_SHARE if searches else 1):
            stats = stats or count_words(explainer, get_labelled, setup)
        by_category = self.policy.selector.by_category
        sample = within_limits(get_labelled()) if searches or by_category else []
        docs, truths = [doc for doc, _ in sample], model.task.truths(cats for _, cats in sample)
        words = choose_words(
            stats if held_out else require_labels(stats), setup, model.vectors, docs
        )
        if by_category and not held_out:
            hiding = measure_hiding(model.task, docs, truths, words.marker)
            words = with_subjects(words, hiding, setup)
        if searches:
            logits = all_logits(model, Tokens.of(docs)) if held_out else None
            gold = truths if has_gold else None
            data = shortcut_data(
                model.task, docs, setup.make_doc, words.marker, lang, gold, logits, model
            )
            words = with_shortcuts(words, data, self.policy, for_saving, decisions)
        self.table, self.marker = words
        self._fingerprint = guards.fingerprint_of(model)

    def review(self, decisions: Mapping[str, str]) -> None:
        """Decide on words or phrases: "correct" or "keep". The pipeline's scores follow at once."""
        table, marker = self.require_table()
        table = table.reviewed(decisions)
        self.set_words(Words(table, marker.with_table(table)))

    def drop_rare_words(self) -> None:
        """Clean a word table that release 0.3 or earlier saved. Scores may change slightly."""
        table, marker = self.require_table()
        if not isinstance(marker, Marker):
            raise DebiasError("A pipeline of release 0.1 cannot be cleaned. Run `fit` again.")
        cleaned = without_rare_words(table)
        dropped = (
            table.by_word.keys()
            - cleaned.by_word.keys()
            - {word.lower() for listed in self.policy.listed("words").values() for word in listed}
        )
        words = {word: kind for word, kind in marker.knowledge.words.items() if word not in dropped}
        marker = Marker(replace(marker.knowledge, words=words), Decisions.of(cleaned))
        self.set_words(Words(cleaned, marker))

    def set_words(self, words: Words) -> None:
        """Take a changed word table, and hand its marker to the components that correct by it."""
        self.table, self.marker = words
        for _, component in self.nlp.components:
            if isinstance(component, CorrectsClassifier):
                component.follow_review(self.name, words.marker)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        table, marker = (part and part.to_dict() for part in (self.table, self.marker))
        return seal({"table": table, "marker": marker, "fingerprint": self._fingerprint})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "StereotypeDetector":
        stored = upgrade_detector(open_state(data, "stereotype_detector"))
        self.table = stored["table"] and WordTable.from_dict(stored["table"])
        self.marker = stored["marker"] and load_marker(stored["marker"])
        self._fingerprint = stored["fingerprint"]
        return self


def stored_table(folder: Path) -> WordTable:
    """The word table in a detector's folder, with no pipeline loaded."""
    with reading(folder / StereotypeDetector.state_file) as data:
        return WordTable.from_dict(
            upgrade_detector(open_state(data, "stereotype_detector"))["table"]
        )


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
        "min_count": MIN_TEXTS,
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
        "shortcuts": True,
        "subject": [],
    },
)
def make_stereotype_detector(
    nlp: Language,
    name: str,
    textcat: str,
    selection: str | Callable,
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
    shortcuts: bool | list[str | dict[str, Any]] = True,
    subject: Sequence[str] = (),
) -> StereotypeDetector:
    """Finds mentions, and explains a classifier. It assigns `doc.spans` and the extensions.

    Args:
        textcat: The classifier to explain. The default also finds a pipeline's only classifier.
        selection: How words are chosen: "evidence"; the paper's "paper", "keyword" or "imbword";
            or a registered function.
        proportion: The share of candidate words that is chosen, or listed for review.
        min_count: The number of distinct texts that a word must be in to be in the word table.
        scope: The categories to correct, or ["all"]. None is all but the task's own subject.
        categories: The user's own categories: names mapped to `seeds`, `words` and `patterns`.
        protect: Words and phrases that are never corrected.
        vectors: Word vectors for seeds, and for proposing words. None turns both off.
        engine: How SHAP values are found: "auto", "linear", "tables", "sampling" or "shap".
        budget: Model calls per text, for the last two engines.
        pairs: Pairs of permutations, for the tables engine.
        max_explained: About how many training texts to explain.
        finder: The MentionFinder.
        lazy: Compute SHAP values only when one is read.
        shortcuts: Whether to look for shortcuts, or a list of words, phrases and
            regular expressions, which are given as {"pattern": ...}.
        subject: The categories that the task is about. They are not corrected.
    """
    return StereotypeDetector(
        nlp,
        name,
        textcat=textcat,
        policy=Policy(
            selection, proportion, min_count, scope, categories, protect, shortcuts, subject
        ),
        vectors=vectors,
        engine=engine,
        budget=budget,
        pairs=pairs,
        max_explained=max_explained,
        finder=finder,
        lazy=lazy,
    )
