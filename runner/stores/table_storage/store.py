"""Table storage, through its REST API."""

import base64
import hmac
import json
import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from email.utils import formatdate
from functools import partial
from urllib.parse import quote, urlencode
from uuid import uuid4

from runner.errors import Failure
from runner.outbound.messages import HttpFailure, Interrupted, Reply, Request
from runner.outbound.retries import BadStatus
from runner.stores.documents.keys import RecordSourceKeys
from runner.stores.documents.service import ServiceStore, Trail, listed, may_have_arrived
from runner.stores.records import Collection, Intake, NoSuchCollection, Page, PartlyWritten
from runner.stores.table_storage import FAMILY
from runner.stores.table_storage.rules import TableIntake, decoded

_HEADERS = {
    "Accept": "application/json;odata=minimalmetadata",
    "DataServiceVersion": "3.0",
    "x-ms-version": "2020-12-06",
}
_CONTINUATIONS = ("NextPartitionKey", "NextRowKey", "NextTableName")
_MOST_CHANGES = 100
# A transaction holds 4 MiB, with the headers of each change.
_MOST_BYTES = 3 << 20


class TableStorage(ServiceStore):
    family = FAMILY

    def signed(self, request: Request) -> Request:
        details, url = self.endpoint.details, request.url
        headers = {**request.headers, "x-ms-date": formatdate(usegmt=True)}
        if signature := details.get("signature"):
            url = replace(url, target=url.target + ("&" if "?" in url.target else "?") + signature)
        elif key := details.get("key"):
            stated = (request.method, "", headers.get("Content-Type", ""), headers["x-ms-date"])
            text = "\n".join((*stated, f"/{details['account']}{url.path}"))
            digest = base64.b64encode(hmac.digest(base64.b64decode(key), text.encode(), "sha256"))
            headers["Authorization"] = f"SharedKey {details['account']}:{digest.decode()}"
        return super().signed(replace(request, url=url, headers=headers))

    def test(self) -> None:
        # A signature for one table cannot list the others.
        own = re.search(r"(?:^|&)tn=(\w+)", self.endpoint.details.get("signature", ""))
        with self.reporting("connect"):
            next(self._replies(f"{own[1]}()" if own else "Tables", {"$top": "1"}))

    def collections(self) -> list[str]:
        with self.reporting("list its tables"):
            pages = (listed(self.object_in(each), "value") for each in self._replies("Tables", {}))
            return sorted(table["TableName"] for page in pages for table in page)

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        source, has_begun = RecordSourceKeys(collection.side), False
        query = {"$filter": source.table_filter} if source.table_filter.strip() else {}
        try:
            with self.reporting(f"read '{collection.name}'", of_collection=True):
                for reply in self._replies(f"{self._table(collection)}()", query):
                    has_begun, entities = True, listed(self.object_in(reply), "value")
                    yield Page([decoded(each) for each in entities], len(reply.body))
        except NoSuchCollection:
            if has_begun or not source.ignores_missing_table:
                raise

    def intake(self, collection: Collection) -> Intake:
        self._table(collection)
        return TableIntake(collection, self.context)

    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        table, sent = self._table(collection), 0
        method = "MERGE" if self.intake(collection).mode == "merge" else "PUT"
        keys = [(each["PartitionKey"], each["RowKey"]) for each in map(json.loads, documents)]
        written: list[int] = []
        for places in _transactions([partition for partition, _ in keys], documents):
            changes = [self._change(method, table, *keys[at], documents[at]) for at in places]
            try:
                self._commit(table, changes)
            except Failure as fault:
                is_in_doubt = isinstance(fault, HttpFailure) and may_have_arrived(fault)
                raise PartlyWritten(
                    f"{self.label}: cannot write the partition '{keys[places[0]][0]}'. "
                    f"{fault.message}",
                    written,
                    places if is_in_doubt else (),
                ) from None
            written += places
            sent += sum(len(documents[at].encode()) for at in places)
        return sent

    def _table(self, collection: Collection) -> str:
        if not re.fullmatch(r"\$?[A-Za-z][A-Za-z0-9]{2,62}", collection.name):
            raise self.failure(
                f"'{collection.name}' is no table's name: 3 to 63 letters or digits."
            )
        return collection.name

    def _replies(self, path: str, query: dict[str, str]) -> Iterator[Reply]:
        """A page may be empty, and still lead on."""
        trail = Trail()
        onward: dict[str, str] = {}
        while True:
            url = self.at(f"{path}?{urlencode(query | onward, quote_via=quote)}".rstrip("?"))
            reply = self.call("GET", trail.onward(url), _HEADERS)
            yield reply
            found = {name: reply.header(f"x-ms-continuation-{name}") for name in _CONTINUATIONS}
            if not (onward := {name: value for name, value in found.items() if value}):
                return

    def _change(self, method: str, table: str, partition: str, row: str, entity: str) -> str:
        partition, row = (quote(key.replace("'", "''"), safe="") for key in (partition, row))
        url = self.at(f"{table}(PartitionKey='{partition}',RowKey='{row}')")
        return (
            "Content-Type: application/http\r\nContent-Transfer-Encoding: binary\r\n\r\n"
            f"{method} {url.whole} HTTP/1.1\r\nContent-Type: application/json\r\n"
            f"Accept: {_HEADERS['Accept']}\r\nDataServiceVersion: 3.0\r\n\r\n{entity}\r\n"
        )

    def _commit(self, table: str, changes: Sequence[str]) -> None:
        try:
            self._send(changes)
        except BadStatus as fault:
            if fault.reply.status != 404:
                raise
            self._create(table)
            self._send(changes)

    def _send(self, changes: Sequence[str]) -> None:
        batch, inner = f"batch_{uuid4()}", f"changeset_{uuid4()}"
        body = (
            f"--{batch}\r\nContent-Type: multipart/mixed; boundary={inner}\r\n\r\n"
            + "".join(f"--{inner}\r\n{change}" for change in changes)
            + f"--{inner}--\r\n--{batch}--\r\n"
        )
        headers = {**_HEADERS, "Content-Type": f"multipart/mixed; boundary={batch}"}
        check = partial(_check_transaction, len(changes))
        self.call("POST", self.at("$batch"), headers, body.encode(), check=check)

    def _create(self, table: str) -> None:
        headers = {**_HEADERS, "Content-Type": "application/json"}
        try:
            self.call("POST", self.at("Tables"), headers, json.dumps({"TableName": table}).encode())
        except BadStatus as fault:
            if fault.reply.status != 409:
                raise


def _check_transaction(count: int, reply: Reply) -> None:
    """One that failed is answered with 202 too, and has its fault inside."""
    statuses = [int(each) for each in re.findall(rb"(?m)^HTTP/1\.1 (\d{3})", reply.body)]
    if failed := [each for each in statuses if each >= 300]:
        said = re.search(rb"(?s)\{.*\}|<\?xml.*>", reply.body)
        raise BadStatus(Reply(reply.url, failed[0], "", {}, said[0][:2000] if said else b""))
    if len(statuses) != count:
        raise Interrupted(f"It confirmed {len(statuses)} of {count} entities.")


def _transactions(partitions: Sequence[str], documents: Sequence[str]) -> Iterator[list[int]]:
    """The places of the entities that can go together: those of one partition."""
    grouped: dict[str, list[int]] = {}
    for place, partition in enumerate(partitions):
        grouped.setdefault(partition, []).append(place)
    for places in grouped.values():
        taken: list[int] = []
        size = 0
        for place in places:
            length = len(documents[place].encode())
            if taken and (len(taken) == _MOST_CHANGES or size + length > _MOST_BYTES):
                yield taken
                taken, size = [], 0
            taken.append(place)
            size += length
        yield taken
