"""Takes the corrected model out of its pipeline."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from spacy.attrs import IS_STOP, LANG, NORM
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..adapters.base import Adapter
from ..adapters.branch import Branch
from ..adapters.components import run_components
from ..adapters.spacy_pipeline import SpacyClassifier
from ..attribution.marker import Marker
from ..correction.corrector import CorrectedModel, PaperModel
from ..errors import DebiasError
from ..mentions.finder import LexiconFinder
from ..models.tokens import Tokens
from ..plain_text import encodable
from .assembly import corrected_component
from .bulk_tokenizing import tokenize_in_bulk
from .tokenizer import PLAIN_WORD, LinearTokenizer, has_english_rules

# Less text than this is tokenized faster with a Doc for each.
BULK_CHARACTERS = 10_000


@dataclass(frozen=True)
class Splitter:
    """Gives a text the tokens that a pipeline would, and holds no more of it than that takes.

    With `words_only`, nothing reads a token's shape or the like, so a copy does not work them out.
    That is most of a tokenizer's time on a new word. Without `needs_vocab`, a pickle leaves out the
    vocabulary, which has every word that the pipeline has read.
    """

    tokenizer: Callable[[str], Doc]
    max_length: int
    components: Sequence[object] = ()
    words_only: bool = False
    needs_vocab: bool = True

    def __getstate__(self) -> dict[str, Any]:
        if self.needs_vocab:
            return vars(self)
        vocab = self.tokenizer("").vocab
        empty = Vocab(vocab.lex_attr_getters, lookups=vocab.lookups)  # type: ignore[attr-defined]
        return vars(self) | {"tokenizer": deepcopy(self.tokenizer, {id(vocab): empty})}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Splitter":
        """The copy has a vocabulary of its own. It shares the vectors and the components."""
        vectors = self.tokenizer("").vocab.vectors
        memo[id(vectors)] = vectors
        if type(self.tokenizer) not in (Tokenizer, LinearTokenizer):
            return replace(self, tokenizer=deepcopy(self.tokenizer, memo))
        arguments: Any = self.tokenizer.__reduce__()[1]
        vocab, *rules = deepcopy(arguments, memo)
        if self.words_only:
            getters = vocab.lex_attr_getters
            vocab.lex_attr_getters = {
                key: getters[key] for key in (LANG, NORM, IS_STOP) if key in getters
            }
        tokenizer = LinearTokenizer(vocab, *rules)
        if type(self.tokenizer) is LinearTokenizer and has_english_rules(tokenizer):
            tokenizer.token_match = PLAIN_WORD.match
        return replace(self, tokenizer=tokenizer)

    def __call__(self, text: str) -> Doc:
        if len(text) > self.max_length:
            raise DebiasError(
                f"A text has {len(text):,} characters, and the limit is {self.max_length:,}. "
                "Shorten or split it."
            )
        doc = self.tokenizer(encodable(text))
        return run_components(self.components, [doc])[0] if self.components else doc

    def tokens(self, texts: Sequence[str]) -> Tokens:
        """The tokens of many texts, faster than a Doc for each would give them."""
        is_plain = type(self.tokenizer) is LinearTokenizer and not self.components
        if (
            is_plain
            and max(map(len, texts)) <= self.max_length
            and sum(map(len, texts)) > BULK_CHARACTERS
        ):
            return tokenize_in_bulk(self.tokenizer, texts)
        return Tokens.of(map(self, texts))


def detach(nlp: Language) -> CorrectedModel:
    """The model whose scores are `doc.cats`. Later changes to the pipeline do not reach it."""
    pipe = corrected_component(nlp)
    at = nlp.component_names.index(pipe.name)
    before = [name for name in nlp.component_names[:at] if name in nlp.pipe_names]
    # A component that merges tokens changes what is read, and may need all those before it.
    needed = max(
        (i for i, n in enumerate(before, 1) if nlp.get_pipe_meta(n).retokenizes), default=0
    )
    model, components = pipe.as_classifier(), list(map(nlp.get_pipe, before[:needed]))
    words_only = not components and _reads_only_words(model)
    needs_vocab = bool(
        components or nlp.vocab.vectors.size or isinstance(model.reader, SpacyClassifier)
    )
    splitter = Splitter(nlp.tokenizer, nlp.max_length, components, words_only, needs_vocab)
    return replace(model, make_doc=splitter)


def _reads_only_words(model: CorrectedModel) -> bool:
    """A pattern, a user's own finder or one of spaCy's networks may read a token's shape too."""
    marker, inner = model.corrector.marker, model.inner
    if not isinstance(marker, Marker) or isinstance(inner, PaperModel):
        return False
    if marker.knowledge.patterns or type(marker.knowledge.finder) is not LexiconFinder:
        return False
    if isinstance(inner, Branch):
        return bool(inner.network.attrs.get("reads_tokens"))
    # A model with no `logits` of its own is given plain texts.
    return type(inner).logits is Adapter.logits
