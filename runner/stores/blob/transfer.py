"""Reading and writing one blob, a piece at a time."""

import secrets
from contextlib import suppress

from azure.core import MatchConditions
from azure.core.exceptions import ResourceExistsError, ResourceNotFoundError
from azure.storage.blob import BlobBlock, ContentSettings

from runner.stores.blob.client import BlobClient
from runner.stores.remote.pieces import PIECE_BYTES, RangeReader, StagedInPieces


def read_blob(client: BlobClient, path: str, size: int, etag: str) -> RangeReader:
    """Every piece comes from the version that was opened, or the read fails."""
    blob = client.service.get_blob_client(*path.split("/", 1))

    def fetch(offset: int, length: int) -> bytes:
        return blob.download_blob(
            offset,
            length,
            etag=etag,
            match_condition=MatchConditions.IfNotModified,
            # The bytes as they are stored, whatever Content-Encoding says.
            decompress=False,
            # The SDK's own ids cost a call to the system's UUID service each.
            client_request_id=secrets.token_hex(16),
        ).readall()

    return client.ranges(path, size, fetch)


class StagedBlob(StagedInPieces):
    """Uncommitted blocks, which no reader sees and which Azure drops after a week."""

    def __init__(self, client: BlobClient, path: str) -> None:
        super().__init__(client.context.cancel, PIECE_BYTES)
        self._client = client
        self._doing = f"write '{path}'"
        self._container, name = path.split("/", 1)
        self._blob = client.service.get_blob_client(self._container, name)
        # Two writers of one blob must not share ids, or a commit could mix their blocks.
        self._writer = secrets.token_hex(13)
        self._blocks: list[BlobBlock] = []

    def commit(self) -> None:
        self.finish()
        content = ContentSettings(**self.attributes.content)  # type: ignore[arg-type]
        with self._client.reporting(self._doing):
            try:
                self._blob.commit_block_list(self._blocks, content, self.attributes.metadata)
            except ResourceNotFoundError:
                self._create_container()
                self._blob.commit_block_list(self._blocks, content, self.attributes.metadata)

    def discard(self) -> None:
        # Blocks can be removed only by writing the blob, which must stay as it is.
        self._pending = bytearray()

    def _send(self, piece: bytes) -> None:
        block = BlobBlock(f"{self._writer}{len(self._blocks):06}")

        def stage() -> None:
            try:
                self._blob.stage_block(block.id, piece)
            except ResourceNotFoundError:
                self._create_container()
                self._blob.stage_block(block.id, piece)

        self._client.call(self._doing, stage)
        self._blocks.append(block)

    def _create_container(self) -> None:
        with suppress(ResourceExistsError):
            self._client.service.create_container(self._container)
