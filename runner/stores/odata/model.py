"""A service's types, from its `$metadata`. JSON gives many of them as text."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from lxml import etree

from runner.formats.json_values import (
    Binary,
    Clock,
    Day,
    Guid,
    Int32,
    Moment,
    Number,
    OffsetMoment,
)
from runner.stores.documents.values import is_text, moment_at

_OLDER_DATE = re.compile(r"/Date\((-?\d+)(?:([-+])(\d{4}))?\)/")
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("Edm.Byte", "Edm.SByte", "Edm.Int16", "Edm.Int32"), Int32),
    **dict.fromkeys(("Edm.Double", "Edm.Single"), float),
    "Edm.Int64": int,
    "Edm.Decimal": lambda value: Number(value) if _NUMBER.fullmatch(str(value)) else value,
    "Edm.Guid": Guid,
    "Edm.Date": Day,
    "Edm.TimeOfDay": Clock,
    "Edm.DateTime": Moment,
    "Edm.DateTimeOffset": OffsetMoment,
    # Version 4 uses the alphabet for URLs, and may leave out the padding.
    "Edm.Binary": lambda v: Binary(v.replace("-", "+").replace("_", "/") + "=" * (-len(v) % 4)),
}


class Model:
    """Types go by their bare names, which spares resolving aliases."""

    def __init__(self, metadata: bytes = b"<none/>") -> None:
        """Raises XMLSyntaxError."""
        root = etree.fromstring(metadata, etree.XMLParser(resolve_entities=False, huge_tree=True))
        self.sets = {e.get("Name"): e.get("EntityType", "") for e in root.iter("{*}EntitySet")}
        self._types: dict[str, tuple[str, dict[str | None, str]]] = {}
        for each in root.iter("{*}EntityType", "{*}ComplexType"):
            members = each.iter("{*}Property", "{*}NavigationProperty")
            own = (each.get("BaseType", ""), {m.get("Name"): m.get("Type", "") for m in members})
            # Two schemas that differ on one name leave it untyped.
            if self._types.setdefault(each.get("Name", ""), own) != own:
                self._types[each.get("Name", "")] = ("", {})

    def at(self, path: str) -> str:
        """The type of what a resource's path leads to, or nothing if that is not known."""
        first, *rest = re.sub(r"\(.*?\)", "", path).strip("/").split("/")
        kind = self.sets.get(first, "")
        for step in rest:
            kind = self.member(kind, step)
        return kind

    def member(self, kind: str, name: str) -> str:
        for _ in self._types:
            kind, members = self._types.get(kind.rpartition(".")[2], ("", {}))
            if name in members or not kind:
                return members.get(name, "").removeprefix("Collection(").removesuffix(")")
        return ""


def typed(value: Any, kind: str) -> Any:
    """Raises ValueError or OverflowError."""
    if is_text(value) and kind != "Edm.String" and (older := _OLDER_DATE.fullmatch(value)):
        clock = moment_at(int(older[1])).removesuffix("Z")
        if not older[2]:
            return Moment(clock)
        # Version 2 gives the local time, and then its offset in minutes.
        hours, rest = divmod(timedelta(minutes=int(older[3])), timedelta(hours=1))
        return OffsetMoment(f"{clock}{older[2]}{hours:02}:{rest.seconds // 60:02}")
    return _READERS[kind](value) if value is not None and kind in _READERS else value
