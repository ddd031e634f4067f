"""How texts reach a model: in batches, again if a call fails, and not at all if it has answered."""

import asyncio
import inspect
import os
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..errors import blame_model, check_count
from ..models.tokens import BATCH_TEXTS, batches_by_size
from ..progress import logger
from .answers import Answers, text_key
from .http_errors import REFUSALS, TOO_MANY_REQUESTS, is_transient, retry_after, status_of

BATCH_CHARACTERS = 200_000
RETRIES = 4
# The waits between tries double from the first. After a rate limit with no stated wait, they start
# at the second, so that the default retries outlast a minute.
FIRST_WAIT, FIRST_RATE_WAIT, LONGEST_WAIT = 0.5, 5, 60
# A server that asks for a longer wait than this has run out of quota.
LONGEST_ASKED_WAIT = 600
# A model may refuse this many texts, and this share of the rest. More would be a fault of the call.
REFUSALS_ALLOWED, REFUSED_SHARE = 20, 0.1
# The `kind` of the answers by which a function's form of output is learned.
FIRST = "first"
# The answer to a text that was refused.
REFUSED: Any = object()
# Given the places of some texts, it gives each one's answer, in a form that JSON can hold.
Ask = Callable[[list[int]], Sequence[Any]]


@dataclass
class Caller:
    """A function that fails in the middle of a batch loses the answers that it was billed for.

    So each failure halves the batches, and a rate limit or a refusal makes them single texts.

    Attributes:
        allows_refusals: Whether a text that the API refuses gets REFUSED, and does not end the run.
        calls: The texts that were sent. Of these, `wasted` were in batches that failed.
        recalled: The texts that `stored` answered.
    """

    batch_size: int | None = None
    retries: int = 0
    stored: Answers | None = None
    allows_refusals: bool = False
    calls: int = 0
    wasted: int = 0
    refused: int = 0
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
        done = failures = 0
        while done < len(new):
            upcoming = new[done : done + (size := self.batch_size or BATCH_TEXTS)]
            batch = next(batches_by_size(upcoming, size, BATCH_CHARACTERS, lambda i: len(texts[i])))
            with blame_model():
                # The first answers show what form the others have, so none of them may be missing.
                answers = self._try(ask, batch, failures, may_refuse=kind != FIRST)
            if answers is None:
                failures += 1
                continue
            found = dict(zip((keys[i] for i in batch), answers))
            if self.stored and answers[0] is not REFUSED:
                self.stored.put(found)
            known |= found
            done, failures = done + len(batch), 0
        return [known[key] for key in keys]

    @property
    def notes(self) -> list[str]:
        """What the user must know about the calls."""
        wasted = f"{self.wasted:,} calls were in batches that failed, and were made again."
        refused = f"Texts that the model refused count as having no label: {self.refused:,}."
        return [wasted] * bool(self.wasted) + [refused] * bool(self.refused)

    def _try(
        self, ask: Ask, batch: list[int], failures: int, may_refuse: bool
    ) -> Sequence[Any] | None:
        """The answers, or None if the texts are to be sent again."""
        answered, size = self.calls - self.wasted - self.refused + self.recalled, len(batch)
        self.calls += size
        try:
            return ask(batch)
        except Exception as error:
            may_refuse &= self.refused < REFUSALS_ALLOWED + REFUSED_SHARE * answered
            if not (self.allows_refusals and may_refuse and status_of(error) in REFUSALS):
                self._wait_after(error, failures)
            elif size == 1:
                self.refused += 1
                return [REFUSED]
            is_general = status_of(error) not in (*REFUSALS, TOO_MANY_REQUESTS)
            self.batch_size, self.wasted = -(-size // 2) if is_general else 1, self.wasted + size
            return None

    def _wait_after(self, error: Exception, failures: int) -> None:
        """Raises the error if no retry can help."""
        asked, is_limit = retry_after(error), status_of(error) == TOO_MANY_REQUESTS
        if failures >= self.retries or not is_transient(error) or (asked or 0) > LONGEST_ASKED_WAIT:
            raise error
        doubled = min((FIRST_RATE_WAIT if is_limit else FIRST_WAIT) * 2**failures, LONGEST_WAIT)
        wait = doubled if asked is None else max(asked, 0)
        logger.warning("The model failed with %.200r. Trying again in %g s.", error, wait)
        time.sleep(wait)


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
