"""The management API of a running server on the sample home, as its service principal."""

from urllib.parse import urljoin

import requests

from tests.support.api import ALL_TIME, GROUP, token_form
from tests.support.sample_home import CLIENT
from tests.support.world import eventually


class ServedApi:
    def __init__(self, link):
        self._session, self._link = requests.Session(), link
        self._session.trust_env = False
        form = token_form(CLIENT)
        token = self._session.post(urljoin(link, "/any/oauth2/v2.0/token"), form, timeout=60).json()
        self._session.headers["Authorization"] = f"Bearer {token['access_token']}"

    def __call__(self, method, path, body=None):
        address = urljoin(self._link, f"{GROUP}/{path}")
        reply = self._session.request(method, address, json=body, timeout=60)
        assert reply.ok, reply.text
        return reply.json() if reply.content else None

    def start(self, pipeline):
        return self("POST", f"factories/sales/pipelines/{pipeline}/createRun")["runId"]

    def ended(self, run_id):
        def probe():
            run = self("GET", f"factories/sales/pipelineruns/{run_id}")
            return run.get("runEnd") and run

        return eventually(probe)

    def query(self, what):
        return self("POST", f"factories/sales/{what}", ALL_TIME)["value"]

    def trigger_states(self):
        triggers = self("GET", "factories/sales/triggers")["value"]
        return {each["name"]: each["properties"]["runtimeState"] for each in triggers}
