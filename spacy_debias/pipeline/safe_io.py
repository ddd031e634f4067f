"""Makes a pipeline safe to save and to call, where spaCy's own methods are not.

- `Language.to_disk` writes every word that the pipeline has tokenized to vocab/strings.json, and
  overwrites an earlier pipeline file by file.
- `Language.make_doc` raises on half an emoji, which loses the rest of its batch.

A component has no say in either, so these methods are replaced on each pipeline object that has one
of our components or our tokenizer. The class, and so every other pipeline, stays as it is.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc

from ..adapters.components import is_third_party
from ..data.outputs import replacing
from ..plain_text import encodable

LEXEME_STRINGS = ("orth_", "lower_", "norm_", "prefix_", "suffix_", "shape_")


def with_safe_io(nlp: Language) -> Language:
    for method in (to_disk, to_bytes, make_doc):
        setattr(nlp, method.__name__, partial(method, nlp))
    return nlp


def make_doc(nlp: Language, text: str) -> Doc:
    return type(nlp).make_doc(nlp, encodable(text))


def to_disk(nlp: Language, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
    """The pipeline is written beside `path`, and takes its place once it is complete."""
    exclude = list(exclude)
    with replacing(Path(path)) as scratch:
        type(nlp).to_disk(nlp, scratch, exclude=[*exclude, "strings"])
        if not {"vocab", "strings"} & set(exclude):
            needed_strings(nlp).to_disk(scratch / "vocab" / "strings.json")


def to_bytes(nlp: Language, *, exclude: Iterable[str] = ()) -> bytes:
    exclude = list(exclude)
    parts: Any = srsly.msgpack_loads(type(nlp).to_bytes(nlp, exclude=[*exclude, "strings"]))
    if not {"vocab", "strings"} & set(exclude):
        vocab: Any = srsly.msgpack_loads(parts["vocab"])
        parts["vocab"] = srsly.msgpack_dumps(vocab | {"strings": needed_strings(nlp).to_bytes()})
    return srsly.msgpack_dumps(parts)


def needed_strings(nlp: Language) -> StringStore:
    """The components' labels, and the words that have a vector.

    A third party's component may have stored the hash of any string. With one of those, only the
    strings that tokenizing has added are left out.
    """
    strings, components = nlp.vocab.strings, [component for _, component in nlp.components]
    labels = (label for component in components for label in getattr(component, "labels", ()))
    needed = {label for label in labels if isinstance(label, str)}
    needed |= {strings[key] for key in getattr(nlp.vocab.vectors, "key2row", ()) if key in strings}
    if any(hasattr(pipe, "to_disk") and is_third_party(pipe) for pipe in components):
        tokenized = {getattr(lexeme, name) for lexeme in nlp.vocab for name in LEXEME_STRINGS}
        needed |= set(strings) - tokenized
    return StringStore(needed)
