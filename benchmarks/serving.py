"""A real `headrace serve`, with a signed-in person and a service principal."""

import json
import os
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import requests

Json = dict[str, Any]

_GROUP = "/subscriptions/s/resourceGroups/g/providers/Microsoft.DataFactory/"


class Server:
    def __init__(self, sign_in_link: str, credentials: Json) -> None:
        self._address = urljoin(sign_in_link, "/")
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.get(sign_in_link)
        form = {
            "grant_type": "client_credentials",
            "client_id": credentials["clientId"],
            "client_secret": credentials["clientSecret"],
        }
        token = self._send("POST", "/t/oauth2/token", data=form).json()["access_token"]
        self._session.headers["Authorization"] = f"Bearer {token}"

    @property
    def cookies(self) -> dict[str, str]:
        """The signed-in person's, for a browser."""
        return {each.name: each.value or "" for each in self._session.cookies}

    def url(self, page: str) -> str:
        return urljoin(self._address, page)

    def open(self, page: str) -> None:
        self._send("GET", page)

    def press(self, button: str) -> None:
        self._send("POST", button, headers={"X-CSRFToken": self._session.cookies["headrace_csrf"]})

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        """The path starts with `factories/` or `datafactories/`, or is a whole URL."""
        reply = self._send(method, urljoin(_GROUP, path), json=body)
        return reply.json() if reply.content else None

    def seconds_to_run(self, factory: str, pipeline: str) -> float:
        """From asking for the run to seeing that it has ended."""
        started = time.perf_counter()
        run_id = self.call("POST", f"{factory}/pipelines/{pipeline}/createRun")["runId"]
        while not (run := self.call("GET", f"{factory}/pipelineruns/{run_id}"))["runEnd"]:
            time.sleep(0.05)
        if run["status"] != "Succeeded":
            raise SystemExit(run["message"])
        return time.perf_counter() - started

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        url = urljoin(self._address, path)
        reply = self._session.request(method, url, allow_redirects=False, **options)
        if reply.status_code not in (200, 201):
            raise SystemExit(f"{url} answered {reply.status_code}: {reply.text[:2000]}")
        return reply


@contextmanager
def serving(home: Path, *arguments: str, **settings: str) -> Iterator[Server]:
    headrace = str(Path(sysconfig.get_path("scripts"), "headrace"))
    variables = {name: value for name, value in os.environ.items() if "HEADRACE" not in name}
    variables |= {"HEADRACE_HOME": str(home), **settings}
    create = [headrace, "principal", "create", "bench", "--role", "Contributor"]
    credentials = json.loads(subprocess.check_output(create, env=variables))
    serve = [headrace, "serve", *arguments, "--port", "0"]
    with subprocess.Popen(
        serve, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            link = next(line for line in process.stdout or [] if line.startswith("Sign in: "))
            yield Server(link.split()[-1], credentials)
        finally:
            process.terminate()
