"""WebHDFS's steps: as Hadoop has them, and with Data Lake Gen1's additions."""

import errno
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote, urlencode

from runner.cancel import CancelToken
from runner.outbound.client import HttpClient
from runner.outbound.messages import Reply, Request
from runner.outbound.retries import BadStatus, with_retries
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.files import Entry
from runner.stores.remote.server import Reading, Server, Writing

_PATIENCE = timedelta(minutes=5)
# Hadoop before 2.8 lists a whole folder in one reply.
_MOST_BYTES = 2**29


class RemoteException(OSError):
    def __init__(self, name: str, message: str) -> None:
        super().__init__(
            errno.EACCES if name == "AccessControlException" else errno.EIO, f"{name}: {message}"
        )
        self.name = name


class WebHdfs(Server):
    is_read_only = True

    def __init__(self, root: Url, context: StoreContext, **always: str) -> None:
        self.address = root.origin
        self._root, self._always = root, always
        # The store decides which steps a cancel leaves behind, so only `close` ends them.
        self._closing = CancelToken()
        self.http = HttpClient(self._closing, context.permissions, False, context.secrets)
        self._has_batches = True

    def stat(self, path: str) -> Entry | None:
        try:
            return _entry(self._json("GET", path, "GETFILESTATUS", "FileStatus"))
        except FileNotFoundError:
            return None
        except RemoteException as error:
            if error.name == "ParentNotDirectoryException" or "is not a directory" in str(error):
                return None
            raise

    def children(self, folder: str) -> Iterator[Entry]:
        return map(_entry, self._statuses(folder))

    def read(self, path: str) -> Reading:
        # The data nodes of Hadoop 2.7 decode a path twice, and would give that file's bytes.
        twin = unquote(path)
        if twin != path and not self.name_fault(twin) and self.stat(twin):
            raise OSError(f"some versions of Hadoop would give '{twin}' in its place. Rename one")

        def fetch(offset: int, length: int) -> bytes:
            return self._ask("GET", path, "OPEN", offset=offset, length=length).body

        return Reading(fetch)

    def remove(self, path: str) -> None:
        if not self._json("DELETE", path, "DELETE", "boolean", recursive="false") and self.stat(
            path
        ):
            raise OSError("the server did not remove it")

    def remove_folder(self, path: str) -> None:
        self.remove(path)

    def name_fault(self, name: str) -> str:
        return "A name cannot hold a colon." if ":" in name else ""

    def close(self) -> None:
        self._closing.cancel()

    def _statuses(self, folder: str) -> Iterator[Any]:
        onward: dict[str, Any] = {}
        while self._has_batches:
            try:
                batch = self._json("GET", folder, "LISTSTATUS_BATCH", "DirectoryListing", **onward)
            except RemoteException as error:
                if onward or "LISTSTATUS_BATCH" not in str(error):
                    raise
                self._has_batches = False
                break
            yield from (page := batch["partialListing"]["FileStatuses"]["FileStatus"])
            if not batch["remainingEntries"]:
                return
            onward = {"startAfter": page[-1]["pathSuffix"]}
        yield from self._json("GET", folder, "LISTSTATUS", "FileStatuses")["FileStatus"]

    def _headers(self) -> dict[str, str]:
        return {}

    def _json(self, method: str, path: str, op: str, key: str, **query: Any) -> Any:
        reply = self._ask(method, path, op, **query)
        try:
            return json.loads(reply.body)[key]
        except (ValueError, LookupError, TypeError):
            raise OSError("its answer is not WebHDFS's. Check the URL and its port") from None

    def _ask(
        self, method: str, path: str, op: str, body: bytes | None = None, **query: Any
    ) -> Reply:
        """A GET follows the name node's redirect, and the data node passes the guard too."""
        pairs = urlencode({"op": op, **query, **self._always}, quote_via=quote)
        url = Url.parse(f"{self._root.whole}/{quote(path)}?{pairs}")

        def attempt() -> Reply:
            headers = {"Accept-Encoding": "identity", **self._headers()}
            if body is not None:
                headers["Content-Type"] = "application/octet-stream"
            reply = self.http.send(Request(method, url, headers, body, _PATIENCE, _MOST_BYTES))
            if reply.status >= 300:
                raise _fault(reply)
            return reply

        # An append names its offset, so a second one cannot add its bytes twice.
        return with_retries(attempt, self._closing, is_harmless=op != "RENAME")


class DataLakeGen1(WebHdfs):
    """The flags `read`, `write` and `append` spare it the redirect."""

    is_read_only = False

    def __init__(self, root: Url, context: StoreContext, token: Callable[[], str]) -> None:
        super().__init__(root, context, **{"api-version": "2018-09-01"})
        self._token = token

    def read(self, path: str) -> Reading:
        def fetch(offset: int, length: int) -> bytes:
            piece = bytearray()
            # It may give less than was asked for.
            while len(piece) < length:
                wanted: dict[str, Any] = {
                    "offset": offset + len(piece),
                    "length": length - len(piece),
                }
                if not (more := self._ask("GET", path, "OPEN", read="true", **wanted).body):
                    break
                piece += more
            return bytes(piece)

        return Reading(fetch)

    def write(self, path: str) -> Writing:
        self._ask("PUT", path, "CREATE", b"", overwrite="true", write="true", syncFlag="CLOSE")

        def append(offset: int, data: bytes) -> None:
            try:
                self._ask(
                    "POST", path, "APPEND", data, append="true", offset=offset, syncFlag="CLOSE"
                )
            except RemoteException as error:
                # The first try arrived, and only its answer was lost.
                kept = self.stat(path) if error.name == "BadOffsetException" else None
                if not kept or kept.size != offset + len(data):
                    raise

        return Writing(append)

    def replace(self, staged: str, path: str) -> None:
        below = self._root.path.partition("/webhdfs/v1")[2]
        to = {"destination": f"{unquote(below)}/{path}", "renameoptions": "overwrite"}
        if not self._json("PUT", staged, "RENAME", "boolean", **to):
            raise OSError("the server did not rename the finished file")

    def make_folder(self, path: str) -> None:
        if not self._json("PUT", path, "MKDIRS", "boolean"):
            raise OSError("the server did not make the folder")

    def _statuses(self, folder: str) -> Iterator[Any]:
        onward: dict[str, Any] = {"listSize": 4000}
        while True:
            page = self._json("GET", folder, "LISTSTATUS", "FileStatuses", **onward)
            yield from page["FileStatus"]
            if not page.get("continuationToken"):
                return
            onward["listAfter"] = page["continuationToken"]

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token()}"}


def _fault(reply: Reply) -> Exception:
    if reply.status < 500 and reply.status not in (408, 429):
        with suppress(ValueError, LookupError, TypeError):
            said = json.loads(reply.body)["RemoteException"]
            message = str(said["message"]).partition("\n")[0]
            if said["exception"] == "FileNotFoundException":
                return FileNotFoundError(errno.ENOENT, message)
            return RemoteException(said["exception"], message)
    if (reply.header("WWW-Authenticate") or "").startswith("Negotiate"):
        return OSError("it asks for Kerberos, which Headrace does not have")
    return BadStatus(replace(reply, body=reply.body[:300]))


def _entry(status: Any) -> Entry:
    name, stamp = status["pathSuffix"], status["modificationTime"]
    modified = datetime.fromtimestamp(stamp / 1000, UTC)
    if status["type"] == "DIRECTORY":
        return Entry(name, is_folder=True, modified=modified)
    if status["type"] != "FILE":
        raise OSError(f"'{name}' is a link, which WebHDFS does not follow")
    version = f"{status.get('fileId', '')}/{stamp}/{status['length']}"
    return Entry(name, False, status["length"], modified, version=version)
