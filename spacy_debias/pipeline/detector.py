"""The `stereotype_detector` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.util import minibatch

from ..attribution.result import Attribution
from ..errors import DebiasError, check_format
from ..lexicon.categories import Categorizer
from ..lexicon.mentions import Lexicon, make_matcher
from ..lexicon.selection import Policy, build_table
from ..lexicon.stats import WordStats
from ..lexicon.table import ROLES, WordTable
from ..models.pretrained import default_vectors, load_vectors
from ..models.tokens import Tokens
from ..models.vectors import WordVectors
from ..progress import duration, logger, progress
from .classifier import Classifier
from .explainer import Explainer, check_engine
from .extensions import TOKEN_FIELDS, annotate, register_extensions
from .survey import Survey, entity_components

FORMAT = 1
STATE_FILE = "detector.msgpack"

register_extensions()


class StereotypeDetector(Pipe):
    """Explains a classifier token by token, and holds the word table.

    SHAP values need only the trained classifier. Entropy, roles and categories need the table,
    which `initialize` builds from labelled examples.
    """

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
        self.table: WordTable | None = None
        self.lexicon: Lexicon | None = None
        self._classifier: tuple[list[int], Classifier] | None = None

    def bind(self, nlp: Language) -> None:
        """Explain this pipeline's classifier. A sourced component still points at its source's."""
        self.nlp = nlp
        self._classifier = None

    @property
    def explainer(self) -> Explainer:
        # The pipeline may have gained, lost or replaced components since the last call.
        state = [id(component) for _, component in self.nlp.components]
        if self._classifier is None or self._classifier[0] != state:
            self._classifier = state, Classifier(self.nlp, self.textcat)
        return Explainer(self._classifier[1], self.engine, self.budget, self.pairs)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, size=batch_size):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def predict(self, docs: list[Doc]) -> list[Attribution]:
        return self.explainer(Tokens.of(docs))

    def set_annotations(self, docs: list[Doc], attributions: list[Attribution]) -> None:
        explainer, tokens = self.explainer, Tokens.of(docs)
        task = explainer.classifier.task
        described = self._describe(tokens, docs)
        scores = task.probabilities(np.array([one.value for one in attributions]))
        for i, (doc, attribution) in enumerate(zip(docs, attributions)):
            cats = dict(zip(task.labels, scores[i].tolist()))
            self._check_source(doc, cats)
            label = int(attribution.value.argmax())
            errors = [e if e == e else None for e in attribution.errors[:, label].tolist()]
            start, end = tokens.bounds[i : i + 2]
            columns = [attribution.values[:, label].tolist(), errors]
            summary = {
                "label": task.labels[label],
                "base_value": float(attribution.base[label]),
                "value": float(attribution.value[label]),
                "cats_before": cats,
                "engine": explainer.engine,
                "group_size": attribution.group_size,
            }
            annotate(doc, columns + [column[start:end] for column in described], summary)

    def _describe(self, tokens: Tokens, docs: list[Doc]) -> list[list[Any]]:
        """Each token's entropy, role and category."""
        if self.table is None or self.lexicon is None:
            return [[None] * len(tokens.array)] * 3
        marks, known = self.lexicon.mark(tokens, docs), self.table.by_word
        orths = tokens.orths.tolist()
        rows = {orth: known.get(tokens.vocab.strings[orth].lower()) for orth in set(orths)}
        entropies = {orth: row and row.entropy for orth, row in rows.items()}
        return [
            [entropies[orth] for orth in orths],
            [ROLES[role] for role in marks.roles.tolist()],
            [self.lexicon.names[number] for number in marks.categories.tolist()],
        ]

    def _check_source(self, doc: Doc, cats: dict[str, float]) -> None:
        if doc.vocab is self.nlp.vocab or not doc.cats or not len(doc):
            return
        if any(abs(doc.cats.get(label, -1) - score) > 1e-2 for label, score in cats.items()):
            raise DebiasError(
                f"{self.name!r} was sourced from another pipeline, and still explains that "
                f"pipeline's classifier. Call nlp.get_pipe({self.name!r}).bind(nlp)."
            )

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Build the word table. The classifier must be trained already."""
        validate_get_examples(get_examples, "StereotypeDetector.initialize")
        if nlp is not None:
            self.bind(nlp)
        survey, total = self.plan_survey(lambda: (eg.predicted for eg in get_examples()))
        examples = progress(get_examples(), "Explaining", total, "text")
        survey.run((eg.predicted, eg.reference.cats) for eg in examples)
        self.set_stats(survey.stats)

    def plan_survey(self, get_docs: Callable[[], Iterable[Doc]]) -> tuple[Survey, int | None]:
        """An empty survey, and the number of texts if they were counted. Logs the expected time."""
        explainer = self.explainer
        if not explainer.calls_model and self.max_explained is None:
            return self.new_survey(), None
        lengths = np.fromiter(map(len, get_docs()), "int64")
        rate = min(1.0, (self.max_explained or len(lengths)) / max(len(lengths), 1))
        if explainer.calls_model and lengths.any():
            sample = Tokens.of(list(islice(filter(len, get_docs()), 8)))
            seconds = rate * explainer.expected_seconds(sample, lengths)
            logger.info(
                "Explaining about %d of %d texts should take about %s on one process. "
                "--budget and --max-explained trade precision for time.",
                *(rate * len(lengths), len(lengths), duration(seconds)),
            )
        return self.new_survey(rate), len(lengths)

    def new_survey(self, rate: float = 1.0) -> Survey:
        return Survey(self.explainer, entity_components(self.nlp), rate)

    def set_stats(self, stats: WordStats) -> None:
        """Build the word table from statistics, which may be merged from shards."""
        if not stats.texts.any():
            raise DebiasError(
                f"No example has any of the classifier's labels, {list(stats.task.labels)}. "
                f"Initialise {self.name!r} with examples whose `cats` use them."
            )
        vectors, seeds = self.category_vectors(), self.policy.listed("seeds")
        categorizer = Categorizer.fit(vectors, seeds, str(self.nlp.lang)) if vectors else None
        self._set_table(build_table(stats, self.policy, categorizer), categorizer)

    def category_vectors(self) -> WordVectors | None:
        """With "auto": the classifier's own if it is one of ours, or the language's default."""
        if self.vectors != "auto":
            return None if self.vectors is None else load_vectors(self.vectors)
        return self.explainer.classifier.vectors or load_vectors(
            default_vectors(str(self.nlp.lang))
        )

    def review(self, decisions: Mapping[str, str]) -> None:
        """Apply decisions (word to "correct", "keep" or "review") without repeating detection."""
        table, lexicon = self.require_table()
        self._set_table(table.reviewed(decisions), lexicon.categorizer)

    def require_table(self) -> tuple[WordTable, Lexicon]:
        if self.table is None or self.lexicon is None:
            raise DebiasError(
                f"{self.name!r} has no word table yet. Call nlp.get_pipe({self.name!r})"
                ".initialize(lambda: examples, nlp=nlp) with labelled examples."
            )
        return self.table, self.lexicon

    def _set_table(self, table: WordTable, categorizer: Categorizer | None) -> None:
        self.table = table
        self.lexicon = Lexicon.build(table, self.policy, categorizer, self.nlp.make_doc)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        table, lexicon = (part and part.to_dict() for part in (self.table, self.lexicon))
        return srsly.msgpack_dumps({"format": FORMAT, "table": table, "lexicon": lexicon})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "StereotypeDetector":
        stored: Any = srsly.msgpack_loads(data)
        check_format("stereotype_detector", stored, FORMAT)
        self.table = stored["table"] and WordTable.from_dict(stored["table"])
        self.lexicon = stored["lexicon"] and Lexicon.from_dict(stored["lexicon"])
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        (Path(path) / STATE_FILE).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "StereotypeDetector":
        return self.from_bytes((Path(path) / STATE_FILE).read_bytes())


@Language.factory(
    "stereotype_detector",
    assigns=[*(f"token._.stereotype_{field}" for field in TOKEN_FIELDS), "doc._.stereotype"],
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
) -> StereotypeDetector:
    """The settings are described in docs/reference.md."""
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
    )
