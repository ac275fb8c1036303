"""MongoDB, through PyMongo."""

import json
import math
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from bson import DatetimeConversion, DatetimeMS, json_util
from bson.errors import BSONError
from pymongo import InsertOne, MongoClient, ReplaceOne, errors
from pymongo.database import Database
from pymongo.synchronous.pool import Pool

from runner.errors import Failure
from runner.formats.json_values import Document, Number, json_text
from runner.outbound.tls import authorities_file
from runner.stores.addresses import permitted_addresses
from runner.stores.base import StoreContext
from runner.stores.documents.keys import RecordSourceKeys
from runner.stores.documents.store import DocumentStore
from runner.stores.documents.values import binary, not_finite
from runner.stores.mongodb import FAMILY
from runner.stores.mongodb.finding import find_of
from runner.stores.mongodb.rules import MongoIntake, extended
from runner.stores.mongodb.settings import MongoTarget
from runner.stores.records import (
    Collection,
    Intake,
    NoSuchCollection,
    Page,
    PartlyWritten,
)
from runner.stores.waiting import unless_cancelled

T = TypeVar("T")

_CONNECT_MILLISECONDS = 15_000
_SILENT_MILLISECONDS = 3_600_000
_PAGE_SIZE = 100
_FAULTS = (errors.PyMongoError, BSONError, ValueError, TypeError, ArithmeticError)
_SPELLING = json_util.LEGACY_JSON_OPTIONS.with_options(
    datetime_conversion=DatetimeConversion.DATETIME_MS
)


def check_member(host: str, linked_service: str) -> None:
    if host.endswith(".sock"):
        raise Failure("AddressRefused", f"Linked service '{linked_service}': '{host}' is a file.")
    permitted_addresses(host, linked_service)


def _guarded_pool(linked_service: str) -> type[Pool]:
    """A replica set, and an SRV record, name hosts that the connection string does not."""

    class GuardedPool(Pool):
        def connect(self, *stated: Any, **named: Any) -> Any:
            try:
                check_member(self.address[0], linked_service)
            except Failure as refusal:
                raise errors.ConnectionFailure(refusal.message) from None
            return super().connect(*stated, **named)

    return GuardedPool


class MongoStore(DocumentStore):
    family = FAMILY

    def __init__(self, target: MongoTarget, context: StoreContext) -> None:
        super().__init__(context)
        self._target = target
        context.secrets.update(filter(None, [target.sign_in.get("password")]))

    @cached_property
    def _database(self) -> Database[Document]:
        target, ca_file = self._target, self.context.permissions.ca_file
        for host in target.hosts:
            check_member(host, self.context.name)
        uses_tls = any(each in target.uri.lower() for each in ("+srv:", "ssl=true", "tls=true"))
        options: dict[str, Any] = {}
        if ca_file and uses_tls:
            options["tlsCAFile"] = str(authorities_file(ca_file))
        client: MongoClient[Document] = MongoClient(
            target.uri,
            connectTimeoutMS=_CONNECT_MILLISECONDS,
            serverSelectionTimeoutMS=_CONNECT_MILLISECONDS,
            socketTimeoutMS=_SILENT_MILLISECONDS,
            datetime_conversion="DATETIME_MS",
            _pool_class=_guarded_pool(self.context.name),
            **options,
            **target.sign_in,
        )
        return client[target.database]

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.client.close()

    def collections(self) -> list[str]:
        def names() -> list[str]:
            return self._database.list_collection_names(authorizedCollections=True)

        return sorted(self._ask("list its collections", names))

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        find = find_of(collection)
        doing = f"read '{find.collection}'"

        def begin() -> Any:
            return self._database[find.collection].find(
                _bson(json_text(extended(find.filter))),
                _bson(json_text(find.projection)) or None,
                skip=find.skip,
                limit=find.limit or 0,
                sort=list(find.sort.items()) or None,
                batch_size=max(RecordSourceKeys(collection.side).page_size, 0),
            )

        cursor, count = self._ask(doing, begin), 0
        try:
            # To the driver, a limit of 0 is none.
            size = 0 if find.limit == 0 else _PAGE_SIZE
            while page := self._ask(doing, lambda: list(islice(cursor, size))):
                documents = [find.row(_spelled(each)) for each in page]
                count += len(documents)
                yield Page(documents, len(json_text(documents)))
        finally:
            if not self.context.cancel.is_set:
                with suppress(errors.PyMongoError):
                    cursor.close()
        # The server answers for a misspelled collection as for an empty one.
        if not count and find.collection not in self.collections():
            raise NoSuchCollection(
                f"{self.label}: the database '{self._target.database}' has no collection "
                f"'{find.collection}'."
            )

    def intake(self, collection: Collection) -> Intake:
        return MongoIntake(collection)

    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        doing = f"write to '{collection.name}'"
        is_insert = MongoIntake(collection).mode == "insert"

        def prepare() -> tuple[Any, list[Any]]:
            self._database.command("ping")
            changes = [
                InsertOne(each)
                if is_insert
                else ReplaceOne({"_id": {"$eq": each["_id"]}}, each, True)
                for each in map(_bson, documents)
            ]
            return self._database[collection.name], changes

        target, changes = self._ask(doing, prepare)
        try:
            unless_cancelled(self.context.cancel, lambda: target.bulk_write(changes, ordered=True))
        except errors.BulkWriteError as error:
            # The order is kept, so it stopped at the first fault.
            faults, doubts = error.details["writeErrors"], error.details["writeConcernErrors"]
            before = range(faults[0]["index"] if faults else len(documents))
            message = f"{self.label}: cannot {doing}. {(faults or doubts)[0]['errmsg']}"
            raise PartlyWritten(
                message, () if doubts else before, before if doubts else ()
            ) from None
        except _FAULTS as error:
            # The driver may have split the batch, and sent a part of it.
            message = f"{self.label}: cannot {doing}. {_cause(error)}"
            raise PartlyWritten(message, (), range(len(documents))) from None
        return sum(len(each.encode()) for each in documents)

    def _ask(self, doing: str, call: Callable[[], T]) -> T:
        try:
            return unless_cancelled(self.context.cancel, call)
        except _FAULTS as error:
            raise self.failure(f"cannot {doing}. {_cause(error)}") from None


def _bson(text: str) -> Any:
    return json.loads(text, object_hook=lambda each: json_util.object_hook(each, _SPELLING))


def _spelled(value: Any) -> Any:
    """In Extended JSON's older form, which is what ADF's mappings have paths into."""
    if isinstance(value, dict):
        return {key: _spelled(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_spelled, value))
    if isinstance(value, float):
        return Number(repr(value)) if math.isfinite(value) else {"$numberDouble": not_finite(value)}
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, DatetimeMS):
        return {"$date": int(value)}
    if isinstance(value, bytes):
        return {"$binary": str(binary(value)), "$type": f"{getattr(value, 'subtype', 0):02x}"}
    return _spelled(json_util.default(value, _SPELLING))


def _cause(error: Exception) -> str:
    said = str(error).partition(", Timeout: ")[0].partition(", full error: ")[0]
    return said.partition(" (configured timeouts")[0][:500]
