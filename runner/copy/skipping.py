"""Finding every row that a conversion refuses, while the rest stay in whole columns."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from runner.cancel import CancelToken

Work = Callable[[pa.Array], object]


def all_refused(work: Work, values: pa.Array, cancel: CancelToken) -> dict[int, ValueError]:
    """By index, why `work` refuses each value that it does."""
    # A column full of one bad value, such as `n/a`, then costs one search.
    with suppress(pa.ArrowNotImplementedError):
        encoded = pc.dictionary_encode(values, null_encoding="encode")
        reasons = dict(_halving(work, encoded.dictionary, 0, cancel))
        wanted = pa.array(reasons, encoded.indices.type)
        places = pc.indices_nonzero(pc.is_in(encoded.indices, wanted))
        codes = encoded.indices.take(places).to_pylist()
        return {at: reasons[code] for at, code in zip(places.to_pylist(), codes, strict=True)}
    return dict(_halving(work, values, 0, cancel))


def _halving(
    work: Work, values: pa.Array, start: int, cancel: CancelToken
) -> Iterator[tuple[int, ValueError]]:
    cancel.check()
    try:
        work(values)
        return
    except ValueError as error:
        refusal = error.with_traceback(None)
    if len(values) == 1:
        yield start, refusal
        return
    middle = len(values) // 2
    yield from _halving(work, values[:middle], start, cancel)
    yield from _halving(work, values[middle:], start + middle, cancel)
