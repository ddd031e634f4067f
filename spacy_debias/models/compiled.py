"""numba's compiler, with its cache on disk wherever there is a place to write it."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable], Any]:
    def decorate(function: Callable) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            # numba found no writable folder, as in a read-only container.
            return njit(nogil=True, **options)(function)

    return decorate
