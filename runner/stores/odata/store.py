"""An OData service, in JSON."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from lxml import etree

from runner.outbound.messages import HttpFailure, Reply
from runner.outbound.retries import BadStatus
from runner.outbound.urls import Url
from runner.stores.documents.service import TIMEOUT, ServiceStore, Trail
from runner.stores.odata import FAMILY
from runner.stores.odata.model import Model, typed
from runner.stores.odata.rules import options_of
from runner.stores.records import Collection, Page
from runner.stores.web.asking import RequestKeys

_JSON = {"Accept": "application/json"}
_NEXT = ("@odata.nextLink", "@nextLink", "odata.nextLink", "__next")


class ODataStore(ServiceStore):
    family = FAMILY
    _timeout: timedelta = TIMEOUT

    def test(self) -> None:
        with self.reporting("connect"):
            self.call("GET", self._resource("", ""), _JSON)

    def collections(self) -> list[str]:
        with self.reporting("list its entity sets"):
            return sorted(filter(None, self._model.sets))

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        path = collection.name.partition("?")[0]
        self._timeout = RequestKeys(collection.side).timeout or TIMEOUT
        with self.reporting(f"read '{path}'", of_collection=True):
            for reply, items in self._following(self._resource(path, options_of(collection))):
                if not all(isinstance(each, dict) for each in items):
                    raise HttpFailure("It gives bare values, and not entities.")
                try:
                    documents = self._plain(items, self._model.at(path), reply)
                except (ValueError, OverflowError, TypeError) as error:
                    raise HttpFailure(f"A value does not fit its type: {error}.") from None
                yield Page(documents, len(reply.body))

    @cached_property
    def _model(self) -> Model:
        try:
            url = self._resource("$metadata", "")
            return Model(self.call("GET", url, {"Accept": "application/xml"}).body)
        except (BadStatus, etree.XMLSyntaxError) as fault:
            if isinstance(fault, BadStatus) and fault.reply.status not in (403, 404, 406, 501):
                raise
        self.context.warn(f"{self.label} gives no $metadata, so values keep their JSON types.")
        return Model()

    def _resource(self, path: str, options: str) -> Url:
        """The root's own query, such as SAP's client, goes with every request."""
        query = "&".join(filter(None, (self.endpoint.url.target.partition("?")[2], options)))
        query = " ".join(query.splitlines()).replace("#", "%23").replace("+", "%2B")
        return self.at(f"{path.lstrip('/').replace('#', '%23')}?{query}".rstrip("?"))

    def _following(self, url: Url | None) -> Iterator[tuple[Reply, list[Any]]]:
        trail = Trail()
        while url:
            reply = self.call("GET", trail.onward(url), _JSON, timeout=self._timeout)
            body = self.object_in(reply) if reply.status != 204 else {"value": []}
            if list(body) == ["error"]:
                raise BadStatus(replace(reply, body=reply.body[:2000]))
            holder = body["d"] if list(body) == ["d"] else body
            if isinstance(holder, list):
                holder = {"results": holder}
            names = [name for name in holder if not _is_control(name)]
            is_list = names in (["value"], ["results"]) and isinstance(holder[names[0]], list)
            yield reply, holder[names[0]] if is_list else [holder]
            url = self._link(reply, body, next(filter(None, map(holder.get, _NEXT)), None))

    def _link(self, reply: Reply, body: dict[str, Any], link: Any) -> Url | None:
        if not link:
            return None
        # A relative link starts from the context, if there is one.
        if context := body.get("@odata.context") or body.get("odata.metadata"):
            reply = replace(reply, url=reply.url.join(context)) if "://" not in link else reply
        return reply.link(str(link), "link to the next page")

    def _plain(self, value: Any, kind: str, reply: Reply) -> Any:
        """Without the protocol's own members. An expanded collection is read to its end."""
        if isinstance(value, list):
            return [self._plain(each, kind, reply) for each in value]
        if not isinstance(value, dict):
            return typed(value, kind)
        if stated := value.get("__metadata", {}).get("type") or value.get("@odata.type"):
            kind = stated
        found = {}
        for name, member in value.items():
            inner = member if isinstance(member, dict) else {}
            if _is_control(name) or "__deferred" in inner:
                continue
            link = next(filter(None, (value.get(name + each) for each in _NEXT[:2])), None)
            if isinstance(inner.get("results"), list) and all(
                each == "results" or _is_control(each) for each in inner
            ):
                member, link = inner["results"], inner.get("__next")
            for _, items in self._following(self._link(reply, {}, link)):
                member = [*member, *items]
            found[name] = self._plain(member, self._model.member(kind, name), reply)
        return found


def _is_control(name: str) -> bool:
    is_older = name in ("__metadata", "__next", "__count", "__delta")
    return is_older or "@odata." in name or name.startswith(("@", "#", "odata."))
