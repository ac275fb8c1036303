"""Cosmos DB through Microsoft's SDK, which joins the partitions' answers to a query."""

import json
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from azure.core.exceptions import AzureError
from azure.cosmos import CosmosClient, DatabaseProxy

from runner.errors import Failure
from runner.formats.json_values import Number
from runner.outbound.azure_transport import sdk_options
from runner.outbound.messages import HttpFailure, NotSent
from runner.stores.cosmos import FAMILY
from runner.stores.cosmos.rules import CosmosIntake
from runner.stores.documents.keys import RecordSourceKeys, query_of
from runner.stores.documents.service import MOST_PAGE_BYTES, ServiceStore
from runner.stores.documents.values import leaves_changed
from runner.stores.records import Collection, Intake, NoSuchCollection, Page, PartlyWritten
from runner.stores.waiting import unless_cancelled

T = TypeVar("T")

_WRITERS = 8


class CosmosStore(ServiceStore):
    family = FAMILY

    @cached_property
    def _client(self) -> CosmosClient:
        return CosmosClient(
            self.endpoint.url.origin,
            self.token or self.endpoint.details["key"],
            transport=sdk_options(self.http, MOST_PAGE_BYTES)["transport"],
            # Otherwise it would sign requests to whichever regional hosts the server names.
            enable_endpoint_discovery=False,
            retry_throttle_total=30,
            retry_throttle_backoff_max=120,
        )

    @property
    def _database(self) -> DatabaseProxy:
        return self._client.get_database_client(self.endpoint.details["database"])

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def collections(self) -> list[str]:
        found = self._ask("list its containers", lambda: list(self._database.list_containers()))
        return sorted(each["id"] for each in found)

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        doing = f"read '{collection.name}'"

        def begin() -> Any:
            return self._database.get_container_client(collection.name).query_items(
                query_of(collection.side) or "SELECT * FROM c",
                enable_cross_partition_query=True,
                max_item_count=RecordSourceKeys(collection.side).page_size or 1000,
            )

        items = self._ask(doing, begin)
        while page := self._ask(doing, lambda: list(islice(items, 100))):
            if not all(isinstance(each, dict) for each in page):
                raise self.failure("the query gives bare values. Select objects, without VALUE.")
            yield Page(leaves_changed(page, _as_spelled), len(json.dumps(page)))

    def intake(self, collection: Collection) -> Intake:
        return CosmosIntake(collection)

    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        def find() -> Any:
            container = self._database.get_container_client(collection.name)
            container.read()
            return container

        container = self._ask(f"write to '{collection.name}'", find)
        is_insert = CosmosIntake(collection).mode == "insert"
        put = container.create_item if is_insert else container.upsert_item
        written: list[int] = []
        faults: dict[int, Exception] = {}

        def send(place: int) -> None:
            if faults:
                return
            try:
                put(json.loads(documents[place]), no_response=True)
                written.append(place)
            except (AzureError, Failure, ValueError) as error:
                faults[place] = error

        def send_all() -> None:
            with ThreadPoolExecutor(_WRITERS, "cosmos") as writers:
                list(writers.map(send, range(len(documents))))

        unless_cancelled(self.context.cancel, send_all)
        if faults:
            key = json.loads(documents[min(faults)])["id"]
            message = f"{self.label}: cannot write the id '{key}'. {_cause(faults[min(faults)])}"
            raise PartlyWritten(message, written, (p for p in faults if _is_in_doubt(faults[p])))
        return sum(len(each.encode()) for each in documents)

    def _ask(self, doing: str, call: Callable[[], T]) -> T:
        try:
            return unless_cancelled(self.context.cancel, call)
        except (AzureError, HttpFailure, ValueError) as error:
            message = f"cannot {doing}. {_cause(error)}"
            if getattr(error, "status_code", None) == 404:
                raise NoSuchCollection(f"{self.label}: {message}") from None
            raise self.failure(message) from None


def _as_spelled(value: Any, name: str) -> Any:
    """Cosmos DB keeps doubles, so the SDK's float has lost nothing."""
    return Number(repr(value)) if isinstance(value, float) else value


def _cause(error: Exception) -> str:
    status = getattr(error, "status_code", None)
    said = " ".join(str(getattr(error, "http_error_message", None) or error).split())[:400]
    if status == 409:
        return "It is there already. To replace it, set 'writeBehavior' to upsert."
    return f"The server answered {status}: {said}" if status else said


def _is_in_doubt(error: Exception) -> bool:
    status = getattr(error, "status_code", None)
    return (status >= 500 or status == 408) if status else not isinstance(error, NotSent)
