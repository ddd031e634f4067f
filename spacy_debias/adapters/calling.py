"""How texts reach a model: in batches, again if a call fails, and not at all if it has answered."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from ..errors import DebiasError, blame_model, check_count
from ..models.tokens import BATCH_TEXTS, batches_by_size
from ..progress import logger
from .answers import Answers, text_key

BATCH_CHARACTERS = 200_000
# The waits between tries double from the first. With the last, a limit per minute has passed.
FIRST_WAIT, LONGEST_WAIT = 0.5, 60
# Given the places of some texts, it gives each one's answer, in a form that JSON can hold.
Ask = Callable[[list[int]], Sequence[Any]]


@dataclass
class Caller:
    """`calls` counts the texts that the model answered, and `recalled` those that `stored` did."""

    batch_size: int | None = None
    retries: int = 0
    stored: Answers | None = None
    calls: int = 0
    recalled: int = 0

    def __post_init__(self) -> None:
        if self.batch_size is not None:
            check_count("batch_size", self.batch_size, 1)
        check_count("retries", self.retries, 0)

    def __call__(self, texts: Sequence[str], ask: Ask, kind: str = "") -> list[Any]:
        """`kind` keeps answers of another form apart."""
        keys = [text_key(text, kind) for text in texts]
        known = self.stored.get(keys) if self.stored else {}
        self.recalled += len(known)
        new = list({key: i for i, key in enumerate(keys) if key not in known}.values())
        size = self.batch_size or BATCH_TEXTS
        for batch in batches_by_size(new, size, BATCH_CHARACTERS, lambda i: len(texts[i])):
            answers = dict(zip((keys[i] for i in batch), self._insist(ask, batch)))
            self.calls += len(batch)
            if self.stored:
                self.stored.put(answers)
            known |= answers
        return [known[key] for key in keys]

    def _insist(self, ask: Ask, batch: list[int]) -> Sequence[Any]:
        retrying = Retrying(
            stop=stop_after_attempt(1 + self.retries),
            wait=wait_exponential(FIRST_WAIT, LONGEST_WAIT),
            retry=retry_if_exception(_may_pass),
            before_sleep=_announce,
            reraise=True,
        )
        with blame_model():
            return retrying(ask, batch)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Exception) and not isinstance(error, DebiasError | MemoryError)


def _announce(state: RetryCallState) -> None:
    error = state.outcome and state.outcome.exception()
    logger.warning(
        "The model failed with %.200r. Trying again in %g s.", error, state.upcoming_sleep
    )


def awaited(output: Any) -> Any:
    """What a function returned, or what it comes to if the function is `async`."""
    if not inspect.isawaitable(output):
        return output

    async def result(pending: Awaitable[Any]) -> Any:
        return await pending

    future = asyncio.run_coroutine_threadsafe(result(output), _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all calls, since a client is tied to the loop that it first ran on.

    It has a thread of its own, since a notebook's loop is running already.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
