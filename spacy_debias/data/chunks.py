"""Passes over many texts are made in chunks, so that workers can share them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, TypeVar

CHUNK_TEXTS = 20_000
Result = TypeVar("Result")


def call(task: Callable[[], Result]) -> Result:
    return task()


@dataclass(frozen=True)
class ChunkMap:
    """`run` calls each of some tasks, and gives their results in order."""

    run: Callable[[Iterable[Any]], Iterator[Any]] = partial(map, call)

    def __call__(
        self, function: Callable[[Sequence[str]], Result], texts: Sequence[str]
    ) -> Iterator[Result]:
        """The function's result for each chunk. A single chunk is not worth sending anywhere."""
        if len(texts) <= CHUNK_TEXTS:
            return iter([function(texts)])
        starts = range(0, len(texts), CHUNK_TEXTS)
        return self.run(partial(function, texts[start : start + CHUNK_TEXTS]) for start in starts)

    def each(self, function: Callable[[str], Result], texts: Sequence[str]) -> list[Result]:
        return list(chain.from_iterable(self(lambda chunk: list(map(function, chunk)), texts)))


IN_THIS_PROCESS = ChunkMap()
