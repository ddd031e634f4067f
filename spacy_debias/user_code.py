"""Users' own Python: the files that are run, and the functions that a saved pipeline may call."""

import importlib.util
import pickle
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from inspect import isfunction, signature
from pathlib import Path
from secrets import token_hex
from types import ModuleType
from typing import Any

import cloudpickle

from .errors import DebiasError

Function = Callable[[list[str]], Any]
# A saved pipeline holds only a function's name. These are what such a name may stand for.
_allowed: dict[str, Function] = {}
# Lambdas, the closures of one factory and the objects of one class share a name.
_sharing: dict[str, list[Function]] = {}
_code_modules: dict[str, ModuleType] = {}
SERIAL = "#"


def reference_to(function: Function) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def allow(function: Function, name: str | None = None) -> Function:
    """Let saved pipelines call this function. `name` is what they call it, if not its own name."""
    if name or _has_own_name(function):
        _allowed[name or reference_to(function)] = function
    if function not in (others := _sharing.setdefault(reference_to(function), [])):
        others.append(function)
    return function


def _has_own_name(function: Function) -> bool:
    return _look_up(reference_to(function)) == function


def _look_up(reference: str) -> Any:
    name, _, path = reference.partition(":")
    module = _code_modules.get(name) or sys.modules.get(name)
    return reduce(lambda owner, part: getattr(owner, part, None), path.split("."), module)


def _is_users(name: str) -> bool:
    return name == "__main__" or name in _code_modules or not is_installed(sys.modules.get(name))


def lasting_name(function: Function) -> str | None:
    """A name that is the function's alone: its own, the one given to `allow`, or a variable's."""
    if _has_own_name(function):
        return reference_to(function)
    names = [
        name for name, allowed in _allowed.items() if allowed == function and SERIAL not in name
    ]
    home = reference_to(function).partition(":")[0]
    for name in filter(_is_users, [*_code_modules, home, "__main__"]):
        variables = getattr(_code_modules.get(name) or sys.modules.get(name), "__dict__", {})
        names += [
            f"{name}:{k}" for k, value in variables.items() if value is function and k[0] != "_"
        ]
    return next(iter(names), None)


def serial_name(function: Function) -> str:
    """A name that no other function has, by which this process will know it."""
    names = (name for name, allowed in _allowed.items() if allowed == function and SERIAL in name)
    name = next(names, f"{reference_to(function)}{SERIAL}{token_hex(4)}")
    allow(function, name)
    return name


def import_code(path: Path) -> ModuleType:
    """Run a user's Python file, as spaCy's --code does. Its functions become allowed."""
    if not path.is_file() or path.suffix != ".py":
        raise DebiasError(f"{path} is not a Python file. Give the path of one.")
    known = _code_modules.get(path.stem)
    if known and known.__file__ == str(path.resolve()):
        return known
    spec: Any = importlib.util.spec_from_file_location(path.stem, path.resolve())
    module = importlib.util.module_from_spec(spec)
    # As for a script: the files beside it can be imported, and dataclasses can find the module.
    sys.path.append(str(path.resolve().parent))
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    _code_modules[path.stem] = module
    return module


def is_installed(module: ModuleType | None) -> bool:
    """Whether it is part of Python or of a package, and so not a file of the user's own."""
    file = Path(getattr(module, "__file__", None) or sysconfig.get_path("stdlib")).resolve()
    libraries = [Path(sysconfig.get_path(kind)).resolve() for kind in ("stdlib", "purelib")]
    return "site-packages" in file.parts or any(map(file.is_relative_to, libraries))


def allowed_function(reference: str, shared: str) -> Function | None:
    """Never imports: a pipeline from elsewhere must not be able to choose what code runs.

    `shared` is Python's name for the function, which tells whether a variable still holds its like.
    """
    if reference in _allowed:
        return _allowed[reference]
    name, _, path = reference.partition(":")
    function = _look_up(reference)
    if not callable(function) or isinstance(function, type) or not _is_users(name):
        return None
    if reference != shared and not _has_own_name(function):
        return function if "." not in path and reference_to(function) == shared else None
    # What the user's file imported is not theirs, and a method's name does not tell its object.
    first = next(iter(signature(function).parameters), None) if isfunction(function) else None
    return function if getattr(function, "__module__", "") == name and first != "self" else None


def namesakes(name: str) -> list[Function]:
    """The allowed functions that have this name of Python's."""
    return _sharing.get(name, [])


def pickled_functions(functions: list[Function]) -> bytes:
    """For a worker: each function under all its names. One that cannot be pickled is left out."""
    named = {}
    for function in functions:
        names = [name for name, allowed in _allowed.items() if allowed == function]
        with suppress(Exception):
            named[cloudpickle.dumps(function)] = [*names, *filter(None, [lasting_name(function)])]
    return pickle.dumps(named)


def allow_pickled(data: bytes) -> None:
    """A function that does not load here may still be found by its name, as any saved one is."""
    for pickled, names in pickle.loads(data).items():
        with suppress(Exception):
            _allowed.update(dict.fromkeys(names, pickle.loads(pickled)))
