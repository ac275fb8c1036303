"""The stand-in for web servers: each request is answered by a file under `local/http/<host>`."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from factories.definitions.connection_strings import MASK
from runner.errors import Failure
from runner.outbound.messages import Reply, Request
from runner.outbound.retries import BadStatus
from runner.outbound.urls import Url, is_secret_pair
from runner.stores.base import FileAccess, LocalFolders, StoreContext
from runner.stores.files import FileStore
from runner.stores.filesystem.store import FolderStore
from runner.stores.local import locks, workspace
from runner.stores.local.spelling import escape
from runner.stores.web.site import Site

_LONGEST_QUERY = 120


class LocalSite(Site):
    def __init__(self, url: str, context: StoreContext, local: LocalFolders) -> None:
        try:
            host = Url.parse(url).host
        except ValueError:
            # The URL is in a vault, or is a template's placeholder.
            host = "".join(c for c in context.name.lower() if c.isascii() and c.isalnum()) or "site"
            url = f"https://{host}"
        super().__init__(url.strip(), context)
        self._local = local
        host = local.name_of("http", host)
        self._folder = local.fixtures / "http" / escape(host)
        self._answered: dict[Path, str] = {}
        self.stand_in = f"http/{escape(host)}"

    def test(self) -> None:
        workspace.refuse_links(self._folder, self._local.fixtures)

    def fixtures(self) -> FileStore:
        self.test()
        access = FileAccess((self._folder,))
        return FolderStore(
            self._folder, StoreContext(self.context.name, self.context.cancel, access)
        )

    def open(
        self, request: Request, paging_headers: Mapping[str, str] | None = None
    ) -> tuple[Reply, BinaryIO]:
        self.context.cancel.check()
        self.context.secrets.update(request.secrets())
        exact, plain = self._places(request.url, paging_headers or {})
        # One file may answer any query, but it cannot be two pages of one read.
        is_free = (
            paging_headers is None or self._answered.setdefault(plain, exact.name) == exact.name
        )
        for place in (exact, plain) if is_free else (exact,):
            for file in (place, place.with_name(f"{place.name}.json")):
                with workspace.reporting(f"read {file}"):
                    workspace.refuse_links(file, self._local.fixtures)
                    if file.is_file():
                        return self._reply(request.url, file), file.open("rb")
        advice = f"Local mode calls no server. To supply the reply, add the fixture {exact}"
        raise BadStatus(Reply(request.url, 404, "in its stand-in", {}, advice.encode()))

    def deliver(self, request: Request, documents: Sequence[str]) -> None:
        from runner.stores.local.records import file_name

        local, cancel = self._local, self.context.cancel
        own = local.name_of("records", self.context.name)
        with workspace.reporting(f"keep what was sent to linked service '{self.context.name}'"):
            workspace.prepare(local)
            with locks.locked(local, locks.STORAGE, cancel):
                folder = workspace.working_folder(local, "records", own)
                file = folder / escape(file_name(unquote(request.url.path)))
                workspace.refuse_links(file, local.work)
                folder.mkdir(parents=True, exist_ok=True)
                with file.open("ab") as kept:
                    kept.write("".join(f"{each}\n" for each in documents).encode())
        self.stand_in = f"records/{folder.name}"

    def missing(self, code: str, request: Request, name: str) -> Failure:
        fixture = self._places(request.url, {})[0]
        return self.failure(code, f"there is no '{name}'. To supply it, add the fixture {fixture}.")

    def fixture_for(self, url: Url) -> Path:
        """The file that answers whatever the query is."""
        return self._places(url, {})[1]

    def _places(self, url: Url, paging_headers: Mapping[str, str]) -> tuple[Path, Path]:
        """The file for that very query, and the one for any."""
        parts = [escape(unquote(part)) for part in url.path.split("/") if part] or ["index"]
        host = self._local.name_of("http", url.host)
        plain = self._local.fixtures.joinpath("http", escape(host), *parts)
        pairs = [unquote(pair) for pair in url.target.partition("?")[2].split("&") if pair]
        pairs += map("=".join, paging_headers.items())
        query = escape("&".join(sorted(filter(self._is_public, pairs))))
        if len(query.encode()) > _LONGEST_QUERY:
            query = hashlib.sha256(query.encode()).hexdigest()[:16]
        return plain.with_name(f"{plain.name}@{query}") if query else plain, plain

    def _is_public(self, pair: str) -> bool:
        value = pair.partition("=")[2]
        return not (is_secret_pair(pair) or value == MASK or value in self.context.secrets)

    def _reply(self, url: Url, file: Path) -> Reply:
        headers = {"Content-Length": str(file.stat().st_size)}
        beside = file.with_name(f"{file.name}.headers")
        if os.path.lexists(beside):
            workspace.refuse_links(beside, self._local.fixtures)
            lines = beside.read_text("utf-8-sig", "replace").splitlines()
            pairs = (line.partition(":") for line in lines if ":" in line)
            headers |= {name.strip(): value.strip() for name, _, value in pairs}
        return Reply(url, 200, "OK", headers, b"")
