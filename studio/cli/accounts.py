"""The actions of `headrace user` and `headrace principal`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from factories.database import writing
from factories.definitions.times import format_time
from factories.models import Factory
from studio.access import grants, principals
from studio.access.audit import COMMAND_LINE
from studio.access.grants import AccessError
from studio.access.links import sign_in_path
from studio.access.roles import Role
from studio.cli.output import CommandError, print_json, say

Result = tuple[Any, str | None]
"""For `--json`, and for a person. With no text for a person, the JSON is printed."""


def perform(arguments: Namespace) -> None:
    if getattr(arguments, "password_stdin", False):
        arguments.password = sys.stdin.readline().rstrip("\r\n")
    try:
        with writing():
            document, text = _ACTIONS[arguments.action](arguments)
    except AccessError as error:
        raise CommandError(str(error)) from None
    if arguments.json or text is None:
        print_json(document)
    else:
        say(text)


def _add(arguments: Namespace) -> Result:
    user = grants.create_user(arguments.name, COMMAND_LINE)
    _grant(arguments)
    if not arguments.password_stdin:
        return _link_for(user)
    grants.set_password(user, arguments.password)
    return _describe(user), f"'{user}' can sign in."


def _link(arguments: Namespace) -> Result:
    user = grants.require_user(arguments.name)
    grants.forget_password(user, COMMAND_LINE)
    return _link_for(user)


def _link_for(user: User) -> Result:
    link = (settings.HEADRACE_PUBLIC_URL or "http://127.0.0.1:8000") + sign_in_path(user)
    return {**_describe(user), "link": link}, f"Sign in: {link}"


def _grant(arguments: Namespace) -> Result:
    user = grants.require_user(arguments.name)
    grants.set_role(user, _factory(arguments), getattr(arguments, "role", None), COMMAND_LINE)
    return _describe(user), _line(user)


def _remove(arguments: Namespace) -> Result:
    grants.delete_user(grants.require_user(arguments.name), COMMAND_LINE)
    return {"name": arguments.name}, f"'{arguments.name}' is removed."


def _list(arguments: Namespace) -> Result:
    users = User.objects.filter(principal__isnull=arguments.command == "user").order_by("username")
    return list(map(_describe, users)), "\n".join(map(_line, users)) or "There are none."


def _create(arguments: Namespace) -> Result:
    return principals.create_principal(
        arguments.name, _factory(arguments), arguments.role, COMMAND_LINE
    ), None


def _secret(arguments: Namespace) -> Result:
    principal = principals.principal_of(grants.require_user(arguments.name))
    return principals.add_secret(principal, COMMAND_LINE), None


def _revoke(arguments: Namespace) -> Result:
    user = grants.require_user(arguments.name)
    owned = principals.principal_of(user).secrets.all()
    chosen = [secret for secret in owned if arguments.secret in (None, secret.pk)]
    if arguments.secret and not chosen:
        raise AccessError(f"'{user}' has no secret {arguments.secret}.")
    for secret in chosen:
        principals.revoke_secret(secret, COMMAND_LINE)
    return _describe(user), _line(user)


_ACTIONS: dict[str, Callable[[Namespace], Result]] = {
    "add": _add,
    "link": _link,
    "grant": _grant,
    "deny": _grant,
    "remove": _remove,
    "list": _list,
    "create": _create,
    "secret": _secret,
    "revoke": _revoke,
}


def _factory(arguments: Namespace) -> Factory | None:
    if arguments.factory is None:
        return None
    if factory := Factory.objects.filter(key=arguments.factory.lower()).first():
        return factory
    raise AccessError(f"There is no factory named '{arguments.factory}'.")


def _describe(user: User) -> dict[str, Any]:
    held = [(Role(each.role), each.factory) for each in user.grants.order_by("pk")]
    held = [(Role.OWNER, None)] if user.is_superuser else held
    roles = [{"role": role.label, "factory": factory and factory.name} for role, factory in held]
    described: dict[str, Any] = {"name": user.username, "roles": roles}
    if hasattr(user, "principal"):
        described["clientId"] = str(user.principal.client_id)
        described["secrets"] = [
            {"number": secret.pk, "created": format_time(secret.created_at)}
            for secret in user.principal.secrets.order_by("pk")
        ]
    return described


def _line(user: User) -> str:
    described = _describe(user)
    roles = [
        f"{each['role']} on {each['factory'] or 'all factories'}" for each in described["roles"]
    ]
    line = f"{user}: {', '.join(roles) or 'no role'}"
    if "secrets" in described:
        numbers = ", ".join(str(each["number"]) for each in described["secrets"]) or "none"
        line += f". Client ID {described['clientId']}, secrets: {numbers}"
    return line
