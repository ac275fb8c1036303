"""A server or worker that is started again whenever it dies, as under a supervisor."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from chaos import entry

_FORKS = multiprocessing.get_context("forkserver")
# Hundreds of starts would otherwise spend most of the run on these imports.
_FORKS.set_forkserver_preload(
    [
        "chaos.entry",
        "celery.apps.worker",
        "django.contrib.auth.hashers",
        "django.core.management.commands.migrate",
        "django.db.backends.postgresql.base",
        "django.forms",
        "oauthlib.oauth2",
        "redis",
        "runner.catalog",
        "runner.copy.binary",
        "runner.copy.rows",
        "runner.dataflows.run",
        "runner.stores.blob.store",
        "runner.stores.local.sql",
        "runner.stores.local.tsql_dialect",
        "runner.stores.postgres.store",
    ]
)
_READY = ("Sign in: ", "Worker ready")


class Supervised:
    def __init__(
        self,
        arguments: Sequence[str],
        variables: dict[str, str],
        traps: Path,
        log: Callable[[str], None],
    ) -> None:
        self.is_server = arguments[0] == "serve"
        self.pid = 0
        self.greeting = ""
        """The line with which it said that it is ready. Empty while it is not."""
        self.is_frozen = False
        self.own_exits: list[str] = []
        """The times that it ended after it was ready, and was not killed."""
        self._command = (arguments, variables, traps)
        self._log = log
        self._is_wanted = True
        self._starting = threading.Lock()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    @property
    def is_up(self) -> bool:
        return bool(self.greeting) and not self.is_frozen

    def kill(self, pid: int) -> bool:
        """Each of these does nothing, and says so, if that process has gone already."""
        if is_hit := self._signal(pid, signal.SIGKILL):
            self.pid, self.greeting = 0, ""
        return is_hit

    def freeze(self, pid: int) -> bool:
        if is_hit := self._signal(pid, signal.SIGSTOP):
            self.is_frozen = True
        return is_hit

    def thaw(self, pid: int) -> None:
        if self._signal(pid, signal.SIGCONT):
            self.is_frozen = False

    def stop(self) -> None:
        with self._starting:
            self._is_wanted = False
        self.kill(self.pid)
        self._thread.join()

    def _signal(self, pid: int, number: int) -> bool:
        with suppress(ProcessLookupError):
            if pid and pid == self.pid:
                os.kill(pid, number)
                return True
        return False

    def _supervise(self) -> None:
        while True:
            reader, writer = _FORKS.Pipe(duplex=False)
            process = _FORKS.Process(target=entry.main, args=(*self._command, writer))
            with self._starting, writer:
                if not self._is_wanted:
                    return
                process.start()
                self.pid, self.is_frozen = process.pid or 0, False
            with reader, os.fdopen(reader.fileno(), errors="replace", closefd=False) as lines:
                for line in lines:
                    self._log(f"{process.pid} {line.rstrip()}")
                    if line.startswith(_READY) and self.pid:
                        self.greeting = line
            was_killed, was_ready = not self.pid, bool(self.greeting)
            self.pid, self.greeting = 0, ""
            process.join()
            if not was_killed and process.exitcode != -signal.SIGKILL:
                if was_ready:
                    self.own_exits.append(f"{process.pid} ended with status {process.exitcode}")
                time.sleep(0.5)
