"""A file on its way to a bucket, as a multipart upload, which no reader sees.

An upload cannot be given a name or a tag to find it by. So a second one, which never has parts,
holds its id in its key: `FOLDER/.headrace-staged-…/ID`. A sweep then ends no one else's upload.
"""

import base64
import hashlib
from typing import Any

from runner.errors import Failure
from runner.stores.files import staged_name
from runner.stores.remote.calls import Calls
from runner.stores.remote.pieces import PIECE_BYTES, StagedInPieces
from runner.stores.s3.client import S3Client

# An upload has at most 10,000 parts, so they grow.
_PARTS_OF_ONE_SIZE = 2000


def parameter_name(attribute: str) -> str:
    return attribute.title().replace("_", "")


def sweep(client: S3Client, path: str, staging_id: str) -> None:
    bucket, key = path.split("/", 1)
    prefix = _marker_prefix(path, staging_id)
    found = client.if_there("list_multipart_uploads", Bucket=bucket, Prefix=prefix) or {}
    for marker in found.get("Uploads", ()):
        _abort(client, {"Bucket": bucket, "Key": key, "UploadId": marker["Key"][len(prefix) :]})
        _abort(client, {"Bucket": bucket, "Key": marker["Key"], "UploadId": marker["UploadId"]})


class StagedObject(StagedInPieces):
    def __init__(self, client: S3Client, calls: Calls, path: str, staging_id: str) -> None:
        super().__init__(calls.context.cancel, PIECE_BYTES)
        self._client, self._calls = client, calls
        self._path, self._staging_id = path, staging_id
        self._bucket, self._key = path.split("/", 1)
        self._doing = f"write '{path}'"
        self._upload: dict[str, str] = {}
        self._marker: dict[str, str] = {}
        self._parts: list[dict[str, Any]] = []

    def commit(self) -> None:
        self.finish()
        with self._calls.reporting(self._doing):
            if self._upload:
                parts = {"Parts": self._parts}
                self._client.ask("complete_multipart_upload", MultipartUpload=parts, **self._upload)
            else:
                self._client.ask("put_object", Bucket=self._bucket, Key=self._key, **self._stated)
        self._upload = {}
        try:
            self.discard()
        except Failure as failure:
            self._calls.context.warn(f"An empty upload is left: {failure.message}")

    def discard(self) -> None:
        self._pending = bytearray()
        with self._calls.reporting(f"remove what was staged for '{self._path}'"):
            for each in (self._upload, self._marker):
                if each:
                    _abort(self._client, each)
                    each.clear()

    @property
    def _stated(self) -> dict[str, Any]:
        content = {parameter_name(name): text for name, text in self.attributes.content.items()}
        return {"Metadata": self.attributes.metadata, **content}

    def _begin(self, key: str, **stated: Any) -> dict[str, str]:
        begun = self._client.ask("create_multipart_upload", Bucket=self._bucket, Key=key, **stated)
        return {"Bucket": self._bucket, "Key": key, "UploadId": begun["UploadId"]}

    def _send(self, piece: bytes) -> None:
        if not self._upload:
            # Not left to a thread on a cancel, or they might begin after they were discarded.
            with self._calls.reporting(self._doing):
                self._upload = self._begin(self._key, **self._stated)
                prefix = _marker_prefix(self._path, self._staging_id)
                self._marker = self._begin(prefix + self._upload["UploadId"])
        number = len(self._parts) + 1
        digest = base64.b64encode(hashlib.md5(piece, usedforsecurity=False).digest()).decode()
        part = {"PartNumber": number, "Body": piece, "ContentMD5": digest, **self._upload}
        sent = self._calls.call(self._doing, lambda: self._client.ask("upload_part", **part))
        self._parts.append({"PartNumber": number, "ETag": sent["ETag"]})
        self._piece_bytes = PIECE_BYTES << len(self._parts) // _PARTS_OF_ONE_SIZE


def _marker_prefix(path: str, staging_id: str) -> str:
    """Beside the file, since a policy may allow only that folder."""
    return "/".join([*path.split("/")[1:-1], staged_name(path, staging_id), ""])


def _abort(client: S3Client, upload: dict[str, str]) -> None:
    client.if_there("abort_multipart_upload", **upload)
