"""WebHDFS on loopback: Hadoop's, from its REST reference, and Gen1's, from its SDKs' requests."""

import socket
from itertools import count
from urllib.parse import parse_qsl, unquote

from tests.support.web import reply

_PAGE = 2
_GEN1_MOST_BYTES = 4 * 2**20


def _refusal(status, name, message=""):
    return reply(status, {"RemoteException": {"exception": name, "message": message or name}})


class MockHdfs:
    """`nodes` has each path's bytes, or None for a folder."""

    def __init__(self, web, *, tls=False):
        self.server, self.data_node = web.serve(tls=tls), web.serve()
        # Or each of the many short requests would wait for a delayed acknowledgement.
        self.server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server.otherwise = self.data_node.otherwise = self._answer
        self.url = f"{self.server.url}/webhdfs/v1"
        self.nodes, self._times, self._clock = {"": None}, {}, count(1_700_000_000_000)

    def put(self, path, data):
        parts = path.split("/")
        self.nodes |= dict.fromkeys("/".join(parts[:depth]) for depth in range(len(parts)))
        self.nodes[path], self._times[path] = data, next(self._clock)

    def _answer(self, handler):
        target, _, query = handler.path.partition("?")
        path, asked = unquote(target).removeprefix("/webhdfs/v1").strip("/"), dict(parse_qsl(query))
        self._reply(handler, path, asked)(handler)

    def _reply(self, handler, path, asked):
        step = getattr(self, f"_{handler.command}_{asked['op']}".lower(), None)
        if not step:
            return _refusal(400, "IllegalArgumentException", f"No enum constant {asked['op']}")
        if path not in self.nodes and asked["op"] not in ("CREATE", "MKDIRS", "DELETE"):
            return _refusal(404, "FileNotFoundException")
        return step(handler, path, asked)

    def _status(self, path, name=""):
        data = self.nodes[path]
        return {
            "pathSuffix": name,
            "type": "DIRECTORY" if data is None else "FILE",
            "length": len(data or b""),
            "modificationTime": self._times.get(path, 0),
        }

    def _after(self, folder, last):
        pairs = [(each, *each.rpartition("/")[::2]) for each in sorted(self.nodes) if each]
        return [
            self._status(p, name) for p, above, name in pairs if above == folder and name > last
        ]

    def _range(self, path, asked):
        return self.nodes[path][int(asked["offset"]) :][: int(asked["length"])]

    def _get_getfilestatus(self, handler, path, asked):
        return reply(200, {"FileStatus": self._status(path)})

    def _get_liststatus_batch(self, handler, path, asked):
        left = self._after(path, asked.get("startAfter", ""))
        page = {"FileStatuses": {"FileStatus": left[:_PAGE]}}
        listing = {"partialListing": page, "remainingEntries": len(left[_PAGE:])}
        return reply(200, {"DirectoryListing": listing})

    def _get_open(self, handler, path, asked):
        if handler.server is self.server:
            return reply(307, Location=self.data_node.url + handler.path)
        return reply(200, self._range(path, asked))

    def _delete_delete(self, handler, path, asked):
        if self._after(path, ""):
            return _refusal(403, "PathIsNotEmptyDirectoryException")
        return reply(200, {"boolean": self.nodes.pop(path, False) is not False})


class MockGen1(MockHdfs):
    """It takes the tokens of `tests.support.web.Azure`."""

    _get_liststatus_batch = None

    def __init__(self, web):
        super().__init__(web, tls=True)

    def _reply(self, handler, path, asked):
        if not handler.headers.get("Authorization", "").endswith(
            "@https://datalake.azure.net//.default"
        ):
            return reply(401, {"error": {"code": "AuthenticationFailed"}})
        flag = {"OPEN": "read", "CREATE": "write", "APPEND": "append"}.get(asked["op"])
        if flag and asked.get(flag) != "true":
            return reply(307, Location=f"{self.server.url}{handler.path}&{flag}=true")
        return super()._reply(handler, path, asked)

    def _get_liststatus(self, handler, path, asked):
        left = self._after(path, asked.get("listAfter", ""))
        token = left[_PAGE - 1]["pathSuffix"] if left[_PAGE:] else ""
        return reply(
            200, {"FileStatuses": {"FileStatus": left[:_PAGE], "continuationToken": token}}
        )

    def _get_open(self, handler, path, asked):
        return reply(200, self._range(path, asked)[:_GEN1_MOST_BYTES])

    def _put_create(self, handler, path, asked):
        self.put(path, handler.received.body)
        return reply(201)

    def _post_append(self, handler, path, asked):
        if int(asked["offset"]) != len(self.nodes[path]):
            return _refusal(400, "BadOffsetException")
        if len(handler.received.body) > _GEN1_MOST_BYTES:
            return reply(413)
        self.put(path, self.nodes[path] + handler.received.body)
        return reply(200)

    def _put_mkdirs(self, handler, path, asked):
        self.put(path, None)
        return reply(200, {"boolean": True})

    def _put_rename(self, handler, path, asked):
        to = asked["destination"].strip("/")
        is_free = to not in self.nodes or asked.get("renameoptions") == "overwrite"
        if is_done := is_free and to.rpartition("/")[0] in self.nodes:
            self.put(to, self.nodes.pop(path))
        return reply(200, {"boolean": is_done})
