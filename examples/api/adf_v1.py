"""A small client for ADF's version 1 API, which the two scripts beside it share.

It reads HEADRACE_URL, and the AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET that
`headrace principal create` prints.
"""

import json
import os
import time
from pathlib import Path

import requests

SERVER = os.environ.get("HEADRACE_URL", "http://127.0.0.1:8000")
GROUP = "subscriptions/my-subscription/resourcegroups/my-group"
COLLECTIONS = {
    "linkedService": "linkedservices",
    "dataset": "datasets",
    "pipeline": "datapipelines",
}


class DataFactory:
    def __init__(self, name):
        self.url = f"{SERVER}/{GROUP}/providers/Microsoft.DataFactory/datafactories/{name}"
        form = {
            "grant_type": "client_credentials",
            "client_id": os.environ["AZURE_CLIENT_ID"],
            "client_secret": os.environ["AZURE_CLIENT_SECRET"],
            "resource": "https://management.core.windows.net/",
        }
        token_url = f"{SERVER}/{os.environ['AZURE_TENANT_ID']}/oauth2/token"
        token = _checked(requests.post(token_url, form, timeout=30))["access_token"]
        self.headers = {"Authorization": f"Bearer {token}"}

    def call(self, method, path="", body=None, **query):
        query["api-version"] = "2015-10-01"
        reply = requests.request(
            method, self.url + path, params=query, json=body, headers=self.headers, timeout=30
        )
        return _checked(reply)

    def deploy(self, folder):
        """Create the factory, then what is in the folder. Gives the last pipeline."""
        self.call("PUT", body={"location": "westeurope"})
        for kind, collection in COLLECTIONS.items():
            for file in sorted(Path(folder, kind).glob("*.json")):
                document = json.loads(file.read_bytes())
                created = self.call("PUT", f"/{collection}/{document['name']}", document)
                print(f"Created {collection}/{created['name']}")
        return created

    def slices(self, pipeline):
        properties = pipeline["properties"]
        period = {"start": properties["start"], "end": properties["end"]}
        return self.call("GET", f"/datasets/{output_of(pipeline)}/slices", **period)["value"]

    def finished_slice(self, pipeline):
        """Poll until a slice is Ready or Failed."""
        while True:
            for each in self.slices(pipeline):
                if each["state"] in ("Ready", "Failed"):
                    return each
            time.sleep(0.5)


def output_of(pipeline):
    return pipeline["properties"]["activities"][0]["outputs"][0]["name"]


def _checked(reply):
    if not reply.ok:
        raise SystemExit(f"{reply.request.method} {reply.url}: {reply.status_code} {reply.text}")
    return reply.json() if reply.content else None
