"""HASHBYTES, by which loads tell whether a row has changed."""

from collections.abc import Callable

from runner.tsql.collation import WINDOWS_CHARACTERS
from runner.tsql.errors import Refused, SqlError
from runner.tsql.types import Family, SqlType, Value

_ALGORITHMS = {"MD5": "md5", "SHA": "sha1", "SHA1": "sha1", "SHA2_256": "sha256"}


def hashbytes(algorithm: Value, value: Value) -> Value:
    function = _ALGORITHMS.get(str(algorithm.constant).upper())
    if function is None:
        raise Refused("HASHBYTES, except with 'MD5', 'SHA1' or 'SHA2_256'")
    if value.family not in (Family.TEXT, Family.BINARY):
        raise SqlError(
            f"Argument data type {value.type.name} is invalid for argument 2 of hashbytes function."
        )
    data = value.sql if value.family is Family.BINARY else _stored_bytes(value)
    return Value(f"unhex({function}({data}))", SqlType("varbinary", 8000))


def _stored_bytes(value: Value) -> str:
    """UTF-16 for an nvarchar and Windows-1252 for a varchar, so the two hash differently."""
    code = "unicode(glyph)"
    if value.type.is_unicode:
        high, low = f"(55232 + {code} // 1024)", f"(56320 + {code} % 1024)"
        digits = f"WHEN {code} < 65536 THEN {_unit(code)} ELSE {_unit(high)} || {_unit(low)}"
    else:
        digits = (
            f"WHEN {code} < 256 THEN printf('%02x', {code}) "
            f"ELSE printf('%02x', 127 + instr('{WINDOWS_CHARACTERS}', glyph))"
        )
    each = f"lambda glyph: CASE {digits} END"
    pieces = f"list_transform(string_split({value.sql}, ''), {each})"
    return f"unhex(array_to_string({pieces}, ''))"


def _unit(code: str) -> str:
    return f"printf('%02x%02x', {code} % 256, {code} // 256)"


FUNCTIONS: dict[str, Callable[..., Value]] = {"HASHBYTES": hashbytes}
