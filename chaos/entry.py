"""The `headrace` command, with its commit points wrapped. The product itself has no hooks."""

import os
import pkgutil
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from chaos.points import DOUBLE, DROP, SITES, Moment, Site
from chaos.traps import spring

_this_thread = threading.local()


def main(
    arguments: Sequence[str], variables: dict[str, str], traps: Path, output: Connection
) -> None:
    import tempfile

    import django

    for stream in (sys.stdout, sys.stderr):
        os.dup2(output.fileno(), stream.fileno())
    sys.stdout = sys.stderr = os.fdopen(sys.stdout.fileno(), "w", buffering=1, closefd=False)
    # The system would send SIGHUP to a whole group that has a frozen member and no terminal.
    os.setpgid(0, 0)
    os.environ.clear()
    os.environ.update(variables, DJANGO_SETTINGS_MODULE="studio.settings")
    # What the parent of this fork had worked out.
    tempfile.tempdir = None
    sys.dont_write_bytecode = False
    threading.Thread(target=_end_with_the_harness, daemon=True).start()
    django.setup()
    for site in SITES:
        _replace(site.function, partial(_trapped, traps, site))
    _replace("runner.engine.worker:run_attempt", _noting_the_pipeline)
    _replace("runner.errors:Failure.__init__", _told)
    for user in ("engine.embedded", "scheduling.loop", "engine.nudges"):
        _replace(f"runner.{user}:sent_through", partial(_unreliable, traps))

    from studio.cli import main as headrace

    sys.exit(headrace(arguments))


def _end_with_the_harness() -> None:
    from multiprocessing import parent_process

    while (harness := parent_process()) and harness.is_alive():
        time.sleep(1)
    os._exit(1)


def _replace(function: str, wrap: Callable[[Any], object]) -> None:
    module, _, path = function.partition(":")
    holder, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(f"{module}:{holder}")
    setattr(owner, name, wrap(getattr(owner, name)))


def _trapped(traps: Path, site: Site, function: Callable[..., Any]) -> Callable[..., Any]:
    from django.db import transaction

    def reach(moment: Moment) -> None:
        spring(traps, site.point(moment), getattr(_this_thread, "pipeline", None))

    def wrapper(*arguments: Any, **named: Any) -> Any:
        reach(Moment.BEFORE)
        if Moment.COMMITTED in site.moments:
            transaction.on_commit(partial(reach, Moment.COMMITTED))
        result = function(*arguments, **named)
        reach(Moment.AFTER)
        return result

    return wrapper


def _noting_the_pipeline(run_attempt: Callable[..., None]) -> Callable[..., None]:
    """So that a trap waits for the workload that it was set for."""
    from runner.models import PipelineRun

    def wrapper(attempt_id: Any, *rest: Any) -> None:
        names = PipelineRun.objects.filter(attempts=attempt_id).values_list("pipeline_name")
        _this_thread.pipeline = (names.first() or [None])[0]
        try:
            run_attempt(attempt_id, *rest)
        finally:
            _this_thread.pipeline = None

    return wrapper


def _told(create: Callable[..., None]) -> Callable[..., None]:
    """Shows that a fault was felt, even if the state database cannot record that."""

    def wrapper(failure: Any, *arguments: Any, **named: Any) -> None:
        create(failure, *arguments, **named)
        print(f"Failure: {failure}", flush=True)

    return wrapper


def _unreliable(
    traps: Path, sent_through: Callable[[Any], AbstractContextManager[None]]
) -> Callable[[Any], AbstractContextManager[None]]:
    def send(transport: Callable[..., None], *message: object) -> None:
        if spring(traps, DROP, None):
            return
        for _ in range(1 + spring(traps, DOUBLE, None)):
            transport(*message)

    return lambda transport: sent_through(partial(send, transport))
