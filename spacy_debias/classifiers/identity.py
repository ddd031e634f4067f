"""Tells one model from another without calling it: by its code, settings and weights."""

import hashlib
import re
import sys
from collections import deque
from collections.abc import Iterator
from enum import Enum
from functools import cache, partial
from pathlib import Path, PurePath
from pickle import PickleError
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from spacy.language import Language
from spacy.pipeline import Pipe, TrainablePipe
from spacy.strings import StringStore
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab
from thinc.api import Model

from ..errors import DebiasError
from ..user_code import is_installed

# A digest of each part of a model, by the way to that part.
Identity = dict[str, str]
# A digest of weights starts with this. They always count, even if they change during an audit.
WEIGHTS = "weights:"
# A larger dict is data, such as a vocabulary, and gets one digest. A smaller one may hold a
# setting beside a counter, and each of its values gets its own.
NAMED_ITEMS = 50
SCALARS = (type(None), bool, int, float, complex, str, bytes, range, PurePath, Enum, np.generic)
# Objects from these modules decide no answer, and differ from one process to the next.
PLUMBING = """asyncio concurrent contextvars io logging multiprocessing queue random socket sqlite3
ssl thread threading typing weakref weakrefset""".split()
# Attributes that hold what `hash` or `id` gave: in transformers, scikit-learn and our detector.
OF_THIS_PROCESS = ("_original_object_hash", "_stop_words_id", "_holder", "_explainer")
Parts = Iterator[tuple[Any, Any]]


def identity_of(model: Any) -> Identity:
    found: Identity = {}
    # The objects are held, so that no other can take their ids.
    seen: dict[int, tuple[str, Any]] = {}
    waiting = [("model", model)]
    while waiting:
        path, value = waiting.pop()
        if (leaf := _leaf(value)) is not None:
            found[path] = leaf
        elif id(value) in seen:
            found[path] = _digest(seen[id(value)][0])
        else:
            seen[id(value)] = path, value
            waiting += [(f"{path}.{name}", part) for name, part in _parts(value, path)]
    return found


def differences(first: Identity, second: Identity) -> set[str]:
    return {path for path, _ in first.items() ^ second.items()}


def bookkeeping(before: Identity, after: Identity) -> set[str]:
    """The parts that calling the model changed: counters, logs and connections."""
    changed = differences(before, after)
    return {path for path in changed if not before.get(path, "").startswith(WEIGHTS)}


def _digest(data: Any) -> str:
    raw = data.encode("utf8", "surrogatepass") if isinstance(data, str) else data
    return hashlib.blake2b(raw, digest_size=16).hexdigest()


def _leaf(value: Any) -> str | None:
    """The digest of a value that is not taken apart."""
    if isinstance(value, torch.Tensor):
        plain = value.dequantize() if value.is_quantized else value.detach().to_dense()
        value = plain.cpu().float().numpy()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        # The fields of a record array may have stray bytes between them.
        fields = [value[name] for name in value.dtype.names or ()] or [value]
        return WEIGHTS + _digest(repr([(own.shape, _digest(own.tobytes())) for own in fields]))
    if isinstance(value, Model):
        return WEIGHTS + _digest(value.to_bytes())
    if isinstance(value, dict) and len(value) <= NAMED_ITEMS:
        return None
    return _digest(_spelled(value)) if _is_plain(value) else None


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_plain, value.items()))
    if isinstance(value, list | tuple | set | frozenset | deque):
        return all(map(_is_plain, value))
    return isinstance(value, (*SCALARS, CodeType, re.Pattern))


def _spelled(value: Any) -> str:
    """The same in every process. A comment, or the place of a function in its file, is left out."""
    if isinstance(value, CodeType):
        value = value.co_code, value.co_consts, value.co_names
    if isinstance(value, re.Pattern):
        value = value.pattern, value.flags
    if isinstance(value, set | frozenset | dict):
        return repr(sorted(map(_spelled, value.items() if isinstance(value, dict) else value)))
    if isinstance(value, list | tuple | deque):
        return f"[{','.join(map(_spelled, value))}]"
    return repr(value)


def _parts(value: Any, path: str) -> Parts:
    if isinstance(value, FunctionType):
        yield from _function_parts(value)
    elif isinstance(value, MethodType):
        yield from (("function", value.__func__), ("self", value.__self__))
    elif isinstance(value, partial):
        yield from (("function", value.func), ("args", value.args), ("keywords", value.keywords))
    elif isinstance(value, ModuleType):
        yield "name", value.__name__
    elif isinstance(value, type):
        yield "name", value.__qualname__
        for owner in (own for own in value.__mro__ if _is_users(own.__module__)):
            members = vars(owner).items()
            yield from (
                (f"{owner.__name__}.{name}", member)
                for name, member in members
                if isinstance(member, FunctionType) or not name.startswith(("__", "_abc"))
            )
    elif isinstance(value, Language | Vocab | Tokenizer):
        yield from _spacy_parts(value)
    elif _is_ours(type(value).__module__) and hasattr(value, "to_dict") and not callable(value):
        # A marker or a word table, without the caches that it fills as it reads.
        yield "stored", value.to_dict()
    elif (
        _is_ours(type(value).__module__)
        and hasattr(value, "to_bytes")
        and not isinstance(value, Pipe)
    ):
        yield "stored", value.to_bytes()
    else:
        yield from _object_parts(value, path)


def _function_parts(function: FunctionType) -> Parts:
    """Its code, and whatever that refers to. A library's function is known by its file."""
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        # A variable that has no value yet.
        if cell != type(cell)():
            yield name, cell.cell_contents
    if not _is_users(function.__globals__.get("__name__", "")):
        yield "<name>", (code.co_qualname, _file_digest(code.co_filename))
        return
    yield from (("<code>", code), ("<args>", function.__defaults__), ("<vars>", vars(function)))
    yield "<keywords>", function.__kwdefaults__
    names = sorted(set(_names_in(code)))
    for name in (name for name in names if name in function.__globals__):
        yield name, (value := function.__globals__[name])
        if isinstance(value, ModuleType) and _is_users(value.__name__):
            yield from ((f"{name}.{own}", vars(value)[own]) for own in names if own in vars(value))


@cache
def _file_digest(name: str) -> str | None:
    return _digest(Path(name).read_bytes()) if Path(name).is_file() else None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _spacy_parts(value: Language | Vocab | Tokenizer) -> Parts:
    """All but the strings, which grow with each text."""
    if isinstance(value, Vocab):
        yield "vectors", value.vectors.data
    elif isinstance(value, Tokenizer):
        yield "rules", np.frombuffer(value.to_bytes(exclude=["vocab"]), "uint8")
    else:
        yield from (("vocab", value.vocab), ("tokenizer", value.tokenizer))
        yield from (("config", value.config.to_str()), ("running", value.pipe_names))
        yield from value.components


def _object_parts(value: Any, path: str) -> Parts:
    kind = type(value)
    yield "<type>", kind
    if kind.__module__.partition(".")[0].lstrip("_") in PLUMBING or kind is StringStore:
        return
    if isinstance(value, dict | MappingProxyType):
        for place, (key, item) in enumerate(value.items()):
            yield _spelled(key) if _is_plain(key) else place, item
    elif isinstance(value, list | tuple | deque | np.ndarray):
        yield from enumerate(value.flat if isinstance(value, np.ndarray) else value)
    elif isinstance(value, TrainablePipe):
        yield from ((name, getattr(value, name)) for name in ("model", "cfg"))
    elif isinstance(value, property):
        yield "getter", value.fget
    elif isinstance(value, staticmethod | classmethod):
        yield "function", value.__func__
    elif not getattr(value, "__dict__", None):
        yield from _compiled_parts(value, path)
    for name, part in getattr(value, "__dict__", {}).items():
        if name not in OF_THIS_PROCESS:
            yield name, part


def _compiled_parts(value: Any, path: str) -> Parts:
    """What pickle would store of an object that shows no attributes. Nothing is pickled."""
    try:
        reduced = value.__reduce_ex__(4)
    except (TypeError, PickleError, NotImplementedError):
        if type(value).__module__.partition(".")[0] in sys.stdlib_module_names:
            return
        raise DebiasError(
            f"The cache cannot tell this model from another, since {path} is a "
            f"{type(value).__name__}, whose contents are hidden. Name it with `model_id`."
        ) from None
    yield from enumerate([reduced] if isinstance(reduced, str) else reduced[:3])


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "spacy_debias"


@cache
def _is_users(module: str) -> bool:
    package, loaded = module.partition(".")[0], sys.modules.get(module)
    if _is_ours(module) or package in sys.builtin_module_names:
        return False
    return package == "__main__" or loaded is None or not is_installed(loaded)
