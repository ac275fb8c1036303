"""The `headrace` command, run as a process as its users run it."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.support.needs import PROJECT, shared
from tests.support.world import eventually


@dataclass
class Running:
    process: subprocess.Popen
    log_file: object

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")

    def line(self, start):
        """Wait for a line of its output, and give the rest of that line."""

        def find():
            assert self.process.poll() is None, self.log
            whole_lines = self.log.split("\n")[:-1]
            return next((line for line in whole_lines if line.startswith(start)), None)

        return eventually(find).removeprefix(start).strip()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(timeout=30)
        finally:
            self.process.kill()


class Headrace:
    def __init__(self, folder, stack, empty_home):
        self.folder = folder
        self._empty_home = empty_home
        self.program = [sys.executable, "-m", "studio"]
        self.variables = {
            **{name: value for name, value in os.environ.items() if "DJANGO" not in name},
            "HEADRACE_HOME": str(folder / "home"),
            "HEADRACE_DATABASE_URL": "",
            "PYTHONPATH": str(PROJECT),
        }
        self._stack = stack
        self._started = 0

    def __call__(self, *arguments, status=0, typed=None):
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.variables,
            input=typed,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)

    def start(self, *arguments):
        self._started += 1
        log = self.folder / f"process-{self._started}.log"
        with log.open("wb") as output:
            command = [*self.program, *map(str, arguments)]
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.variables, stdout=output, stderr=output
            )
        running = Running(process, log)
        self._stack.callback(running.stop)
        return running

    def serve(self, *arguments):
        """The server, and its sign-in link."""
        home = Path(self.variables["HEADRACE_HOME"])
        is_own = any(map(self.variables.get, ["HEADRACE_DATABASE_URL", "HEADRACE_SECRETS_KEY"]))
        if not is_own and not home.exists():
            shutil.copytree(self._empty_home(), home)
        server = self.start("serve", *arguments, "--port", 0)
        return server, server.line("Sign in: ")

    def tutorial(self, name):
        return self._copy_of(shared(f"tutorials/{name}"))

    def example(self, name):
        return self._copy_of(PROJECT / "examples" / name)

    def _copy_of(self, source):
        # File by file, because the source may be read-only.
        for file in source.rglob("*"):
            if file.is_file() and ".headrace" not in file.parts:
                target = self.folder / source.name / file.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
        return self.folder / source.name


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """Migrating a new one would take each server longer than all the rest of its start."""

    @cache
    def made():
        first = Headrace(tmp_path_factory.mktemp("empty"), None, None)
        first("user", "list")
        return first.folder / "home"

    return made


@pytest.fixture
def headrace(tmp_path, empty_home):
    with ExitStack() as stack:
        yield Headrace(tmp_path, stack, empty_home)
    for log in tmp_path.glob("process-*.log"):
        assert "Traceback" not in log.read_text(encoding="utf-8"), log.read_text(encoding="utf-8")
