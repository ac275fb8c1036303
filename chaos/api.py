"""Calls to the management API of whichever server is up."""

import random
from collections.abc import Sequence
from typing import Any
from urllib.parse import urljoin

import requests

from chaos.processes import Supervised
from chaos.waiting import PATIENCE, Stuck, until

Json = dict[str, Any]

_GROUP = "/subscriptions/s/resourceGroups/g/providers/Microsoft.DataFactory/"


class Api:
    def __init__(self, processes: Sequence[Supervised], credentials: Json) -> None:
        self._servers = [each for each in processes if each.is_server]
        self._headers: dict[str, str] = {}
        form = {
            "grant_type": "client_credentials",
            "client_id": credentials["clientId"],
            "client_secret": credentials["clientSecret"],
        }
        token = self.insist("POST", "/t/oauth2/token", data=form)["access_token"]
        self._headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, path: str, **body: Any) -> Json | None:
        """None if a fault got in the way, and then it may or may not have taken effect."""
        links = until("a server is up", self._links)
        url = urljoin(random.choice(links), urljoin(_GROUP, path))
        with requests.Session() as session:
            session.trust_env = False
            try:
                reply = session.request(
                    method, url, headers=self._headers, timeout=PATIENCE, **body
                )
            except requests.RequestException:
                return None
        if reply.status_code >= 500:
            return None
        if not reply.ok:
            raise Stuck(f"{method} {path} was answered {reply.status_code}: {reply.text}")
        return {"status": reply.status_code, **(reply.json() if reply.content else {})}

    def insist(self, method: str, path: str, **body: Any) -> Json:
        """For a call that is harmless to repeat."""
        return until(f"{method} {path} is answered", lambda: self.call(method, path, **body), 0.3)

    def deploy(self, factory: str, package: Json) -> None:
        plan = self.insist("PUT", f"/deployments/{factory}", json=package)
        if plan["errors"]:
            raise Stuck("\n".join(plan["errors"]))
        self.insist("PUT", f"/deployments/{factory}", json={**package, "apply": plan["mark"]})

    def _links(self) -> list[str]:
        return [word for each in self._servers if each.is_up for word in each.greeting.split()[-1:]]
