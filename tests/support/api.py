"""The management API, called in this process as a service principal."""

import json

from django.test import Client

from studio.access.principals import create_principal
from studio.access.roles import Role

GROUP = "/subscriptions/sub/resourceGroups/group/providers/Microsoft.DataFactory"
ALL_TIME = {"lastUpdatedAfter": "2000-01-01T00:00:00Z", "lastUpdatedBefore": "2100-01-01T00:00:00Z"}


def token_form(credentials):
    return {
        "grant_type": "client_credentials",
        "client_id": credentials["clientId"],
        "client_secret": credentials["clientSecret"],
    }


class Api:
    def __init__(self, name="robot", role=Role.CONTRIBUTOR, factory=None, *, adf_version=2):
        self.credentials = create_principal(name, factory, role, "test")
        self.prefix = f"{GROUP}/{'factories' if adf_version == 2 else 'datafactories'}/test-factory"
        self.sign_in()

    def sign_in(self):
        token = Client().post("/any/oauth2/v2.0/token", token_form(self.credentials)).json()
        headers = {"Authorization": f"Bearer {token['access_token']}"}
        self.client = Client(enforce_csrf_checks=True, headers=headers)

    def send(self, method, path="", body=None, **headers):
        """A path is under the factory, unless it is a whole one."""
        is_whole = path.lower().startswith(("/subscriptions", "http"))
        data = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        address = path if is_whole else self.prefix + path
        return self.client.generic(method, address, data, "application/json", headers=headers)

    def __call__(self, method, path="", body=None, *, status=200, **headers):
        reply = self.send(method, path, body, **headers)
        assert reply.status_code == status, reply.content
        return reply.json() if reply.content else None

    def refusal(self, status, *call, **headers):
        return self(*call, status=status, **headers)["error"]["message"]

    def put(self, *resources):
        is_version_1 = "/datafactories/" in self.prefix
        for each in resources:
            collection = (
                "datapipelines" if is_version_1 and each.kind == "pipeline" else f"{each.kind}s"
            )
            reply = self.send("PUT", f"/{collection}/{each.name}", each.document)
            assert reply.status_code in (200, 201), reply.content
        return reply.json()
