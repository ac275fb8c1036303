"""Waiting for a driver call that has no interrupt of its own."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from runner.cancel import CancelToken

T = TypeVar("T")


def unless_cancelled(cancel: CancelToken, call: Callable[[], T], *, daemon: bool = True) -> T:
    """Make the call on its own thread, and leave it to its timeout if the token is set.

    Only for calls that change nothing a reader can see, such as signing in or reading.
    Without `daemon`, the process waits for a call that was left before it exits.
    """
    outcome: Future[T] = Future()
    woken = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)
        woken.set()

    with cancel.interrupting(woken.set):
        threading.Thread(target=run, name="store call", daemon=daemon).start()
        woken.wait()
    cancel.check()
    return outcome.result()
