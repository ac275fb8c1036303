"""Waiting for a driver call that has no interrupt, or no time limit, of its own."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from queue import SimpleQueue
from typing import TypeVar

from runner.cancel import CancelToken

T = TypeVar("T")


def unless_cancelled(cancel: CancelToken, call: Callable[[], T], *, daemon: bool = True) -> T:
    """Make the call on its own thread, and leave it to its timeout if the token is set.

    Only for calls that change nothing a reader can see, such as signing in or reading.
    Without `daemon`, the process waits for a call that was left before it exits.
    """

    def start(work: Callable[[], None]) -> None:
        threading.Thread(target=work, name="store call", daemon=daemon).start()

    return _awaited(cancel, call, start)


class Callers:
    """`unless_cancelled` for a store that makes many short calls: it keeps its threads.

    A ThreadPoolExecutor would hold the process at its exit, until a call that was left had ended.
    """

    def __init__(self) -> None:
        self._work: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads = self._calls = 0

    def unless_cancelled(self, cancel: CancelToken, call: Callable[[], T]) -> T:
        return _awaited(cancel, call, self._start)

    def close(self) -> None:
        with self._lock:
            for _ in range(self._threads):
                self._work.put(None)
            self._threads = 0

    def _start(self, work: Callable[[], None]) -> None:
        with self._lock:
            self._calls += 1
            if self._calls > self._threads:
                threading.Thread(target=self._serve, name="store call", daemon=True).start()
                self._threads += 1
            self._work.put(work)

    def _serve(self) -> None:
        while work := self._work.get():
            work()
            # Or an idle thread would keep the call's result in memory.
            del work
            with self._lock:
                self._calls -= 1


def _awaited(
    cancel: CancelToken, call: Callable[[], T], start: Callable[[Callable[[], None]], None]
) -> T:
    outcome: Future[T] = Future()
    woken: SimpleQueue[None] = SimpleQueue()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)
        woken.put(None)

    with cancel.interrupting(lambda: woken.put(None)):
        start(run)
        woken.get()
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
