"""Times as .NET counts them, in steps of 100 ns, and their parts."""

import pyarrow as pa
import pyarrow.compute as pc

from runner.rows.arrays import anywhere, concat, divide, padded, whole_numbers

PER_MICROSECOND = 10
PER_SECOND = 10_000_000
PER_MINUTE = 60 * PER_SECOND
PER_HOUR = 60 * PER_MINUTE
PER_DAY = 24 * PER_HOUR
EPOCH_DAY = 719_162
"""1970-01-01, from which Arrow counts, in days since 0001-01-01."""
EPOCH = EPOCH_DAY * PER_DAY
END = 3_652_059 * PER_DAY
"""The first tick after the year 9999."""
FRACTION_DIGITS = 7

WITH_OFFSET = pa.struct([("ticks", pa.int64()), ("offset", pa.int16())])


def in_range(ticks: pa.Array) -> pa.Array:
    bounds = pc.min_max(ticks).as_py()
    if bounds["min"] is not None and not (bounds["min"] >= 0 and bounds["max"] < END):
        raise ValueError("it is outside the years 1 to 9999")
    return ticks


def from_dates(dates: pa.Array) -> pa.Array:
    days = pc.add(dates.cast(pa.int32()).cast(pa.int64()), EPOCH_DAY)
    return in_range(pc.multiply_checked(days, PER_DAY))


def dates_in_range(dates: pa.Array) -> pa.Array:
    bounds = pc.min_max(dates.view(pa.int32())).as_py()
    days = range(-EPOCH_DAY, END // PER_DAY - EPOCH_DAY)
    if bounds["min"] is not None and not (bounds["min"] in days and bounds["max"] in days):
        raise ValueError("it is outside the years 1 to 9999")
    return dates


def to_dates(ticks: pa.Array) -> pa.Array:
    return pc.subtract(pc.divide(ticks, PER_DAY), EPOCH_DAY).cast(pa.int32()).cast(pa.date32())


def from_timestamps(timestamps: pa.Array) -> pa.Array:
    """From Arrow's timestamps in microseconds."""
    counted = pc.multiply_checked(timestamps.cast(pa.int64()), PER_MICROSECOND)
    return in_range(pc.add_checked(counted, EPOCH))


def with_offsets(local: pa.Array, minutes: pa.Array) -> pa.Array:
    """DateTimeOffset values, from what the clock showed and how far it was ahead of UTC."""
    utc = in_range(pc.subtract(local, pc.multiply(minutes.cast(pa.int64()), PER_MINUTE)))
    parts = [utc, minutes.cast(pa.int16())]
    return pa.StructArray.from_arrays(parts, fields=list(WITH_OFFSET), mask=utc.is_null())


def local_and_offsets(values: pa.Array) -> tuple[pa.Array, pa.Array]:
    utc, minutes = values.flatten()
    minutes = minutes.cast(pa.int64())
    return pc.add(utc, pc.multiply(minutes, PER_MINUTE)), minutes


def read_fraction(digits: pa.Array) -> pa.Array:
    """The ticks in the digits after a second's point."""
    digits = pc.ascii_rtrim(digits, "0")
    if anywhere(pc.greater(pc.binary_length(digits), FRACTION_DIGITS)):
        raise ValueError("it has more than seven digits after the seconds")
    return pc.ascii_rpad(digits, FRACTION_DIGITS, "0").cast(pa.int64())


def read_clock(hours: pa.Array, minutes: pa.Array, seconds: pa.Array) -> pa.Array:
    """The ticks since midnight, from whole numbers."""
    total = pa.scalar(0)
    for part, limit, size in (
        (hours, 24, PER_HOUR),
        (minutes, 60, PER_MINUTE),
        (seconds, 60, PER_SECOND),
    ):
        if anywhere(pc.greater_equal(part, limit)):
            raise ValueError("there is no such time of day")
        total = pc.add(total, pc.multiply(part, size))
    return total


def read_offset(signs: pa.Array, hours: pa.Array, minutes: pa.Array) -> pa.Array:
    """Minutes ahead of UTC, from text. Empty parts mean UTC."""
    spare = whole_numbers(minutes)
    size = pc.add(pc.multiply(whole_numbers(hours), 60), spare)
    if anywhere(pc.or_(pc.greater(size, 14 * 60), pc.greater(spare, 59))):
        raise ValueError("there is no such offset from UTC")
    return pc.if_else(pc.equal(signs, "-"), pc.negate(size), size)


def seconds_text(ticks: pa.Array) -> pa.Array:
    """`2024-03-05 14:00:00`."""
    seconds = pc.subtract(pc.divide(ticks, PER_SECOND), EPOCH // PER_SECOND)
    return seconds.cast(pa.timestamp("s")).cast(pa.string())


def clock_text(ticks: pa.Array) -> pa.Array:
    """`14:00:00`."""
    seconds = pc.divide(divide(ticks, PER_DAY)[1], PER_SECOND)
    return seconds.cast(pa.int32()).cast(pa.time32("s")).cast(pa.string())


def fraction_text(ticks: pa.Array) -> pa.Array:
    """All seven digits."""
    return padded(divide(ticks, PER_SECOND)[1], FRACTION_DIGITS)


def offset_text(minutes: pa.Array) -> pa.Array:
    """`+01:00`."""
    hours, spare = divide(pc.abs(minutes), 60)
    return concat(
        pc.if_else(pc.less(minutes, 0), "-", "+"), padded(hours, 2), ":", padded(spare, 2)
    )
