"""Users' own Python: the files that are run, and the functions that a saved pipeline may call."""

import importlib.util
import sys
import sysconfig
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from .errors import DebiasError

Function = Callable[[list[str]], Any]
# A saved pipeline holds only a function's name. These are what such a name may stand for.
_allowed: dict[str, Function] = {}
_code_modules: dict[str, ModuleType] = {}


def reference_to(function: Function) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def allow(function: Function, name: str | None = None) -> Function:
    """Let saved pipelines call this function. `name` is what they call it, if not its own name."""
    _allowed[name or reference_to(function)] = function
    return function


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


def allowed_function(reference: str) -> Function:
    """Never imports: a pipeline from elsewhere must not be able to choose what code runs."""
    if reference in _allowed:
        return _allowed[reference]
    name, _, path = reference.partition(":")
    module = _code_modules.get(name) or sys.modules.get(name)
    function: Any = reduce(lambda owner, part: getattr(owner, part, None), path.split("."), module)
    own = getattr(function, "__module__", None) == name and not isinstance(function, type)
    if own and (name == "__main__" or name in _code_modules or not is_installed(module)):
        return function
    raise DebiasError(
        f"The pipeline calls the function {reference}, which is not stored with it. Import "
        f"{name} before you load the pipeline, give its file as `code`, or call "
        f"spacy_debias.allow(function, {reference!r})."
    )
