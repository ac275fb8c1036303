"""Parsing a file's next rows on a second thread, while the last ones are converted and written."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from runner.formats.base import Chunk

# A file this short is not worth a thread.
_CHUNKS_IN_TURN = 2
AHEAD_BYTES = 2 << 20


def read_ahead(chunks: Iterator[Chunk], size: int = AHEAD_BYTES) -> Generator[Chunk, None, None]:
    """The same chunks, and then the same fault. Once it is closed, nothing reads `chunks`."""
    stop = Event()

    def fill(ready: list[Chunk]) -> bool:
        """Whether there may be more."""
        room = size
        for chunk in chunks:
            ready.append(chunk)
            room -= chunk.batch.get_total_buffer_size()
            if room <= 0 or stop.is_set():
                return True
        return False

    for _ in range(_CHUNKS_IN_TURN):
        if (first := next(chunks, None)) is None:
            return
        yield first
    with ThreadPoolExecutor(1, "read-ahead") as reader:
        try:
            coming: list[Chunk] = []
            filling = reader.submit(fill, coming)
            while not filling.exception() and filling.result():
                ready, coming = coming, []
                filling = reader.submit(fill, coming)
                yield from ready
            yield from coming
            filling.result()
        finally:
            stop.set()
