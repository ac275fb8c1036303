"""One call to the API: what its path names, what its body holds, and how it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import quote

from django.http import HttpRequest

from factories.definitions.errors import Place
from factories.definitions.json_text import JsonSyntaxError, decode, parse_document
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import AdfVersion, Kind, Resource
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.versions import published_definitions
from runner.scheduling.triggers.control import started_keys
from studio.access.audit import audit
from studio.access.proxies import absolute_url
from studio.access.rules import Denied

FAMILIES: dict[AdfVersion, str] = {1: "datafactories", 2: "factories"}


class ApiError(Denied):
    pass


def not_found(message: str) -> ApiError:
    return ApiError(404, "ResourceNotFound", message)


@dataclass
class Call:
    request: HttpRequest
    adf_version: AdfVersion
    subscription: str
    group: str = ""
    factory_name: str = ""
    namesake: Factory | None = None
    """The factory of that name, wherever it is."""

    def reaches(self, factory: Factory) -> bool:
        return (
            factory.adf_version == self.adf_version
            and factory.subscription.casefold() in ("", self.subscription.casefold())
            and (not self.group or factory.resource_group.casefold() in ("", self.group.casefold()))
        )

    @property
    def factory(self) -> Factory:
        if self.namesake and self.reaches(self.namesake):
            return self.namesake
        elsewhere = f" It is at {self.id_of(self.namesake)}." if self.namesake else ""
        raise not_found(f"There is no factory named '{self.factory_name}' here.{elsewhere}")

    def id_of(self, factory: Factory) -> str:
        return (
            f"/subscriptions/{factory.subscription or self.subscription}"
            f"/resourceGroups/{factory.resource_group or self.group or 'default'}"
            f"/providers/Microsoft.DataFactory/{FAMILIES[factory.version_of_adf]}/{factory.name}"
        )

    def published(self, kind: Kind, name: str) -> Resource:
        definitions = published_definitions(self.factory)
        if resource := definitions.find(kind, name):
            return resource
        raise not_found(definitions.explain_absence(kind, name))

    @cached_property
    def started_triggers(self) -> set[str]:
        """Their keys."""
        return started_keys(self.factory, current_environment())

    @cached_property
    def document(self) -> JsonObject:
        return read_body(self.request)

    @property
    def body(self) -> Node:
        return Node(self.document, Place("The body"))

    @cached_property
    def query(self) -> Node:
        values: JsonObject = {key: value for key, value in self.request.GET.dict().items() if value}
        return Node(values, Place("The query"))

    def query_time(self, *names: str) -> datetime:
        node = self.query.get(*names)
        # A + that was not escaped arrives as a space.
        text: Json = _restore_plus(node.value) if isinstance(node.value, str) else None
        return Node(text, node.place).time()

    def query_flag(self, name: str) -> bool:
        return self.query.get(name).present and self.query.get(name).flag()

    def url(self, **query: str) -> str:
        """This call's own address, with those query values changed."""
        values = self.request.GET.copy()
        for key, value in query.items():
            values[key] = value
        return absolute_url(self.request, f"{quote(self.request.path)}?{values.urlencode()}")

    @property
    def actor(self) -> str:
        return self.request.user.get_username()

    def audit(self, action: str, subject: object) -> None:
        audit(self.request, self.namesake, action, subject)


def read_body(request: HttpRequest) -> JsonObject:
    """An empty body is an empty object."""
    if "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length"):
        raise ApiError(411, "LengthRequired", "This server needs a Content-Length.")
    with reading_body():
        text = decode(request.body)
        return {} if text.strip() in ("", "null") else parse_document(text)


@contextmanager
def reading_body() -> Iterator[None]:
    try:
        yield
    except (JsonSyntaxError, UnicodeDecodeError) as error:
        raise ApiError(400, "InvalidRequestContent", f"The body cannot be read. {error}") from None


def _restore_plus(text: str) -> str:
    time, space, offset = text.rpartition(" ")
    return f"{time}+{offset}" if space and ":" in time else text
