"""The stand-in for stores of records: `records/<linked service>/<collection>.jsonl`."""

import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from runner.formats.encodings import Encoding
from runner.formats.json_objects import JsonReader
from runner.formats.json_values import Document, json_text
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.documents.queries import NotUnderstood
from runner.stores.documents.store import DocumentStore
from runner.stores.documents.values import parsed
from runner.stores.local import locks, workspace
from runner.stores.local.spelling import escape, fold, name_of
from runner.stores.records import Collection, Intake, NoSuchCollection, Page, PartlyWritten

EXTENSION = ".jsonl"
_PAGE_SIZE = 1000


class Imitation:
    """How one family's stand-in answers. Its methods may raise NotUnderstood."""

    ignores_case = False
    """Whether the names of its collections do."""

    def name(self, collection: Collection) -> str:
        """Of the collection that a source reads. It takes a query of any form."""
        return collection.name

    def may_be_missing(self, collection: Collection) -> bool:
        return False

    def select(self, collection: Collection, documents: Iterable[Document]) -> Iterable[Document]:
        return documents

    def intake(self, collection: Collection, context: StoreContext) -> Intake | None:
        return None

    def merged(self, old: Document, new: Document) -> Document:
        return old | new


def file_name(name: str) -> str:
    return (name.strip("/").replace("/", "_") or "index") + EXTENSION


class LocalRecords(DocumentStore):
    def __init__(
        self, family: str, imitation: Imitation, context: StoreContext, local: LocalFolders
    ) -> None:
        super().__init__(context)
        self.family, self._imitation, self._local = family, imitation, local
        self._name = local.name_of("records", context.name)
        self.stand_in = f"records/{escape(self._name)}"

    def collections(self) -> list[str]:
        with self._holding() as folders:
            files = [file for each in folders for file in each.glob(f"*{EXTENSION}")]
        return sorted({name_of(each.name).removesuffix(EXTENSION) for each in files})

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        name = self._imitation.name(collection)
        # A read has a copy of its own, so that it holds up no writer.
        with tempfile.TemporaryFile(prefix="headrace-") as aside:
            with self._holding() as folders:
                file = self._working_file(name, *folders)
                if not file.exists():
                    if self._imitation.may_be_missing(collection):
                        return
                    raise NoSuchCollection(
                        f"{self.label}: its stand-in has no '{name}'. To supply it, add the "
                        f"fixture {folders[0] / file.name}, with a JSON object on each line."
                    )
                with file.open("rb") as kept:
                    shutil.copyfileobj(kept, aside)
            size = aside.tell()
            aside.seek(0)
            documents = self._documents(cast(BinaryIO, aside), file)
            try:
                chosen = iter(self._imitation.select(collection, documents))
                while page := list(islice(chosen, _PAGE_SIZE)):
                    yield Page(page, size)
                    size = 0
            except NotUnderstood as part:
                raise self.failure(
                    f"the stand-in for {self.family} cannot run {part} faithfully. Simplify the "
                    "query, or mock the activity in local/mocks.yaml.",
                    workspace.FAULT,
                ) from None
            except ValueError as error:
                raise self.failure(f"{file.name}: {error}", workspace.FAULT) from None

    def intake(self, collection: Collection) -> Intake | None:
        if intake := self._imitation.intake(collection, self.context):
            # Each batch writes the whole file again.
            intake.batch_size, intake.batch_bytes = 100_000, 64 << 20
        return intake

    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        if not (intake := self.intake(collection)):
            return super().write(collection, documents)
        with self._holding() as folders:
            file = self._working_file(collection.name, *folders)
            kept: list[Document] = []
            if file.exists():
                with file.open("rb") as stream:
                    kept = list(self._documents(stream, file))
            count = self._add(kept, map(parsed, documents), intake)
            staged = file.with_name(".staged")
            staged.unlink(missing_ok=True)
            staged.write_bytes("".join(f"{json_text(each)}\n" for each in kept).encode())
            staged.replace(file)
        if count < len(documents):
            key = intake.key(parsed(documents[count]))
            raise PartlyWritten(f"{self.label}: the key {key} is there already.", range(count))
        return sum(len(each.encode()) for each in documents)

    def _add(self, kept: list[Document], documents: Iterable[Document], intake: Intake) -> int:
        """How many were taken. An insert stops at a key that is there."""
        places = {intake.key(each): place for place, each in enumerate(kept)}
        count = 0
        for document in documents:
            key = intake.key(document)
            if key is None or key not in places:
                places[key] = len(kept)
                kept.append(document)
            elif intake.mode == "insert":
                break
            elif intake.mode == "merge":
                kept[places[key]] = self._imitation.merged(kept[places[key]], document)
            else:
                kept[places[key]] = document
            count += 1
        return count

    def _documents(self, stream: BinaryIO, file: Path) -> Iterator[Document]:
        label = f"{self.label}, {self.stand_in}/{file.name}"
        return JsonReader(stream, Encoding(), label, self.context.warn, exact=True).objects()

    @contextmanager
    def _holding(self) -> Iterator[tuple[Path, Path]]:
        """The folder of its fixtures, and its working folder."""
        local = self._local
        self.context.cancel.check()
        with workspace.reporting(f"use the stand-in {self.stand_in}"):
            workspace.prepare(local)
            with locks.locked(local, locks.STORAGE, self.context.cancel):
                fixtures = workspace.find_fixture(local, "records", self._name)
                work = workspace.working_folder(local, "records", self._name)
                work.mkdir(parents=True, exist_ok=True)
                yield fixtures or local.fixtures / "records" / escape(self._name), work

    def _working_file(self, name: str, fixtures: Path, work: Path) -> Path:
        """A new or changed fixture replaces it first."""
        spelling = escape(file_name(name))
        for folder in (fixtures, work):
            there = [each.name for each in folder.glob("*") if fold(each.name) == fold(spelling)]
            if there and spelling not in there:
                if not self._imitation.ignores_case:
                    raise self.failure(
                        f"its stand-in has {there[0]}, and '{name}' differs from that only in "
                        f"letter case, which counts in {self.family}.",
                        workspace.FAULT,
                    )
                spelling = there[0]
        fixture, file, note = fixtures / spelling, work / spelling, work / f".{spelling}.from"
        workspace.refuse_links(fixture, self._local.fixtures)
        for each in (file, note):
            workspace.refuse_links(each, self._local.work)
        if fixture.is_file():
            stamp = f"{fixture.stat().st_size} {fixture.stat().st_mtime_ns}"
            if not (file.exists() and note.exists() and note.read_text() == stamp):
                shutil.copyfile(fixture, file)
                note.write_text(stamp)
        return file
