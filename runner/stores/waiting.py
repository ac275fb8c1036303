"""Waiting for a driver call that has no interrupt, or no time limit, of its own."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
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


@contextmanager
def alarm(seconds: float, late: threading.Event, interrupt: Callable[[], None]) -> Iterator[None]:
    """If the block lasts longer, set `late` and interrupt it."""
    done = threading.Event()

    def watch() -> None:
        pause = min(seconds, threading.TIMEOUT_MAX)
        # An interrupt that lands between two steps is lost, so it is repeated.
        while not done.wait(pause):
            late.set()
            interrupt()
            pause = 0.1

    watcher = threading.Thread(target=watch, name="query timeout", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
