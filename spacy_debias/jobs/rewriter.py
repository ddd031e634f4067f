"""Gives texts as a corrected model reads them, with no model."""

from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache

from spacy.language import Language

from ..attribution.learning import TableSettings, choose_words
from ..attribution.marker import AnyMarker, Marker
from ..attribution.policy import Policy
from ..attribution.shortcut_search import with_result
from ..attribution.sources import make_matcher
from ..attribution.stats import WordStats
from ..correction.corrector import PaperModel
from ..correction.neutrality import choose_stand_ins
from ..correction.repairing import repair_texts
from ..correction.replacement import NEUTRAL, Replacement
from ..correction.views import marked_in_pieces
from ..errors import DebiasError
from ..mentions.finder import LexiconFinder
from ..models.tokens import MakeDoc, tokenize
from ..pipeline.assembly import pipeline_for
from ..pipeline.detaching import Splitter, detach
from ..pipeline.tokenizer import LinearTokenizer
from ..plain_text import with_surrogates_of
from ..shortcuts.findings import SearchResult
from ..shortcuts.naming import named_shortcuts
from ..task import Task


@lru_cache(maxsize=8)
def plain_language(lang: str) -> tuple[Language, LexiconFinder]:
    """A tokenizer and the built-in finder. Making them takes longer than most uses."""
    return pipeline_for(lang), LexiconFinder()


@lru_cache(maxsize=8)
def _word_splitter(lang: str) -> Splitter:
    nlp, _ = plain_language(lang)
    splitter = Splitter(nlp.tokenizer, nlp.max_length, words_only=True)
    return deepcopy(splitter) if type(nlp.tokenizer) is LinearTokenizer else splitter


@dataclass(frozen=True)
class Rewriter:
    """The first two steps of a `Corrector`, which need no task."""

    marker: AnyMarker
    replacement: Replacement
    make_doc: MakeDoc
    lang: str
    hides_shortcuts: bool = True

    @classmethod
    def for_language(cls, lang: str, policy: Policy) -> "Rewriter":
        nlp, finder = plain_language(lang)
        make_matcher(nlp.vocab, policy.listed("patterns"))
        make_doc = (
            Splitter(nlp.tokenizer, nlp.max_length)
            if policy.listed("patterns")
            else _word_splitter(lang)
        )
        # With no texts to learn from, the table follows the policy alone, whatever the labels.
        no_texts = WordStats(Task(("0", "1")))
        words = choose_words(no_texts, TableSettings(make_doc, lang, policy, finder))
        if not isinstance(policy.shortcuts, bool):
            named = named_shortcuts(policy.shortcuts)
            words = with_result(words, SearchResult(tuple(named)), policy)
        return cls(words.marker, Replacement(NEUTRAL, choose_stand_ins(None, lang)), make_doc, lang)

    @classmethod
    def of_pipeline(cls, nlp: Language) -> "Rewriter":
        model = detach(nlp)
        if isinstance(model.inner, PaperModel):
            raise DebiasError(
                "The paper's method reads texts as they are. Give a pipeline of another method, "
                "or none."
            )
        corrector, hides = model.corrector, model.corrector.calibration.controls.deletion > 0
        return cls(corrector.marker, corrector.replacement, model.make_doc, str(nlp.lang), hides)

    def __call__(self, texts: list[str]) -> list[str]:
        edited, read = repair_texts(self.marker, texts) if self.hides_shortcuts else texts, []
        if isinstance(self.marker, Marker) and not self.marker.marks_anything:
            return edited
        for batch in tokenize(self.make_doc, edited).batches():
            tokens, marks = marked_in_pieces(self.marker, batch, None)
            marks = marks if self.hides_shortcuts else marks._replace(hidden=None)
            read += self.replacement(tokens, marks, self.marker.names).texts()
        return list(map(with_surrogates_of, edited, read))
