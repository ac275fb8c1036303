"""What is in a dataset's files, once its compression is undone."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import IO, BinaryIO

from runner.cancel import CancelToken
from runner.copy.datasets.base import Files, join_path
from runner.copy.selection import Packed, SourceFile
from runner.errors import no_room
from runner.formats.compression.archive_reading import Member, members
from runner.formats.compression.kinds import bad_archive
from runner.formats.compression.streams import blocks_of, decompressed, stream_of
from runner.stores.files import FileStore


class Unpacker:
    """Archives are for one thread, and are quickest when their files are opened in order."""

    def __init__(self, files: Files, store: FileStore, cancel: CancelToken | None = None) -> None:
        self._files, self._store, self._cancel = files, store, cancel or CancelToken()
        self._archive = ExitStack()
        self._members: Iterator[tuple[int, Member]] = iter(())
        self._at: tuple[str, int] | None = None
        self.count: Callable[[int], None] = lambda size: None
        """Is told the stored size of each compressed file, when that is first read."""
        self._counted: set[str] = set()

    def close(self) -> None:
        self._archive.close()
        self._at = None

    def unpacked(
        self, chosen: Sequence[SourceFile], *, in_folder: bool = True, for_rows: bool = True
    ) -> list[SourceFile]:
        """Each archive gives way to its files. A bad entry is found before any file is read."""
        compression = self._files.compression
        if compression is None:
            return list(chosen)
        if not compression.is_archive:
            return [
                replace(each, relative_path=compression.without_extension(each.relative_path))
                for each in chosen
            ]
        return [inner for each in chosen for inner in self._inside(each, in_folder, for_rows)]

    @contextmanager
    def open(self, file: SourceFile) -> Iterator[BinaryIO]:
        """The stream of a compressed file cannot seek."""
        compression, path = self._files.compression, file.entry.path
        if compression and path not in self._counted:
            self._counted.add(path)
            self.count(file.entry.size)
        if file.packed:
            yield stream_of(self._checked(self._find(file, file.packed).blocks))
            return
        with self._store.open_listed(file.entry) as stream:
            if compression:
                # A web server's file has no size until it has been read.
                packed = blocks_of(stream) if file.entry.size else self._tallied(blocks_of(stream))
                blocks = decompressed(packed, compression.kind, file.label(self._files))
                yield stream_of(self._checked(blocks))
            else:
                yield stream

    def _inside(self, archive: SourceFile, in_folder: bool, for_rows: bool) -> Iterator[SourceFile]:
        path, seen = archive.relative_path, set()
        folder = path if in_folder else path.rpartition("/")[0]
        with closing(self._read(archive)) as found:
            for index, member in enumerate(found):
                self._cancel.check()
                if member.name in seen:
                    raise bad_archive(
                        archive.label(self._files), f"it has two entries named '{member.name}'."
                    )
                seen.add(member.name)
                # macOS adds a file of attributes for each file that it packs.
                if not (for_rows and member.name.rpartition("/")[2].startswith("._")):
                    packed = Packed(index, member.name, member.size)
                    yield replace(
                        archive, relative_path=join_path(folder, member.name), packed=packed
                    )

    def _find(self, file: SourceFile, packed: Packed) -> Member:
        if not self._at or self._at[0] != file.entry.path or self._at[1] >= packed.index:
            self.close()
            self._members = enumerate(self._archive.enter_context(closing(self._read(file))))
        self._at = (file.entry.path, packed.index)
        found = next((member for index, member in self._members if index == packed.index), None)
        if not found or (found.name, found.size) != (packed.name, packed.size):
            raise bad_archive(file.label(self._files), "the archive changed while it was read.")
        return found

    def _read(self, file: SourceFile) -> Generator[Member, None, None]:
        kind = self._files.compression.kind if self._files.compression else ""
        label = replace(file, packed=None).label(self._files)
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self._store.open(file.entry.path))
            if kind == "ZipDeflate" and not stream.seekable():
                aside = stack.enter_context(tempfile.TemporaryFile(prefix="headrace-"))
                try:
                    aside.writelines(blocks_of(stream))
                except OSError as error:
                    raise no_room(label, error) from None
                stream = aside
            yield from members(stream, kind, label)

    def _tallied(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.count(len(block))
            yield block

    def _checked(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self._cancel.check()
            yield block


def opened_in_turn(
    files: Files, store: FileStore, chosen: Sequence[SourceFile], cancel: CancelToken | None = None
) -> Generator[tuple[SourceFile, BinaryIO], None, None]:
    """For work that reads rows outside a copy. Each stream is closed when the next is asked for."""
    with closing(Unpacker(files, store, cancel)) as unpacker:
        for outer in chosen:
            for each in unpacker.unpacked([outer]):
                with unpacker.open(each) as stream:
                    yield each, stream
