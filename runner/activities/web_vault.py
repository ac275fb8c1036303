"""Answers to a Web activity that calls Key Vault by its URL, given in the vault's place."""

import json
import re

from factories.definitions.node import JsonObject
from factories.environments.environment import Environment
from runner.errors import Failure
from runner.outbound.messages import Reply, Request
from runner.outbound.urls import Url
from runner.stores.base import LocalFolders
from runner.stores.key_vault.service import is_vault, vault_name
from runner.stores.key_vault.stand_in import FAULT, SECRETS_FILE, LocalSecrets

SECRETS_PATH = re.compile(
    r"/+secrets(?:/(?P<name>[^/]+)(?:/(?!versions)(?P<version>\w+))?)?/?", re.I
)


def answer_locally(request: Request, local: LocalFolders) -> Reply:
    url, stand_in = request.url, LocalSecrets(local)
    asked = SECRETS_PATH.fullmatch(url.path)
    if request.method != "GET" or not asked:
        raise Failure(
            FAULT,
            f"Local mode lets nothing leave this machine, so '{url.host}' was not called. "
            f"local/{SECRETS_FILE} answers only GET /secrets and GET /secrets/NAME.",
        )
    vault = [vault_name(url)]
    secrets = stand_in.of_vault(vault)

    if not (name := asked["name"]):
        return _reply(url, {"value": [_described(url, each) for each in secrets], "nextLink": None})
    if name.lower() not in secrets:
        raise stand_in.missing(name, vault)
    return _secret(url, asked, secrets[name.lower()])


def answer_from(environment: Environment, request: Request) -> Reply | None:
    """None leaves it to the real vault."""
    url, asked = request.url, SECRETS_PATH.fullmatch(request.url.path)
    if not (is_vault(url) and request.method == "GET" and asked and asked["name"]):
        return None
    value = environment.vault_secret([vault_name(url)], asked["name"])
    return None if value is None else _secret(url, asked, value)


def _secret(url: Url, asked: re.Match[str], value: str) -> Reply:
    path = f"{asked['name']}/{asked['version'] or 'local'}"
    return _reply(url, {"value": value, **_described(url, path)})


def _described(url: Url, path: str) -> JsonObject:
    return {"id": f"{url.origin}/secrets/{path}", "attributes": {"enabled": True}}


def _reply(url: Url, body: JsonObject) -> Reply:
    headers = {"Content-Type": "application/json; charset=utf-8"}
    return Reply(url, 200, "OK", headers, json.dumps(body).encode())
