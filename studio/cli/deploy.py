"""`headrace deploy`."""

import json
import os
import sys
from argparse import Namespace
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from factories.definitions.folder import factory_files
from factories.definitions.node import JsonObject
from factories.definitions.source import Source
from factories.definitions.sources import read_source
from factories.environments.environment import LIVE, Environment
from factories.environments.options import read_options
from runner.cancel import CancelToken
from runner.catalog import CATALOG
from runner.errors import Failure
from runner.outbound.client import HttpClient
from runner.outbound.guard import loopback_addresses
from runner.outbound.messages import Interrupted, Request
from runner.outbound.urls import Url
from studio.cli.folders import enter, open_factory
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.permissions import own_permissions
from studio.wording import worker_command

_SIGNS = {"new": "+", "edited": "~", "renamed": "~", "deleted": "-"}
_CREDENTIALS = ("HEADRACE_CLIENT_ID", "HEADRACE_CLIENT_SECRET")


def main(arguments: Namespace) -> int:
    folder, environment = enter(arguments.env or LIVE, open_factory(arguments.factory))
    if folder.broken:
        # Its resource would be deleted from the server.
        faults = (f"{file.path}: {file.error.message}" for file in folder.broken)
        raise CommandError("\n".join(["Nothing was deployed.", *faults]))
    source = read_source(folder.packed) if folder.packed else Source(folder)
    server, package = _Server(arguments.server), _package(source, environment)
    path = f"/deployments/{quote(arguments.name or _name(source, environment), safe='')}"
    plan = server.put(path, package)
    plan["missingSecrets"] += [
        f"{place} has a secure parameter's value where the studio would show it, so a mask is sent."
        for place in source.stray_secrets(CATALOG)
    ]
    tell = note if arguments.json else say
    for line in _described(plan, server.origin):
        tell(line)
    lacks = plan["missingSecrets"] or plan["runtimesWithoutWorker"]
    is_refused = bool(plan["errors"] or (arguments.strict and lacks))
    if not (is_refused or arguments.dry_run):
        is_refused = not (arguments.yes or _is_confirmed())
        if not is_refused:
            plan["version"] = server.put(path, {**package, "apply": plan["mark"]})["version"]
    version = plan["version"]
    tell(f"Deployed, as version {version}." if version else "Nothing was deployed.")
    if arguments.json:
        print_json({key: value for key, value in plan.items() if key != "mark"})
    return FAILED if is_refused else SUCCESS


def _name(source: Source, environment: Environment) -> str:
    """Two factories must not get one name, and ADF gives all their templates the same file name."""
    folder = source.folder
    if folder.packed:
        files = [Path(each) for each in source.side_files if each.startswith("factory/")]
    else:
        files = [each.path for each in factory_files(folder.path)]
    only_file = files[0].stem if len(files) == 1 else ""
    if name := environment.factory_name or source.name or only_file:
        return name
    if source.is_template:
        raise CommandError("This template does not name its factory. Give it one with --name.")
    return folder.packed.stem if folder.packed else folder.path.name


def _package(source: Source, environment: Environment) -> JsonObject:
    folder = source.folder
    options = read_options(folder.path)
    package: JsonObject = {
        "adfVersion": folder.definitions.adf_version,
        "culture": options.culture,
        "resources": [
            {"kind": each.kind, "name": each.name, "document": each.document}
            for each in source.resources(CATALOG)
        ],
    }
    if environment.name in options.environments:
        values = {name: environment.variables.get(name, "") for name in environment.variable_names}
        package["environment"] = {
            "name": environment.name,
            "settings": environment.settings,
            "variables": {**values},
        }
    return package


def _described(plan: dict[str, Any], origin: str) -> list[str]:
    changes = [f"  {_SIGNS[each['action']]} {each['resource']}" for each in plan["changes"]]
    changes += [f"  ~ the environment: {each}" for each in plan["environmentChanges"]]
    return [
        f"{'A new factory, ' * plan['isNew']}{plan['factory']} at {origin}:",
        *(changes or ["  no changes"]),
        *plan["notes"],
        *(f"missing secret: {each}" for each in plan["missingSecrets"]),
        *(
            f"no worker: work for '{each}' would wait. Start `{worker_command(each)}`."
            for each in plan["runtimesWithoutWorker"]
        ),
        *(f"error: {each}" for each in plan["errors"]),
    ]


def _is_confirmed() -> bool:
    """With nobody to ask, as in CI, the command itself is the consent."""
    if not sys.stdin.isatty():
        return True
    print("Deploy this? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


class _Server:
    def __init__(self, address: str) -> None:
        try:
            url = Url.parse(address)
        except ValueError as error:
            raise CommandError(f"SERVER: {error}") from None
        if url.scheme != "https" and not loopback_addresses(url.host):
            raise CommandError(f"A deployment holds secrets, so {url.origin} must use https.")
        client_id, secret = (os.environ.get(name, "").strip() for name in _CREDENTIALS)
        if not (client_id and secret):
            raise CommandError(
                f"Set {' and '.join(_CREDENTIALS)}. On the server, "
                "`headrace principal create deployer --role Owner` makes them."
            )
        self.origin = url.origin
        self._http = HttpClient(CancelToken(), own_permissions(), False, {secret})
        form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        granted = self._call("POST", "/headrace/oauth2/v2.0/token", headers, urlencode(form))
        self._token: str = granted["access_token"]

    def put(self, path: str, body: JsonObject) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        try:
            return self._call("PUT", path, headers, json.dumps(body))
        except CommandError as error:
            if "apply" in body and isinstance(error.__cause__, Interrupted):
                advice = "All of it was deployed, or none: --dry-run shows which."
                raise CommandError(f"{error} {advice}", FAILED) from None
            raise

    def _call(self, method: str, path: str, headers: dict[str, str], body: str) -> dict[str, Any]:
        url = Url.parse(self.origin + path)
        request = Request(method, url, headers, body.encode(), timedelta(minutes=10), 64 * 2**20)
        try:
            reply = self._http.send(request, follow_redirects=False)
            document: dict[str, Any] = json.loads(reply.body)
        except Failure as failure:
            raise CommandError(failure.message, FAILED) from failure
        except ValueError:
            message = f"{self.origin} answered {reply.status}, and not as Headrace does."
            raise CommandError(message, FAILED) from None
        if reply.status == 200:
            return document
        error = document.get("error")
        if isinstance(error, dict):
            raise CommandError(str(error.get("message")), FAILED)
        advice = f"Check {' and '.join(_CREDENTIALS)}."
        raise CommandError(f"{self.origin} refused the sign-in ({error}). {advice}", FAILED)
