"""The environments that a factory keeps in the database, so that every process reads the same."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from django.conf import settings

from factories.database import writing
from factories.definitions.node import JsonObject
from factories.definitions.toml_text import parse_toml
from factories.environments.checking import checked
from factories.environments.environment import LIVE, LOCAL, Environment, settings_node
from factories.models import Factory
from factories.sealing import seal, unseal

_ON_A_SERVER = "Set it under Manage › Environment, or where `headrace deploy` runs."


_acting_in: ContextVar[str] = ContextVar("environment", default="")


def current_environment() -> str:
    own: str = LOCAL if settings.HEADRACE_LOCAL else settings.HEADRACE_ENV or LIVE
    return _acting_in.get() or own


@contextmanager
def acting_in(name: str) -> Iterator[None]:
    """In place of the process's own environment, for this thread."""
    token = _acting_in.set(name)
    try:
        yield
    finally:
        _acting_in.reset(token)


def environment_of(factory: Factory, name: str) -> Environment:
    """Only a folder's reads this process's variables: a factory's owner does not own the server."""
    kept = factory.environments.get(name, {})
    retired = kept.get("retired", ())
    if factory.folder:
        return Environment(name, kept.get("settings", {}), os.environ, retired=retired)
    variables = unseal(kept["variables"]) if kept.get("variables") else {}
    return Environment(name, kept.get("settings", {}), variables, _ON_A_SERVER, retired)


def text_of(factory: Factory, name: str) -> str:
    """The settings in TOML: as the owner typed them, if they did."""
    import tomli_w

    kept = factory.environments.get(name, {})
    text: str = kept.get("text") or tomli_w.dumps(kept.get("settings", {}))
    return text


def parsed(name: str, text: str) -> JsonObject:
    try:
        return checked(name, parse_toml(text))
    except ValueError as error:
        raise settings_node(name, None).error(f"This is not TOML: {error}.") from None


def revised(
    stored: Environment, new_settings: JsonObject, variables: Mapping[str, str]
) -> Environment:
    """A variable that is not given keeps its value, for as long as the settings name it."""
    values = {**stored.variables, **{name: value for name, value in variables.items() if value}}
    named = Environment(stored.name, new_settings).variable_names
    kept = {name: values[name] for name in named if name in values}
    return Environment(stored.name, new_settings, kept, stored.how_to_set)


def store_environment(factory: Factory, environment: Environment, text: str = "") -> None:
    variables = seal(dict(environment.variables)) if environment.variables else ""
    with writing():
        factory.lock()
        entry = {
            "settings": environment.settings,
            "text": text,
            "variables": variables,
            "retired": list(environment.retired),
        }
        factory.environments = factory.environments | {environment.name: entry}
        factory.save(update_fields=["environments"])
