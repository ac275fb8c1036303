"""One Cassandra node, from version 4 of the native protocol's specification."""

import re
import socket
import struct
from socketserver import StreamRequestHandler, ThreadingTCPServer

ERROR, STARTUP, READY, AUTHENTICATE, OPTIONS, SUPPORTED, QUERY, RESULT = 0, 1, 2, 3, 5, 6, 7, 8
AUTH_RESPONSE, AUTH_SUCCESS = 0x0F, 0x10
_CODES = {
    "bigint": 2,
    "blob": 3,
    "boolean": 4,
    "decimal": 6,
    "double": 7,
    "float": 8,
    "int": 9,
    "timestamp": 11,
    "uuid": 12,
    "text": 13,
    "varint": 14,
    "inet": 16,
    "date": 17,
    "time": 18,
    "list": 0x20,
    "map": 0x21,
}


def short(number):
    return struct.pack(">H", number)


def integer(number):
    return struct.pack(">i", number)


def string(text):
    return short(len(text.encode())) + text.encode()


def cell(data):
    return integer(-1) if data is None else integer(len(data)) + data


def varint(number):
    return number.to_bytes(number.bit_length() // 8 + 1, signed=True)


def _rows(columns, rows, onward=None):
    """A type is names, such as `map text int`. A row's cells are bytes."""
    head = integer(2) + integer(3 if onward else 1) + integer(len(columns))
    head += (cell(onward) if onward else b"") + string("k") + string("t")
    for name, kind in columns.items():
        head += string(name) + b"".join(short(_CODES[each]) for each in kind.split())
    return RESULT, head + integer(len(rows)) + b"".join(cell(c) for row in rows for c in row)


class _Handler(StreamRequestHandler):
    keyspace = ""

    def handle(self):
        while len(head := self.rfile.read(9)) == 9:
            _, _, stream, opcode, length = struct.unpack(">BBhBi", head)
            opcode, body = self.answer(opcode, self.rfile.read(length))
            self.wfile.write(struct.pack(">BBhBi", 0x84, 0, stream, opcode, len(body)) + body)

    def answer(self, opcode, body):
        if opcode == OPTIONS:
            versions = string("CQL_VERSION") + short(1) + string("3.4.5")
            return SUPPORTED, short(2) + versions + string("COMPRESSION") + short(0)
        if opcode == STARTUP:
            return AUTHENTICATE, string("org.apache.cassandra.auth.PasswordAuthenticator")
        if opcode == AUTH_RESPONSE:
            if body[4:] == b"\0me\0the-password":
                return AUTH_SUCCESS, cell(None)
            return ERROR, integer(0x100) + string("Provided username and/or password are incorrect")
        return self.query(body) if opcode == QUERY else (READY, b"")

    def query(self, body):
        at = 4 + int.from_bytes(body[:4])
        text, (consistency, flags) = body[4:at].decode(), struct.unpack_from(">HB", body, at)
        size = int.from_bytes(body[at + 3 : at + 7]) if flags & 4 else 10**6
        start = int.from_bytes(body[at + 11 : at + 15]) if flags & 8 else 0
        if used := re.fullmatch(r'USE "(.*)"', text):
            self.keyspace = used[1]
            return RESULT, integer(3) + string(used[1])
        name = re.search(r"(?i)FROM (\S+)", text)[1].replace('"', "")
        if name.startswith("system"):
            return _rows(*self.system(name))
        name = name if "." in name else f"{self.keyspace}.{name}"
        if name not in self.server.tables:
            return ERROR, integer(0x2200) + string(f"unconfigured table {name}")
        self.server.asked.append((text, consistency))
        columns, rows = self.server.tables[name]
        if least := re.search(r"WHERE n >= (\d+)", text):
            rows = [row for row in rows if int.from_bytes(row[0]) >= int(least[1])]
        end = start + size
        return _rows(columns, rows[start:end], integer(end) if end < len(rows) else None)

    def system(self, name):
        if name == "system_schema.tables":
            names = [each.encode().split(b".") for each in (*self.server.tables, "system.local")]
            return {"keyspace_name": "text", "table_name": "text"}, names
        texts = ("cluster_name", "data_center", "rack", "partitioner", "release_version")
        columns = dict.fromkeys(texts, "text")
        columns |= {"host_id": "uuid", "schema_version": "uuid", "rpc_address": "inet"}
        row = [b"test", b"dc", b"rack", b"Murmur3Partitioner", b"4.1.0", bytes(16), bytes(16)]
        return columns, [[*row, socket.inet_aton("127.0.0.1")]] if name == "system.local" else []


class CassandraNode(ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.tables, self.asked, self.tls = {}, [], tls

    def get_request(self):
        line, address = super().get_request()
        return self.tls.wrap_socket(line, server_side=True) if self.tls else line, address
