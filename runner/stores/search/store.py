"""A search service's indexes, through its REST API."""

from collections.abc import Generator, Sequence
from urllib.parse import quote

from runner.formats.json_values import Document, json_text
from runner.outbound.messages import HttpFailure
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.documents.endpoint import Endpoint
from runner.stores.documents.service import ServiceStore, listed, may_have_arrived
from runner.stores.documents.values import parsed
from runner.stores.records import Collection, Page, PartlyWritten
from runner.stores.search import FAMILY
from runner.stores.search.rules import IndexIntake

_VERSION = "api-version=2024-07-01"
_JSON = {"Accept": "application/json", "Content-Type": "application/json"}


class SearchStore(ServiceStore):
    family = FAMILY

    def __init__(self, endpoint: Endpoint, context: StoreContext) -> None:
        super().__init__(endpoint, context)
        self._fields: dict[str, list[Document]] = {}

    def collections(self) -> list[str]:
        with self.reporting("list its indexes"):
            reply = self.call("GET", self.at(f"indexes?{_VERSION}&$select=name"), _JSON)
            return sorted(each["name"] for each in listed(self.object_in(reply), "value"))

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        """For a preview, and for a slice's check. It gives the first documents only."""
        with self.reporting(f"read the index '{collection.name}'", of_collection=True):
            reply = self.call("GET", self._index(collection, "/docs", "&$top=101"), _JSON)
            found = listed(self.object_in(reply), "value")
        documents = [{k: v for k, v in each.items() if k[0] != "@"} for each in found]
        yield Page(documents, len(reply.body))

    def intake(self, collection: Collection) -> IndexIntake:
        if collection.name not in self._fields:
            with self.reporting(f"find the index '{collection.name}'", of_collection=True):
                definition = self.object_in(self.call("GET", self._index(collection), _JSON))
                self._fields[collection.name] = listed(definition, "fields")
        return IndexIntake(collection, self._fields[collection.name])

    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        intake = self.intake(collection)
        action = {"@search.action": "mergeOrUpload" if intake.mode == "merge" else "upload"}
        actions = [action | parsed(each) for each in documents]
        body = json_text({"value": actions}).encode()
        doing = f"{self.label}: cannot write to the index '{collection.name}'."
        try:
            reply = self.call("POST", self._index(collection, "/docs/index"), _JSON, body)
        except HttpFailure as fault:
            unknown = range(len(documents) if may_have_arrived(fault) else 0)
            raise PartlyWritten(f"{doing} {fault.message}", (), unknown) from None
        try:
            results = {each["key"]: each for each in listed(self.object_in(reply), "value")}
        except HttpFailure:
            results = {}
        # A 207 says for each document whether it was taken.
        outcomes = [results.get(each[intake.key_name]) for each in actions]
        written = [place for place, each in enumerate(outcomes) if each and each["status"]]
        if len(written) < len(documents):
            refused = next((each for each in outcomes if each and not each["status"]), None)
            why = "The reply does not confirm every document."
            if refused:
                why = f"The key '{refused['key']}' was refused: {refused.get('errorMessage')}"
            unknown_places = (place for place, each in enumerate(outcomes) if not each)
            raise PartlyWritten(f"{doing} {why}", written, unknown_places)
        return len(body)

    def _index(self, collection: Collection, below: str = "", options: str = "") -> Url:
        return self.at(f"indexes/{quote(collection.name, safe='')}{below}?{_VERSION}{options}")
