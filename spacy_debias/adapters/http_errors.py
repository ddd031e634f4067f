"""What a client's error says about trying again. Most API clients raise errors like these."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time

from ..errors import DebiasError

TOO_MANY_REQUESTS = 429
# The 4xx statuses that are worth a retry.
TRANSIENT = (408, 409, TOO_MANY_REQUESTS)
# The statuses with which a content filter rejects a text.
REFUSALS = (400, 422)


def status_of(error: BaseException) -> int | None:
    sources = error, getattr(error, "response", None)
    codes = (
        getattr(source, name, None) for source in sources for name in ("status_code", "status")
    )
    return next((code for code in codes if isinstance(code, int)), None)


def is_transient(error: Exception) -> bool:
    status = status_of(error) or 500
    return not isinstance(error, DebiasError | MemoryError) and (
        status >= 500 or status in TRANSIENT
    )


def retry_after(error: BaseException) -> float | None:
    """The seconds that the server asks to wait."""
    headers = getattr(getattr(error, "response", error), "headers", None) or {}
    given = {str(name).lower(): value for name, value in headers.items()}
    with suppress(KeyError, ValueError):
        return float(given["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(given["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(given["retry-after"]).timestamp() - time()
    return None
