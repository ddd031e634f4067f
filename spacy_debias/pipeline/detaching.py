"""Takes the corrected model out of its pipeline."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..classifiers.components import run_components
from ..correction.corrector import CorrectedModel
from ..errors import DebiasError
from ..plain_text import encodable
from .assembly import corrected_component
from .tokenizer import LinearTokenizer


@dataclass(frozen=True)
class Splitter:
    """Gives a text the tokens that a pipeline would, and holds no more of it than that takes."""

    tokenizer: Callable[[str], Doc]
    max_length: int
    components: Sequence[object] = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Splitter":
        """The copy has a vocabulary of its own. It shares the vectors and the components."""
        vectors = self.tokenizer("").vocab.vectors
        memo[id(vectors)] = vectors
        if type(self.tokenizer) is not Tokenizer:
            return replace(self, tokenizer=deepcopy(self.tokenizer, memo))
        arguments = deepcopy(self.tokenizer.__reduce__()[1], memo)
        return replace(self, tokenizer=LinearTokenizer(*arguments))

    @property
    def reads_lexemes(self) -> bool:
        return bool(self.components) or type(self.tokenizer) not in (Tokenizer, LinearTokenizer)

    def __call__(self, text: str) -> Doc:
        if len(text) > self.max_length:
            raise DebiasError(
                f"A text has {len(text):,} characters, and the limit is {self.max_length:,}. "
                "Shorten or split it."
            )
        return run_components(self.components, [self.tokenizer(encodable(text))])[0]


def detach(nlp: Language) -> CorrectedModel:
    """The model whose scores are `doc.cats`. Later changes to the pipeline do not reach it."""
    pipe = corrected_component(nlp)
    at = nlp.component_names.index(pipe.name)
    before = [name for name in nlp.component_names[:at] if name in nlp.pipe_names]
    # A component that merges tokens changes what is read, and may need all those before it.
    needed = max(
        (i for i, n in enumerate(before, 1) if nlp.get_pipe_meta(n).retokenizes), default=0
    )
    splitter = Splitter(nlp.tokenizer, nlp.max_length, list(map(nlp.get_pipe, before[:needed])))
    return replace(pipe.as_classifier(), make_doc=splitter)
