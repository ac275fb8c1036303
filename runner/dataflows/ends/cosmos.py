"""A Cosmos DB container as a source or a sink. It has no transactions, as in Copy."""

from collections.abc import Generator
from contextlib import closing
from itertools import islice
from pathlib import Path

from factories.definitions.node import Node
from runner.copy.datasets.records import Documents
from runner.copy.record_sink import account_of, in_batches, spool_lines
from runner.dataflows.casts import json_object
from runner.dataflows.ends.documents import document_parts
from runner.dataflows.ends.parts import Part
from runner.dataflows.ends.sinks import Delivery
from runner.dataflows.sql import fill
from runner.dataflows.work import Work
from runner.errors import Failure, no_room
from runner.formats.base import Reading
from runner.formats.json_values import json_text
from runner.formats.kinds import JsonFormat
from runner.stores.base import Store
from runner.stores.documents.values import parsed
from runner.stores.records import Collection, Intake, PartlyWritten

_SYSTEM_COLUMNS = ("_rid", "_self", "_etag", "_attachments", "_ts")


def container_parts(work: Work, data: Documents, store: Store, limit: int | None) -> list[Part]:
    """The documents wait in a file, because their shape is known only once all are read."""
    query = work.text("query") if work.text("format") != "document" else ""
    collection = data.collection(Node({"query": query} if query else {}, work.at.origin.place))
    hidden = () if work.flag("systemColumns") or query else _SYSTEM_COLUMNS
    path = Path(work.database.folder, work.database.new_name("documents"))
    with closing(data.store(store).read(collection, exact=True)) as pages:
        try:
            with path.open("w", encoding="utf-8") as file:
                for document in islice((each for page in pages for each in page.documents), limit):
                    own = {key: value for key, value in document.items() if key not in hidden}
                    file.write(f"{json_text(own)}\n")
        except OSError as error:
            raise no_room("The documents", error) from None
    reading = Reading(data.label, check=work.database.cancel.check)
    found = document_parts(work, JsonFormat(), [(lambda: path.open("rb"), reading)], limit)
    return [each for each in found if each.columns]


def _lines(delivery: Delivery, policy: str, intake: Intake) -> Generator[list[str], None, None]:
    work, stream = delivery.work, delivery.stream
    document = json_object({each.name: each.value for each in stream.fields}, work.at)
    with closing(
        delivery.batches(document.sql, where=fill("$1 = $2", stream.policy, policy))
    ) as batches:
        for batch in batches:
            try:
                encoded = [intake.encode(parsed(text)) for text in batch.column(0).to_pylist()]
            except (ValueError, ArithmeticError) as error:
                reason = str(error).partition(". ")[0].rstrip(".")
                raise work.at.failure(f"A row cannot be written: {reason}. Nothing was.") from None
            yield [f"{intake.key(each) or ''}\t{json_text(each)}\n" for each in encoded]


def write_container(delivery: Delivery, data: Documents, opened: Store) -> int:
    """Nothing is sent until every document is known to fit."""
    work, store, sent = delivery.work, data.store(opened), 0
    loads: list[tuple[Collection, Intake, Path]] = []
    for policy in delivery.counts:
        collection = data.collection(Node({"writeBehavior": policy}, work.at.origin.place))
        intake = store.intake(collection)
        assert intake
        path = Path(work.database.folder, work.database.new_name("documents"))
        with path.open("wb") as spool:
            spool_lines(_lines(delivery, policy, intake), spool)
        loads.append((collection, intake, path))
    is_repeatable = all(intake.is_repeatable for _, intake, _ in loads)
    delivery.about_to_commit({"repeatable": is_repeatable, "isPiecemeal": True}, delivery.count)
    for collection, intake, path in loads:
        with path.open("rb") as lines:
            for batch in in_batches(lines, intake.batch_size, intake):
                try:
                    store.write(collection, batch)
                except Failure as failure:
                    own = account_of(failure, sent) if isinstance(failure, PartlyWritten) else ""
                    before = f"{sent:,} rows were sent before these, and stay."
                    raise work.at.failure(
                        f"{failure.message} {before} {own}".strip(), failure.code
                    ) from None
                sent += len(batch)
    return sent
