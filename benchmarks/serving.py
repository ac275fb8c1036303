"""A real `headrace serve`, with a signed-in person and a service principal."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import urljoin

import psutil
import requests

from benchmarks.factory import PROGRAM, Json

_GROUP = "/subscriptions/s/resourceGroups/g/providers/Microsoft.DataFactory/"
_ALL_TIME = {"lastUpdatedAfter": "2000-01-01", "lastUpdatedBefore": "2100-01-01"}


class Refused(SystemExit):
    """It ends the benchmark, unless a case counts errors."""


class Person:
    """Signed in to the studio."""

    def __init__(self, sign_in_link: str) -> None:
        self._address = urljoin(sign_in_link, "/")
        self._session = requests.Session()
        self._session.trust_env = False
        # Any link but the owner's asks to be confirmed.
        if self._session.get(sign_in_link).url == sign_in_link:
            self._session.post(sign_in_link, headers=self._csrf)

    @property
    def cookies(self) -> dict[str, str]:
        return {each.name: each.value or "" for each in self._session.cookies}

    @property
    def _csrf(self) -> dict[str, str]:
        return {"X-CSRFToken": self.cookies["headrace_csrf"]}

    def url(self, page: str) -> str:
        return urljoin(self._address, page)

    def open(self, page: str) -> str:
        return self._send("GET", page).text

    def press(self, button: str, form: dict[str, str] | None = None) -> str:
        return self._send("POST", button, headers=self._csrf, data=form).text

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        url = self.url(path)
        reply = self._session.request(method, url, allow_redirects=False, timeout=300, **options)
        if reply.status_code not in (200, 201):
            raise Refused(f"{url} answered {reply.status_code}: {reply.text[:2000]}")
        return reply


class Server(Person):
    """As its owner, and as a principal of its API."""

    def __init__(self, sign_in_link: str, credentials: Json, pid: int, log: IO[str]) -> None:
        super().__init__(sign_in_link)
        self._process, self._log = psutil.Process(pid), log
        form = {
            "grant_type": "client_credentials",
            "client_id": credentials["clientId"],
            "client_secret": credentials["clientSecret"],
        }
        token = self._send("POST", "/t/oauth2/token", data=form).json()["access_token"]
        self._session.headers["Authorization"] = f"Bearer {token}"

    @property
    def megabytes(self) -> float:
        return self._process.memory_info().rss / 1e6

    @property
    def log(self) -> str:
        """Its warnings and errors."""
        return Path(self._log.name).read_text()

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        """The path starts with `factories/` or `datafactories/`, or is a whole URL."""
        reply = self._send(method, urljoin(_GROUP, path), json=body)
        return reply.json() if reply.content else None

    def put_folder(self, factory: str, folder: Path) -> None:
        """Make a factory of the resources that `write_resource` left there."""
        self.call("PUT", factory)
        for kind in ("linkedService", "dataset", "pipeline"):
            for file in sorted(folder.glob(f"{kind}/*.json")):
                self.call(
                    "PUT", f"{factory}/{kind.lower()}s/{file.stem}", json.loads(file.read_text())
                )

    def seconds_to_run(self, factory: str, pipeline: str) -> float:
        """From asking for the run to seeing that it has ended."""
        started = time.perf_counter()
        run_id = self.call("POST", f"{factory}/pipelines/{pipeline}/createRun")["runId"]
        while not (run := self.call("GET", f"{factory}/pipelineruns/{run_id}"))["runEnd"]:
            time.sleep(0.05)
        if run["status"] != "Succeeded":
            raise SystemExit(run["message"])
        return time.perf_counter() - started

    def count_runs(self, factory: str, **wanted: str) -> int:
        """Each keyword is an operand of the API's filters."""
        filters = [
            {"operand": operand, "operator": "Equals", "values": [value]}
            for operand, value in wanted.items()
        ]
        count, page = 0, {"continuationToken": ""}
        while "continuationToken" in page:
            query = {
                **_ALL_TIME,
                "filters": filters,
                "continuationToken": page["continuationToken"],
            }
            page = self.call("POST", f"{factory}/queryPipelineRuns", query)
            count += len(page["value"])
        return count


def variables_for(home: Path, **settings: str) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if "HEADRACE" not in name}
    return others | {"HEADRACE_HOME": str(home), **settings}


@contextmanager
def started(
    variables: dict[str, str], arguments: list[str], sign: str, log: IO[str] | None = None
) -> Iterator[tuple[int, str]]:
    """A command's process id and its first line that starts with `sign`, while it runs."""
    with subprocess.Popen(
        [PROGRAM, *arguments],
        env=variables,
        stdout=subprocess.PIPE,
        stderr=log or subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            yield process.pid, next(line for line in process.stdout or [] if line.startswith(sign))
        finally:
            process.terminate()


@contextmanager
def serving(home: Path, *arguments: str, **settings: str) -> Iterator[Server]:
    variables = variables_for(home, **settings)
    create = [PROGRAM, "principal", "create", "bench", "--role", "Contributor"]
    credentials = json.loads(subprocess.check_output(create, env=variables))
    with (
        tempfile.NamedTemporaryFile("w") as log,
        started(variables, ["serve", *arguments, "--port", "0"], "Sign in: ", log) as (pid, line),
    ):
        yield Server(line.split()[-1], credentials, pid, log)
