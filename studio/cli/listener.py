"""A loopback address on which `headrace run` takes WebHook callbacks, having no server."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from django.db import connection

from factories.definitions.json_text import decode, parse_document
from runner.engine import callbacks


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_POST(self) -> None:
        try:
            length = int(self.headers.get("Content-Length", "0"))
            if "Transfer-Encoding" in self.headers or not 0 <= length <= callbacks.LARGEST_BODY:
                raise ValueError("The body needs a Content-Length, of at most 4 MB.")
            body = parse_document(decode(self.rfile.read(length)).strip() or "{}")
        except ValueError as error:
            self.send_error(400, explain=str(error))
            return
        is_known = callbacks.receive(self.path.removeprefix(callbacks.PATH).partition("?")[0], body)
        connection.close()
        self.send_response(200 if is_known else 404)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        """The path is a secret."""


@contextmanager
def listening() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
