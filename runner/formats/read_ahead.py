"""Getting a file's next bytes or rows on another thread, while the last ones are worked on."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Chunk = TypeVar("_Chunk")

# A file this short is not worth a thread.
_CHUNKS_IN_TURN = 2
CHUNKS_AHEAD = 2


def read_ahead(chunks: Iterator[_Chunk]) -> Generator[_Chunk, None, None]:
    """The same chunks, and then the same fault. Once it is closed, nothing reads `chunks`."""
    for _ in range(_CHUNKS_IN_TURN):
        if (first := next(chunks, None)) is None:
            return
        yield first
    reader = ThreadPoolExecutor(1, "read-ahead")
    try:
        coming = deque(reader.submit(next, chunks, None) for _ in range(CHUNKS_AHEAD))
        while (chunk := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, chunks, None))
            yield chunk
    finally:
        reader.shutdown(cancel_futures=True)
