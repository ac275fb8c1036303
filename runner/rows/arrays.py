"""What Arrow's kernels lack for whole arrays."""

from collections.abc import Callable
from struct import unpack_from

import pyarrow as pa
import pyarrow.compute as pc


def concat(*parts: pa.Array | str) -> pa.Array:
    """Join text row by row. A null part makes the row null."""
    return pc.binary_join_element_wise(*parts, "")


def padded(numbers: pa.Array, width: int) -> pa.Array:
    return pc.ascii_lpad(numbers.cast(pa.string()), width, "0")


def divide(numbers: pa.Array, divisor: int) -> tuple[pa.Array, pa.Array]:
    """The quotient and remainder of whole numbers that are not negative."""
    quotient = pc.divide(numbers, divisor)
    return quotient, pc.subtract(numbers, pc.multiply(quotient, divisor))


def whole_numbers(digits: pa.Array) -> pa.Array:
    """Read the digits that a regular expression found. A group that took no part counts as 0."""
    return pc.ascii_lpad(digits, 1, "0").cast(pa.int64())


def groups(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """The pattern's named groups. Raises ValueError unless it matches the whole of each text."""
    found = pc.extract_regex(texts, f"^(?:{pattern})$")
    if found.null_count != texts.null_count:
        raise ValueError("it is not in the expected form")
    return dict(zip(found.type.names, found.flatten(), strict=True))


def anywhere(mask: pa.Array) -> bool:
    return bool(pc.any(mask).as_py())


def _offsets(values: pa.Array) -> pa.Array:
    buffers = [None, values.buffers()[1]]
    return pa.Array.from_buffers(pa.int32(), len(values) + 1, buffers, offset=values.offset)


def joined_bytes(values: pa.Array) -> bytes:
    """The bytes of a string or binary array, end to end, for one quick scan of them all."""
    data = values.buffers()[2]
    if not len(values) or data is None:
        return b""
    offsets = values.buffers()[1]
    [start], [end] = (unpack_from("i", offsets, 4 * (values.offset + n)) for n in (0, len(values)))
    return bytes(memoryview(data)[start:end])


def check_utf8(data: bytes | bytearray) -> None:
    """Raises ValueError. Unlike `decode`, it makes no copy and lets other threads run."""
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(
        full=True
    )


def to_hex(values: pa.Array) -> pa.Array:
    offsets = _offsets(values)
    doubled = pc.multiply_checked(pc.subtract(offsets, offsets[0]), pa.scalar(2, pa.int32()))
    return _rebuilt(values, pa.string(), doubled, joined_bytes(values).hex().encode())


def from_hex(texts: pa.Array) -> pa.Array:
    if anywhere(pc.invert(pc.match_substring_regex(texts, "^(?:[0-9A-Fa-f]{2})*$"))):
        raise ValueError("it is not pairs of hexadecimal digits")
    filled = texts.fill_null("")
    offsets = _offsets(filled)
    halved = pc.divide(pc.subtract(offsets, offsets[0]), pa.scalar(2, pa.int32()))
    return _rebuilt(texts, pa.binary(), halved, bytes.fromhex(joined_bytes(filled).decode()))


def _rebuilt(like: pa.Array, kind: pa.DataType, offsets: pa.Array, data: bytes) -> pa.Array:
    buffers = [like.is_valid().buffers()[1], offsets.buffers()[1], pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(like), buffers)


def first_refused(work: Callable[[pa.Array], object], values: pa.Array) -> tuple[int, ValueError]:
    """Find the value for which `work` raised ValueError, and why, by halving.

    So kernels need only say that a batch is bad, and good data pays nothing for good messages.
    """
    start, end = 0, len(values)
    while end - start > 1:
        middle = (start + end) // 2
        try:
            work(values[start:middle])
            start = middle
        except ValueError:
            end = middle
    try:
        work(values[start:end])
    except ValueError as error:
        return start, error
    raise AssertionError("The batch was refused, but none of its values is.")


def each_where(texts: pa.Array, mask: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Change the rare values that no kernel handles, one by one."""
    if not anywhere(mask):
        return texts
    mask = mask.fill_null(False)
    changed = [change(text) for text in texts.filter(mask).to_pylist()]
    return pc.replace_with_mask(texts, mask, pa.array(changed, pa.string()))


def longest(values: pa.Array) -> int:
    """In bytes."""
    return int(pc.max(pc.binary_length(values)).as_py() or 0)
