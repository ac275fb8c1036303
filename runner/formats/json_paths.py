"""Paths into a document: `$.a.b`, `$['a'][0]`, and `['b']` or `b` from an array's item."""

import re
from dataclasses import dataclass
from typing import Any, Final

MISSING: Final = object()
OWN_TEXT: Final = "_value_"
"""The key of an XML element's text, where it also has attributes or children."""

_STEP = re.compile(
    r"""\.?\[\s*(?:(?P<index>\d+)|'(?P<single>(?:[^'\\]|\\.)*)'|"(?P<double>(?:[^"\\]|\\.)*)")\s*\]"""
    r"|(?:\.|^)(?P<bare>[^.\[\]*]+)"
)


@dataclass(frozen=True)
class JsonPath:
    steps: tuple[str | int, ...] = ()
    from_root: bool = True
    is_name: bool = False
    """Whether it stands for a column's name, which also fits in another letter case."""

    @classmethod
    def parse(cls, text: str) -> "JsonPath":
        """Raises ValueError for a wildcard, a filter or any other path to more than one value."""
        rest = text.strip()
        from_root = rest == "$" or rest.startswith(("$.", "$["))
        rest, at = rest[1:] if from_root else rest, 0
        steps: list[str | int] = []
        while at < len(rest):
            if not (found := _STEP.match(rest, at)):
                raise ValueError(
                    f"'{text}' is not a path to one value, such as $.a.b or $['a'][0]['b']. "
                    "To make a row of each item of an array, set 'collectionReference'."
                )
            if found["index"]:
                steps.append(int(found["index"]))
            else:
                quoted = found["single"] or found["double"] or ""
                steps.append(found["bare"] or re.sub(r"\\(.)", r"\1", quoted))
            at = found.end()
        return cls(tuple(steps), from_root)

    def __str__(self) -> str:
        steps = (f"[{_quoted(step) if isinstance(step, str) else step}]" for step in self.steps)
        return "$" * self.from_root + "".join(steps) or "[]"

    @property
    def column_name(self) -> str:
        """`$['a']` is the column `a`, so that a path also finds a table's column."""
        is_plain = self.from_root and len(self.steps) == 1 and isinstance(self.steps[0], str)
        return str(self.steps[0] if is_plain else self)

    def find(self, value: Any) -> Any:
        """What stands there, or MISSING. As XML needs, a lone value is also a list of one."""
        for step in self.steps:
            if isinstance(step, str):
                if isinstance(value, Repeatable):
                    raise ValueError(
                        f"{self} leads through an element that occurs {len(value)} times. Name it "
                        "in 'collectionReference', or choose one with [0]"
                    )
                if isinstance(value, dict):
                    is_exact = step in value or not self.is_name
                    value = value.get(step, MISSING) if is_exact else _alike(value, step)
                elif step != OWN_TEXT:
                    return MISSING
            elif isinstance(value, list):
                value = value[step] if step < len(value) else MISSING
            elif step:
                return MISSING
        return value


def _quoted(key: str) -> str:
    return "'" + key.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _alike(members: dict[str, Any], name: str) -> Any:
    wanted = name.strip().casefold()
    keys = [key for key in members if key.strip().casefold() == wanted]
    if len(keys) > 1:
        raise ValueError(f"'{name}' fits both '{keys[0]}' and '{keys[1]}'. Map one by its path")
    return members[keys[0]] if keys else MISSING


class Repeatable(list[Any]):
    """XML elements of one name. Another document may have just one, which is then no list."""
