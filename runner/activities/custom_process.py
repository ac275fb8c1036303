"""Running a program, and ending all that it started."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from runner.cancel import CancelToken
from runner.errors import Failure

_WATCH_SECONDS = 0.25
# What programs need in order to start. Any other variable may be one of the server's secrets.
_INHERITED = frozenset(
    (
        *("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "JAVA_HOME", "DOTNET_ROOT"),
        *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "OS", "PSMODULEPATH"),
        *("USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"),
        *("PROGRAMFILES(X86)", "NUMBER_OF_PROCESSORS", "PROCESSOR_ARCHITECTURE"),
    )
)


@dataclass(frozen=True)
class Program:
    command: str | list[str]
    executable: str

    @classmethod
    def find(cls, command: str, folder: Path) -> "Program":
        """As on Azure Batch, no shell reads the command, so a value in it cannot add another."""
        is_windows = sys.platform == "win32"
        try:
            words = _first(command) if is_windows else shlex.split(command)
        except ValueError:
            raise _cannot_start("A quote in the command is not closed.") from None
        if not words or "\0" in command:
            raise _cannot_start("The command is empty, or holds a NUL.")
        own = folder / words[0]
        # A store keeps no file's mode.
        if os.path.isfile(own) and own.resolve().is_relative_to(folder.resolve()):  # noqa: PTH113
            own.chmod(0o700)
        found = shutil.which(str(own)) or shutil.which(words[0], path=_search_path(folder))
        if not found:
            raise _cannot_start(
                f"'{words[0]}' is neither in the working folder nor on the worker's PATH. "
                "No shell reads the command: for one, start it with `sh -c` or `cmd /c`."
            )
        if is_windows:
            return cls(f'"{found}" {words[1]}', found)
        return cls([found, *words[1:]], found)

    def run(
        self,
        folder: Path,
        variables: Mapping[str, str],
        logs: tuple[Path, Path],
        cancel: CancelToken,
        watch: Callable[[], None],
    ) -> int:
        """Its exit code. `watch` is called now and then."""
        inherited = {name: v for name, v in os.environ.items() if name.upper() in _INHERITED}
        with logs[0].open("wb") as stdout, logs[1].open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    self.command,
                    cwd=folder,
                    env=inherited | dict(variables),
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                name = Path(self.executable).name
                raise _cannot_start(f"'{name}' cannot run here: {error.strerror}.") from None
        family = _Family(process)
        try:
            while True:
                family.take_note()
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(_WATCH_SECONDS)
                watch()
                cancel.check()
        finally:
            family.end()


class _Family:
    """Descendants are noted as they appear, because an orphan no longer shows whose it was."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._members: set[psutil.Process] = set()
        with suppress(psutil.Error):
            self._members.add(psutil.Process(process.pid))

    def take_note(self) -> None:
        living: set[psutil.Process] = set()
        for member in self._members:
            with suppress(psutil.Error):
                if member not in living:
                    living.update([member, *member.children(recursive=True)])
        self._members = living

    def end(self) -> None:
        self.take_note()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for member in self._members:
            # psutil refuses if the id has since gone to another process.
            with suppress(psutil.Error):
                member.kill()
        self._process.wait()


def _first(command: str) -> list[str]:
    """The program and the rest. On Windows, each program splits its own arguments."""
    command = command.strip()
    if command.startswith('"'):
        return list(command[1:].split('"', 1)) if command.count('"') > 1 else []
    return [*command.split(maxsplit=1), ""][:2] if command else []


def _search_path(folder: Path) -> str:
    return os.pathsep.join([str(folder), *os.get_exec_path()])


def _cannot_start(cause: str) -> Failure:
    return Failure("CommandNotStarted", cause)
