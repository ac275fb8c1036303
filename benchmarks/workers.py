"""What more workers gain, on copies that wait for a slow source."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks import factory
from benchmarks.race import Verdict
from benchmarks.serving import serving, started, variables_for
from tests.support.servers.launch import HOST, running_postgres, running_redis

WORKERS, LEAST_GAIN = 4, 3.5
COPIES, SECONDS_OF_WAITING = 192, 3

_FACTORY = "factories/workers"
_BODY = b"id,name\n" + b"1,a\n" * 100


class _SlowSource(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(SECONDS_OF_WAITING)
        self.send_response(200)
        self.send_header("Content-Length", str(len(_BODY)))
        self.end_headers()
        self.wfile.write(_BODY)

    def log_message(self, *arguments: object) -> None:
        """It would print a line for each request."""


class _Listener(ThreadingHTTPServer):
    request_queue_size = COPIES


@contextmanager
def _slow_source() -> Iterator[str]:
    with _Listener((HOST, 0), _SlowSource) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.shutdown()


def run(scratch: Path) -> list[Verdict]:
    home, data = scratch / "home", scratch / "data"
    data.mkdir(parents=True)
    with ExitStack() as stack:
        _write_factory(scratch / "factory", stack.enter_context(_slow_source()), data)
        state = stack.enter_context(running_postgres(durable=True)).new_database()
        settings = {
            "HEADRACE_DATABASE_URL": state.url,
            "HEADRACE_BROKER_URL": stack.enter_context(running_redis()),
            "HEADRACE_FILE_ROOTS": str(data),
        }
        server = stack.enter_context(serving(home, **settings))
        server.put_folder(_FACTORY, scratch / "factory")

        def seconds_with_more(workers: int) -> float:
            for _ in range(workers):
                stack.enter_context(started(variables_for(home, **settings), ["worker"], "Worker"))
            # A worker's first copy loads Arrow.
            server.seconds_to_run(_FACTORY, "WarmUp")
            before = len(list(data.iterdir()))
            seconds = server.seconds_to_run(_FACTORY, "Copies")
            if (written := len(list(data.iterdir())) - before) != COPIES:
                raise SystemExit(f"The workers wrote {written} files, not {COPIES}.")
            return seconds

        one, several = seconds_with_more(1), seconds_with_more(WORKERS - 1)
    print(f"\n{COPIES} copies that wait {SECONDS_OF_WAITING} s", end=" ")
    print(f"(load average {os.getloadavg()[0]:.1f})")
    print(f"  One worker: {one:.1f} s; {WORKERS} workers: {several:.1f} s")
    label = f"{WORKERS} workers: times the work of one"
    return [Verdict(label, one / several, LEAST_GAIN, is_floor=True)]


def _write_factory(folder: Path, address: str, data: Path) -> None:
    web = {
        "type": "HttpServer",
        "typeProperties": {"url": address, "authenticationType": "Anonymous"},
    }
    settings = {"location": {"type": "HttpServerLocation"}, "firstRowAsHeader": True}
    source = factory.Side(web, "DelimitedText", settings)
    sink = factory.on_disk("DelimitedText", data, "@{guid()}.csv")
    copy = {"name": "Copy", **factory.copy_activity(folder, source, sink)}
    for name, count in (("WarmUp", 32), ("Copies", COPIES)):
        loop = {"items": f"@range(0, {count})", "batchCount": 50, "activities": [copy]}
        each = {"name": "Each", "type": "ForEach", "typeProperties": loop}
        factory.write_resource(folder, "pipeline", name, {"activities": [each]})
