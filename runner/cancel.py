"""Stopping work that runs on a thread, which cannot be killed."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from runner.errors import Cancelled


class CancelToken:
    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._interrupts: list[Callable[[], object]] = []

    @property
    def is_set(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        """Set the token and interrupt the drivers.

        Call it again until the work ends: an interrupt that lands between two statements is lost.
        """
        self._cancelled.set()
        with self._lock:
            for interrupt in self._interrupts:
                # The connection may be broken already, which ends the work just as well.
                with suppress(Exception):
                    interrupt()

    def check(self) -> None:
        """Call between batches and before a commit: an interrupted read can look like the end."""
        if self.is_set:
            raise Cancelled

    def pause(self, seconds: float) -> None:
        """Wait a moment, as between two tries for a lock, unless cancelled."""
        self._cancelled.wait(seconds)
        self.check()

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Let `cancel` break a driver call made in this block, from another thread."""
        self.check()
        with self._lock:
            self._interrupts.append(interrupt)
        try:
            yield
        except Exception:
            # However the driver reports its interruption, the cause is the cancel.
            self.check()
            raise
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)
