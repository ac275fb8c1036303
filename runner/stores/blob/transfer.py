"""Reading and writing one blob, a piece at a time."""

import io
import secrets
from contextlib import suppress
from typing import Any

from azure.core import MatchConditions
from azure.core.exceptions import ResourceExistsError, ResourceNotFoundError
from azure.storage.blob import BlobBlock, BlobProperties

from runner.stores.blob.client import BlobClient
from runner.stores.files import StagedFile

PIECE_BYTES = 8 * 2**20
# So that a preview or a header does not fetch a whole piece.
_FIRST_PIECE_BYTES = 2**20


class BlobReader(io.RawIOBase):
    """Every piece comes from the version that was opened, or the read fails."""

    def __init__(self, client: BlobClient, path: str, properties: BlobProperties) -> None:
        self._client = client
        self._path = path
        self._blob = client.service.get_blob_client(*path.split("/", 1))
        self._etag = properties.etag
        self._size: int = properties.size
        self._position = 0
        self._piece = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position != self._position:
            self._position, self._piece = position, memoryview(b"")
        return position

    def readinto(self, buffer: Any) -> int:
        self._client.context.cancel.check()
        if not self._piece and self._position < self._size:
            self._piece = memoryview(self._client.call(f"read '{self._path}'", self._fetch))
        count = min(len(buffer), len(self._piece))
        buffer[:count] = self._piece[:count]
        self._piece = self._piece[count:]
        self._position += count
        return count

    def _fetch(self) -> bytes:
        wanted = PIECE_BYTES if self._position else _FIRST_PIECE_BYTES
        return self._blob.download_blob(
            self._position,
            min(wanted, self._size - self._position),
            etag=self._etag,
            match_condition=MatchConditions.IfNotModified,
            # The bytes as they are stored, whatever Content-Encoding says.
            decompress=False,
        ).readall()


class StagedBlob(StagedFile):
    """Uncommitted blocks, which no reader sees and which Azure drops after a week."""

    def __init__(self, client: BlobClient, path: str) -> None:
        self._client = client
        self._doing = f"write '{path}'"
        self._container, name = path.split("/", 1)
        self._blob = client.service.get_blob_client(self._container, name)
        # Two writers of one blob must not share ids, or a commit could mix their blocks.
        self._writer = secrets.token_hex(13)
        self._blocks: list[BlobBlock] = []
        self._pending = bytearray()

    def write(self, data: bytes | memoryview) -> None:
        self._client.context.cancel.check()
        self._pending += data
        while len(self._pending) >= PIECE_BYTES:
            self._send()

    def finish(self) -> None:
        self._client.context.cancel.check()
        if self._pending:
            self._send()

    def commit(self) -> None:
        self.finish()
        with self._client.reporting(self._doing):
            try:
                self._blob.commit_block_list(self._blocks)
            except ResourceNotFoundError:
                self._create_container()
                self._blob.commit_block_list(self._blocks)

    def discard(self) -> None:
        # Blocks can be removed only by writing the blob, which must stay as it is.
        self._pending = bytearray()

    def _send(self) -> None:
        piece = bytes(self._pending[:PIECE_BYTES])
        block = BlobBlock(f"{self._writer}{len(self._blocks):06}")

        def stage() -> None:
            try:
                self._blob.stage_block(block.id, piece)
            except ResourceNotFoundError:
                self._create_container()
                self._blob.stage_block(block.id, piece)

        self._client.call(self._doing, stage)
        self._blocks.append(block)
        del self._pending[:PIECE_BYTES]

    def _create_container(self) -> None:
        with suppress(ResourceExistsError):
            self._client.service.create_container(self._container)
