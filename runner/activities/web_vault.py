"""Local mode's answer to a Web activity that calls Key Vault by its URL."""

import json
import re

from factories.definitions.node import JsonObject
from runner.errors import Failure
from runner.outbound.messages import Reply, Request
from runner.stores.base import LocalFolders
from runner.stores.key_vault.service import vault_name
from runner.stores.key_vault.stand_in import FAULT, SECRETS_FILE, LocalSecrets

_SECRETS = re.compile(r"/+secrets(?:/(?P<name>[^/]+)(?:/(?!versions)(?P<version>\w+))?)?/?", re.I)


def answer_locally(request: Request, local: LocalFolders) -> Reply:
    url, stand_in = request.url, LocalSecrets(local)
    asked = _SECRETS.fullmatch(url.path)
    if request.method != "GET" or not asked:
        raise Failure(
            FAULT,
            f"Local mode lets nothing leave this machine, so '{url.host}' was not called. "
            f"local/{SECRETS_FILE} answers only GET /secrets and GET /secrets/NAME.",
        )
    vault = [vault_name(url)]
    secrets = stand_in.of_vault(vault)

    def described(path: str) -> JsonObject:
        return {"id": f"{url.origin}/secrets/{path}", "attributes": {"enabled": True}}

    if not (name := asked["name"]):
        body: JsonObject = {"value": list(map(described, secrets)), "nextLink": None}
    elif name.lower() in secrets:
        body = {
            "value": secrets[name.lower()],
            **described(f"{name}/{asked['version'] or 'local'}"),
        }
    else:
        raise stand_in.missing(name, vault)
    headers = {"Content-Type": "application/json; charset=utf-8"}
    return Reply(url, 200, "OK", headers, json.dumps(body).encode())
