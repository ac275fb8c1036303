"""Delta tables. delta-rs works on a copy on disk, so that every byte passes through our stores."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from sqlglot import exp

from factories.definitions.errors import DefinitionError
from runner.copy.datasets.base import Files, join_path
from runner.dataflows import sql
from runner.dataflows.ends.encoding import schema_of
from runner.dataflows.ends.file_sink import partition_columns, publish
from runner.dataflows.ends.parts import Part, arrow_part
from runner.dataflows.ends.sinks import Delivery, named_fields
from runner.dataflows.types import LONG, TIMESTAMP
from runner.dataflows.work import Work
from runner.errors import Cancelled, Failure
from runner.formats.compression.streams import blocks_of
from runner.stores.drivers import Driver
from runner.stores.files import FileStore

DELTA = Driver("deltalake", "delta")
_LOG = "_delta_log"
_CODE = "DF-Delta-InvalidConfiguration"
_BLOCK_SIZE = 1 << 22


class _Copy:
    def __init__(self, work: Work, files: Files, store: FileStore) -> None:
        try:
            self.library: Any = DELTA.load(files.dataset.linked_service.name)
        except Failure as failure:
            raise work.at.failure(
                f"Delta needs an extra: {DELTA.install_command}", failure.code
            ) from None
        self._work, self._store, self.root = work, store, files.path()
        self.folder = Path(tempfile.mkdtemp(dir=work.database.folder))
        self.label = f"{files.label}, Delta table '{self.root}'"
        self.fetched: set[str] = set()
        self.size = 0
        for entry in store.list(join_path(self.root, _LOG), recursive=False):
            if not entry.is_folder:
                self._fetch(f"{_LOG}/{entry.name}")
        self.exists = any(each.endswith(".json") for each in self.fetched)

    def _fetch(self, path: str) -> None:
        target = self.folder / path
        if not target.resolve().is_relative_to(self.folder.resolve()) or "://" in path:
            raise self._work.at.lacks("a Delta table whose files are outside its folder")
        self._work.database.cancel.check()
        target.parent.mkdir(parents=True, exist_ok=True)
        with self._store.open(join_path(self.root, path)) as stream, target.open("wb") as file:
            shutil.copyfileobj(stream, file, _BLOCK_SIZE)
            self.size += file.tell()
        self.fetched.add(path)

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            yield
        except (Failure, Cancelled, DefinitionError):
            raise
        except Exception as error:
            self._work.database.cancel.check()
            cause = str(error).replace(str(self.folder), self.root).partition("\n")[0].rstrip(".")
            raise self._work.at.failure(f"{self.label}: {cause}.", _CODE) from None

    def table(self, version: int | None = None, *, with_rows: bool) -> Any:
        table = self.library.DeltaTable(self.folder, version=version)
        paths = pa.table(table.get_add_actions())["path"].to_pylist() if table.file_uris() else []
        for path in paths if with_rows else ():
            self._fetch(unquote(path))
        return table

    def version_at(self, moment: Any) -> int:
        """The copies have new file times, so each commit's own record of its time counts."""
        found = []
        for log in (self.folder / _LOG).glob("[0-9]" * 20 + ".json"):
            for line in log.read_text("utf-8").splitlines():
                written = json.loads(line).get("commitInfo", {}).get("timestamp")
                if written and written <= moment.replace(tzinfo=UTC).timestamp() * 1000:
                    found.append(int(log.stem))
        if not found:
            raise self._work.at.failure(f"{self.label} has no version as old as {moment}.", _CODE)
        return max(found)

    def new_files(self) -> list[str]:
        """The commit's own file comes last: no reader sees the others before it is there."""
        paths = (
            each.relative_to(self.folder).as_posix()
            for each in self.folder.rglob("*")
            if each.is_file()
        )
        new = [each for each in paths if each not in self.fetched]
        commits = [each for each in new if each.startswith(_LOG) and each.endswith(".json")]
        return sorted(each for each in new if not each.startswith(_LOG)) + sorted(commits)


def delta_part(work: Work, files: Files, store: FileStore) -> Part:
    copy = _Copy(work, files, store)
    if not copy.exists:
        if work.flag("ignoreNoFilesFound"):
            return arrow_part(copy.label, pa.schema([]), lambda: iter(()), _CODE, "Delta")
        raise work.at.failure(f"{copy.label}: there is none.", "DF-Executor-InvalidPath")
    version, moment = work.option("versionAsOf", LONG), work.option("timestampAsOf", TIMESTAMP)
    with copy.working():
        table = copy.table(copy.version_at(moment) if moment else version, with_rows=True)
        dataset = table.to_pyarrow_dataset()
    batches = partial(
        dataset.to_batches, use_threads=False, batch_readahead=1, fragment_readahead=1
    )
    return replace(arrow_part(copy.label, dataset.schema, batches, _CODE, "Delta"), size=copy.size)


def _name(text: str) -> str:
    return exp.to_identifier(text, quoted=True).sql("spark")


def write_delta(delivery: Delivery, files: Files, store: FileStore) -> int:
    work, stream, counts = delivery.work, delivery.stream, delivery.counts
    copy, schema = _Copy(work, files, store), schema_of(stream)
    # Spark's timestamp is an instant.
    zoned = pa.timestamp("us", "UTC")
    schema = pa.schema([f.with_type(zoned) if pa.types.is_timestamp(f.type) else f for f in schema])
    is_replaced = work.flag("overwrite") or work.flag("truncate") or not copy.exists
    is_merge = bool(set(counts) - {"insert"})
    keys = [each.name for each in named_fields(work, stream, "keys", work.texts("keys") * is_merge)]
    columns = [each.value.sql for each in stream.fields]
    _refuse_repeated_keys(delivery, keys, copy.label)
    policy = work.database.new_name("headrace_policy_")
    is_new = sql.fill("$1 IN ('insert', 'upsert')", stream.policy)
    merges = is_merge and not is_replaced
    if merges:
        schema, columns = (
            schema.append(pa.field(policy, pa.string())),
            [*columns, stream.policy.sql],
        )
    with (
        closing(delivery.batches(*columns, where=None if merges else is_new)) as batches,
        copy.working(),
    ):
        rows = pa.RecordBatchReader.from_batches(
            schema, (each.rename_columns(schema.names).cast(schema) for each in batches)
        )
        if merges:
            work.refuse("mergeSchema")
            _merge(copy.table(with_rows=True), rows, keys, policy)
        else:
            changes = (
                "overwrite"
                if work.flag("overwrite")
                else "merge"
                if work.flag("mergeSchema")
                else None
            )
            copy.library.write_deltalake(
                copy.folder,
                rows,
                mode="overwrite" if is_replaced else "append",
                schema_mode=changes,
                partition_by=partition_columns(work) or None,
            )
    new = copy.new_files()

    def blocks(path: str) -> Iterator[bytes]:
        with (copy.folder / path).open("rb") as file:
            yield from blocks_of(file, _BLOCK_SIZE)

    def check_alone() -> None:
        if store.stat(join_path(copy.root, new[-1])):
            raise work.at.failure(f"{copy.label}: another writer changed it meanwhile.", _CODE)

    contents = ((join_path(copy.root, each), blocks(each)) for each in new)
    is_repeatable = work.flag("overwrite") or work.flag("truncate") or "insert" not in counts
    publish(delivery, files, store, contents, is_repeatable=is_repeatable, before_last=check_alone)
    return delivery.count


def _refuse_repeated_keys(delivery: Delivery, keys: list[str], label: str) -> None:
    stream, work = delivery.stream, delivery.work
    if keys:
        own = [sql.tree(stream.named(each)[0].value) for each in keys]
        query = stream.select(*own).where(sql.fill("$1 <> 'insert'", stream.policy)).group_by(*own)
        for key in work.database.rows(query.having(sql.fill("count(1) > 1")).limit(1), work.at):
            shown = ", ".join(f"{name} = '{value}'" for name, value in zip(keys, key, strict=True))
            raise work.at.failure(f"{label}: several different rows change the key ({shown}).")


def _merge(table: Any, rows: pa.RecordBatchReader, keys: list[str], policy: str) -> None:
    own = {each.name.casefold(): each.name for each in table.schema().fields}
    names = [each for each in rows.schema.names if each != policy]
    if missing := [each for each in names if each.casefold() not in own]:
        raise ValueError(f"it has no column '{missing[0]}'")
    values = {_name(own[each.casefold()]): f"s.{_name(each)}" for each in names}
    same = " AND ".join(f"t.{_name(own[each.casefold()])} = s.{_name(each)}" for each in keys)
    merge = table.merge(
        rows, f"{same} AND s.{policy} <> 'insert'", source_alias="s", target_alias="t"
    )
    merge = merge.when_matched_delete(f"s.{policy} = 'delete'").when_matched_update(values)
    merge.when_not_matched_insert(values, f"s.{policy} IN ('insert', 'upsert')").execute()
