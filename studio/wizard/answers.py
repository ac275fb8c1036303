"""What has been said to the wizard. The page holds it all, so going back loses nothing."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress

from factories.definitions.resources import Definitions, Resource
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.browsing.opening import looking
from runner.environments import connector_for
from runner.stores.base import Store

_NOT_KEPT = ("kept", "go", "csrfmiddlewaretoken")


class Answers(Mapping[str, str]):
    def __init__(self, factory: Factory, definitions: Definitions, form: Mapping[str, str]) -> None:
        self.definitions = definitions
        self.connector = connector_for(factory, current_environment(), definitions)
        self._said: dict[str, str] = {}
        with suppress(ValueError, AttributeError, RecursionError):
            kept = json.loads(form.get("kept", "{}")).items()
            self._said = {
                key: each for key, each in kept if isinstance(each, str) and "\0" not in each
            }
        self._said |= {key: value for key, value in form.items() if key not in _NOT_KEPT}

    def __getitem__(self, key: str) -> str:
        return self._said[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._said)

    def __len__(self) -> int:
        return len(self._said)

    def __str__(self) -> str:
        return json.dumps(self._said)

    def set(self, key: str, value: str) -> None:
        self._said[key] = value

    def take(self, key: str) -> str | None:
        """For a button, which counts once."""
        return self._said.pop(key, None)

    def under(self, prefix: str) -> dict[str, str]:
        return {k.removeprefix(prefix): v for k, v in self._said.items() if k.startswith(prefix)}

    def tie(self, prefix: str, subject: object) -> None:
        """The answers with that prefix are about one thing, and go when it is replaced."""
        if self._said.get(f"about:{prefix}", repr(subject)) != repr(subject):
            self._said = {k: v for k, v in self._said.items() if not k.startswith(prefix)}
        self._said[f"about:{prefix}"] = repr(subject)

    def looking(self, service: Resource) -> AbstractContextManager[Store]:
        return looking(self.connector, service)
