"""Azure Files on loopback, written from its REST reference, since Azure has no emulator for it.

It checks each request's Shared Key signature, ignores letter case, and lists two entries a page.
"""

import base64
import hmac
import itertools
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import pytest

from tests.support.web import reply

KEY = base64.b64encode(b"the key of the share").decode()
SIGNATURE = "sv=2025-01-05&sig=c2lnbmVk"
_WHEN = "Tue, 05 Mar 2024 14:00:00 GMT"
_MADE = "2024-03-01T09:00:00.1234567Z"
_SIGNED = (
    "Content-Encoding Content-Language Content-Length Content-MD5 Content-Type Date "
    "If-Modified-Since If-Match If-None-Match If-Unmodified-Since Range"
)
_versions = itertools.count(1)


@dataclass
class _Item:
    path: str
    data: bytearray | None = None
    """None for a folder."""
    version: int = field(default_factory=lambda: next(_versions))


class _RefusalError(Exception):
    pass


class FileShare:
    def __init__(self, web):
        self.items = {"": _Item("")}
        self.server = web.serve()
        self.server.otherwise = self._answer
        self.endpoint = f"{self.server.url}/account"

    def settings(self, key=KEY, share="share"):
        text = f"AccountName=account;AccountKey={key};FileEndpoint={self.endpoint}"
        return {"connectionString": text, "fileShare": share}

    def _answer(self, handler):
        try:
            self._serve(handler.received)(handler)
        except _RefusalError as refusal:
            status, code = refusal.args
            body = (
                ""
                if handler.command == "HEAD"
                else f"<Error><Code>{code}</Code><Message>No.</Message></Error>"
            )
            reply(status, body, x_ms_error_code=code, Content_Type="application/xml")(handler)

    def _serve(self, request):
        url = urlsplit(request.target)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        if query.get("sig") != "c2lnbmVk":
            _require(
                request.headers["Authorization"] == _signed(request), 403, "AuthenticationFailed"
            )
        path = self._path(url.path)
        if query.get("restype") == "directory":
            return self._on_folder(request, path, query)
        return self._on_file(request, path, query.get("comp"))

    def _path(self, url_path):
        share, _, path = unquote(url_path).removeprefix("/account/").partition("/")
        _require(share == "share", 404, "ShareNotFound")
        parent = self.items.get(path.rpartition("/")[0].lower())
        _require(parent and parent.data is None, 404, "ParentNotFound")
        return path

    def _find(self, path, *, is_folder):
        item = self.items.get(path.lower())
        _require(item and (item.data is None) == is_folder, 404, "ResourceNotFound")
        return item

    def _on_folder(self, request, path, query):
        if request.method == "PUT":
            _require(path.lower() not in self.items, 409, "ResourceAlreadyExists")
            self.items[path.lower()] = _Item(path)
            return reply(201)
        folder = self._find(path, is_folder=True)
        children = [
            item
            for key, item in sorted(self.items.items())
            if key and key.rpartition("/")[0] == path.lower()
        ]
        if request.method == "DELETE":
            _require(not children, 409, "DirectoryNotEmpty")
            del self.items[path.lower()]
            return reply(202)
        if query.get("comp") == "list":
            return _listing(children, int(query.get("marker") or 0))
        return reply(200, **_described(folder))

    def _on_file(self, request, path, operation):
        headers = request.headers
        if request.method == "PUT" and operation in (None, "rename"):
            old = self.items.get(path.lower())
            _require(not old or old.data is not None, 409, "ResourceTypeMismatch")
            if operation is None:
                self.items[path.lower()] = _Item(
                    path, bytearray(int(headers["x-ms-content-length"]))
                )
                return reply(201)
            replaces = headers["x-ms-file-rename-replace-if-exists"] == "true"
            _require(replaces or not old, 409, "ResourceAlreadyExists")
            source = self._path(urlsplit(headers["x-ms-file-rename-source"]).path)
            self.items[path.lower()] = _Item(path, self._find(source, is_folder=False).data)
            del self.items[source.lower()]
            return reply(200)
        file = self._find(path, is_folder=False)
        size = len(file.data)
        if request.method == "HEAD":
            return reply(200, Content_Length=size, **_described(file))
        if request.method == "DELETE":
            del self.items[path.lower()]
            return reply(202)
        if operation == "properties":
            wanted = int(headers["x-ms-content-length"])
            self.items[path.lower()] = _Item(path, file.data[:wanted].ljust(wanted, b"\0"))
            return reply(200)
        first, last = map(int, re.findall(r"\d+", headers["x-ms-range"]))
        if operation == "range":
            _require(len(request.body) <= 4 * 2**20, 413, "RequestBodyTooLarge")
            _require(last < size and last - first + 1 == len(request.body), 416, "InvalidRange")
            file.data[first : last + 1] = request.body
            file.version = next(_versions)
            return reply(201)
        _require(first < size, 416, "InvalidRange")
        span = f"bytes {first}-{min(last, size - 1)}/{size}"
        return reply(
            206, bytes(file.data[first : last + 1]), Content_Range=span, **_described(file)
        )


def _require(holds, status, code):
    if not holds:
        raise _RefusalError(status, code)


def _signed(request):
    url, headers = urlsplit(request.target), request.headers
    lines = [request.method, *(headers.get(name, "") for name in _SIGNED.split())]
    lines[3] = "" if lines[3] == "0" else lines[3]
    own = sorted((name.lower(), value) for name, value in headers.items())
    lines += [f"{name}:{value}" for name, value in own if name.startswith("x-ms-")]
    lines += [f"/account{url.path}", *map(":".join, sorted(parse_qsl(url.query)))]
    digest = hmac.digest(base64.b64decode(KEY), "\n".join(lines).encode(), "sha256")
    return f"SharedKey account:{base64.b64encode(digest).decode()}"


def _described(item):
    return {"ETag": f'"0x{item.version}"', "Last_Modified": _WHEN, "x_ms_file_creation_time": _MADE}


def _listing(children, start):
    entries = ""
    for item in children[start : start + 2]:
        kind = "Directory" if item.data is None else "File"
        entries += (
            f"<{kind}><Name>{escape(item.path.rpartition('/')[2])}</Name><Properties>"
            f"<Content-Length>{len(item.data or b'')}</Content-Length>"
            f"<CreationTime>{_MADE}</CreationTime><Last-Modified>{_WHEN}</Last-Modified>"
            f"</Properties></{kind}>"
        )
    marker = start + 2 if start + 2 < len(children) else ""
    body = (
        '<?xml version="1.0" encoding="utf-8"?><EnumerationResults ShareName="share">'
        f"<Entries>{entries}</Entries><NextMarker>{marker}</NextMarker></EnumerationResults>"
    )
    return reply(200, body, Content_Type="application/xml")


@pytest.fixture
def file_share(web):
    return FileShare(web)
