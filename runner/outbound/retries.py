"""Asking again after a fault that may pass."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from factories.definitions.times import format_timespan
from runner.cancel import CancelToken
from runner.outbound.messages import HttpFailure, Interrupted, NotSent, Reply

T = TypeVar("T")

_PAUSE_SECONDS = (0.5, 1, 2)
_LONGEST_WAIT = timedelta(minutes=10)


class BadStatus(HttpFailure):
    def __init__(self, reply: Reply) -> None:
        said = " ".join(reply.body.decode(errors="replace").split())
        answer = f"{reply.url.origin} answered {reply.status} {reply.reason}".rstrip()
        super().__init__(f"{answer}: {said}" if said else f"{answer}.")
        self.reply = reply


def was_turned_away(fault: HttpFailure) -> bool:
    """Whether it is known that the server did not act, and that it may yet."""
    if not isinstance(fault, BadStatus):
        return isinstance(fault, NotSent)
    # A gateway also says 503 when the server behind it broke off, but then names no time.
    is_busy = fault.reply.status == 503 and fault.reply.retry_after() is not None
    return is_busy or fault.reply.status in (408, 429)


def with_retries(
    attempt: Callable[[], T],
    cancel: CancelToken,
    *,
    is_harmless: bool,
    on_retry: Callable[[HttpFailure], None] = lambda fault: None,
) -> T:
    """Unless the request `is_harmless`, it is repeated only if it was turned away."""
    for pause in _PAUSE_SECONDS:
        try:
            return attempt()
        except HttpFailure as fault:
            if not (was_turned_away(fault) or (is_harmless and _may_pass(fault))):
                raise
            asked = fault.reply.retry_after() if isinstance(fault, BadStatus) else None
            if asked and asked > _LONGEST_WAIT:
                fault.message += f" It asks for a wait of {format_timespan(asked)}: too long."
                raise
            cancel.pause(pause if asked is None else max(asked.total_seconds(), 0))
            on_retry(fault)
    return attempt()


def _may_pass(fault: HttpFailure) -> bool:
    if isinstance(fault, BadStatus):
        return fault.reply.status >= 500
    return isinstance(fault, Interrupted)
