"""Drives a running studio over plain HTTP, for tests that need no browser."""

import re
from urllib.parse import urljoin

import requests

from tests.support.documents import text_of
from tests.support.world import eventually


class Visitor:
    def __init__(self, first_page):
        self._session = requests.Session()
        self._session.trust_env = False
        self.address = urljoin(first_page, "/")
        self.get(first_page)

    @property
    def cookies(self):
        """For a browser, which then carries on the visit."""
        return [
            {"name": c.name, "value": c.value, "url": self.address} for c in self._session.cookies
        ]

    def get(self, path):
        return self.download(path).decode()

    def download(self, path):
        reply = self._session.get(urljoin(self.address, path), timeout=60)
        reply.raise_for_status()
        return reply.content

    def post(self, path, **form):
        token = {"X-CSRFToken": self._session.cookies["headrace_csrf"]}
        reply = self._session.post(urljoin(self.address, path), form, headers=token, timeout=60)
        reply.raise_for_status()
        return reply.text

    def debug(self, *resources, factory="visited"):
        """Make a factory of these, and debug the last. Gives the address of the run's page."""
        self.post("/factories/", name=factory, adf_version=2)
        for each in resources:
            action = "debug" if each is resources[-1] else "save"
            page = self.post(
                f"/factories/{factory}/author/{action}/", kind=each.kind, text=text_of(each)
            )
        return re.search(rf"/factories/{factory}/monitor/runs/[\w-]+/", page)[0]

    def finished(self, run_page):
        return eventually(
            lambda: "data-refreshes" not in (page := self.get(run_page)) and page, 120
        )
