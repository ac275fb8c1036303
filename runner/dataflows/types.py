"""The types of the data flow language, and Spark's rules for mixing them."""

from dataclasses import dataclass

MOST_DIGITS = 38
WHOLE_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
_WHOLE_DIGITS = {"byte": 3, "short": 5, "integer": 10, "long": 20}
_WIDTHS = (*WHOLE_BITS, "decimal", "float", "double")
_LEAST_SCALE = 6


@dataclass(frozen=True)
class Type:
    kind: str
    precision: int = 0
    scale: int = 0
    parts: tuple["Type", ...] = ()
    """An array's item, a map's key and value, or a structure's members."""
    names: tuple[str, ...] = ()
    format: str = ""
    """How a source spells it as text."""

    @property
    def is_whole(self) -> bool:
        return self.kind in WHOLE_BITS

    @property
    def is_floating(self) -> bool:
        return self.kind in ("float", "double")

    @property
    def is_number(self) -> bool:
        return self.kind in _WIDTHS

    @property
    def is_time(self) -> bool:
        return self.kind in ("date", "timestamp")

    @property
    def item(self) -> "Type":
        return self.parts[-1] if self.parts else ANY

    @property
    def members(self) -> dict[str, "Type"]:
        return dict(zip(self.names, self.parts, strict=False))

    def plain(self) -> "Type":
        """Without formats, so that equal types compare equal."""
        parts = tuple(part.plain() for part in self.parts)
        return Type(self.kind, self.precision, self.scale, parts, self.names)

    def __str__(self) -> str:
        match self.kind:
            case "decimal":
                return f"decimal({self.precision},{self.scale})"
            case "array":
                return f"{self.item}[]"
            case "map":
                return f"[{self.parts[0]},{self.item}]"
            case "structure":
                return "(" + ", ".join(f"{n} as {t}" for n, t in self.members.items()) + ")"
        return self.kind


ANY = Type("any")
"""Of null, and of a column that only the data can tell about. It converts to every type."""
STRING, BOOLEAN, BINARY = Type("string"), Type("boolean"), Type("binary")
BYTE, SHORT, INTEGER, LONG = map(Type, WHOLE_BITS)
FLOAT, DOUBLE = Type("float"), Type("double")
DATE, TIMESTAMP = Type("date"), Type("timestamp")
SIMPLE = {
    each.kind: each
    for each in (ANY, STRING, BOOLEAN, BINARY, BYTE, SHORT, INTEGER, LONG, FLOAT, DOUBLE)
} | {"date": DATE, "timestamp": TIMESTAMP}


def array(item: Type) -> Type:
    return Type("array", parts=(item,))


def mapping(key: Type, value: Type) -> Type:
    return Type("map", parts=(key, value))


def structure(members: dict[str, Type]) -> Type:
    return Type("structure", parts=tuple(members.values()), names=tuple(members))


def decimal(precision: int, scale: int) -> Type:
    """Past 38 digits, the fraction gives way, but keeps six."""
    if precision > MOST_DIGITS:
        scale = max(MOST_DIGITS - (precision - scale), min(scale, _LEAST_SCALE))
    return Type("decimal", min(precision, MOST_DIGITS), scale)


def as_decimal(kind: Type) -> Type:
    return decimal(_WHOLE_DIGITS[kind.kind], 0) if kind.is_whole else kind


def common(one: Type, other: Type) -> Type | None:
    """The type that holds the values of both, if there is one."""
    if one == other or ANY in (one, other):
        return other if one == ANY else one
    if one.is_number and other.is_number:
        wider = max(one, other, key=lambda each: _WIDTHS.index(each.kind))
        if wider.kind != "decimal":
            return DOUBLE if wider.is_floating else wider
        one, other = as_decimal(one), as_decimal(other)
        scale = max(one.scale, other.scale)
        return decimal(max(each.precision - each.scale for each in (one, other)) + scale, scale)
    if one.is_time and other.is_time:
        return TIMESTAMP
    if one.parts or other.parts:
        if (one.kind, one.names) != (other.kind, other.names):
            return None
        parts = tuple(filter(None, map(common, one.parts, other.parts)))
        fits = len(parts) == len(one.parts)
        return Type(one.kind, parts=parts, names=one.names) if fits else None
    return STRING if STRING in (one, other) else None
