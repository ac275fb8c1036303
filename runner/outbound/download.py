"""A reply's body as a stream. A thread reads a few blocks ahead, and no more."""

import gzip
import io
import math
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO, cast

from urllib3 import BaseHTTPResponse
from urllib3.exceptions import ProtocolError, ReadTimeoutError

from factories.definitions.times import format_timespan
from runner.cancel import CancelToken
from runner.formats.compression.streams import blocks_of, stream_of
from runner.outbound.exchange import Line
from runner.outbound.messages import HttpFailure, Interrupted, Reply, Request, header_of

_BLOCK_BYTES = 256 * 1024
_BLOCKS_AHEAD = 8


class Download(io.RawIOBase):
    """It ends only where the server said that it would. Any other end is an Interrupted."""

    def __init__(self, request: Request, cancel: CancelToken) -> None:
        if header_of(request.headers, "Accept-Encoding") is None:
            request = replace(request, headers={**request.headers, "Accept-Encoding": "gzip"})
        self._request = request
        self._cancel = cancel
        self._line: Line | None = None
        self._arrived: SimpleQueue[Reply | bytes | Exception] = SimpleQueue()
        self._room = threading.Semaphore(_BLOCKS_AHEAD)
        self._block = memoryview(b"")
        self._fault: Exception | None = None
        self._has_ended = False

    def begin(self, deadline: float, ca_file: Path | None) -> Reply:
        """Send the request, and give the reply without its body."""
        self._cancel.check()
        line = self._line = Line(self._request, deadline, ca_file)
        threading.Thread(target=self._run, args=[line], name="http download", daemon=True).start()
        try:
            return cast(Reply, self._next(deadline))
        except Empty:
            raise line.too_slow() from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._cancel.check()
        if not self._block and not self._has_ended:
            self._block = memoryview(cast(bytes, self._next(math.inf)))
            self._has_ended = not self._block
            self._room.release()
        count = min(len(buffer), len(self._block))
        buffer[:count] = self._block[:count]
        self._block = self._block[count:]
        return count

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._room.release()
            if self._line:
                self._line.close()

    def _next(self, deadline: float) -> Reply | bytes:
        if self._fault:
            raise self._fault
        patience = min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX / 2)
        with self._cancel.interrupting(lambda: self._arrived.put(b"")):
            item = self._arrived.get(timeout=patience)
        self._cancel.check()
        if isinstance(item, Exception):
            self._fault = item
            raise item
        return item

    def _run(self, line: Line) -> None:
        def take(response: BaseHTTPResponse) -> None:
            self._arrived.put(line.reply(response))
            for block in self._blocks(response):
                self._room.acquire()
                if self.closed:
                    return
                self._arrived.put(block)
            self._arrived.put(b"")

        try:
            line.talk(take)
        except Exception as error:
            self._arrived.put(error)

    def _blocks(self, response: BaseHTTPResponse) -> Iterator[bytes]:
        origin, body = self._request.url.origin, cast(BinaryIO, response)
        coding = response.headers.get("Content-Encoding", "").strip().lower()
        if coding in ("br", "deflate", "zstd", "compress") or "," in coding:
            raise HttpFailure(f"{origin} encoded its reply as '{coding}', which was not asked for.")
        try:
            blocks = blocks_of(body, _BLOCK_BYTES)
            yield from self._decoded(blocks) if coding in ("gzip", "x-gzip") else blocks
        except (gzip.BadGzipFile, zlib.error):
            raise HttpFailure(f"The reply of {origin} cannot be decompressed.") from None
        except (ProtocolError, EOFError):
            raise Interrupted(f"The reply of {origin} was cut short.") from None
        except ReadTimeoutError:
            limit = format_timespan(self._request.timeout)
            raise Interrupted(f"{origin} fell silent for {limit} in its reply.") from None

    def _decoded(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        first = next(blocks, b"")
        blocks = chain([first] if first else [], blocks)
        if self._request.wants_gzip_file and not _holds_gzip(first):
            return blocks
        # urllib3's own decoder does not mind a stream that stops early.
        return blocks_of(cast(BinaryIO, gzip.GzipFile(fileobj=stream_of(blocks))), _BLOCK_BYTES)


def _holds_gzip(start: bytes) -> bool:
    """Whether gzip data that starts so was compressed twice."""
    return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(start, 2) == b"\x1f\x8b"


def start_of(body: BinaryIO, size: int = 300) -> bytes:
    """For a message about a reply that is a fault already."""
    with suppress(HttpFailure):
        return body.read(size)
    return b""
