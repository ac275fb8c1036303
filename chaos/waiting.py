"""Waiting for what other processes do."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 120
"""Seconds. It only keeps a hang from lasting: a busy machine must not reach it."""

interrupted = threading.Event()


class Stuck(Exception):
    pass


def within(seconds: float, probe: Callable[[], T], pause: float = 0.02) -> T:
    """Its first answer that is true, or else its last."""
    deadline = time.monotonic() + seconds
    while not (found := probe()) and time.monotonic() < deadline:
        if interrupted.wait(pause):
            raise Stuck("The harness was interrupted.")
    return found


def until(what: str, probe: Callable[[], T | None], pause: float = 0.1) -> T:
    if found := within(PATIENCE, probe, pause):
        return found
    raise Stuck(f"After {PATIENCE} seconds, it is still not so that {what}.")
