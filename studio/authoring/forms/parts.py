"""What a form is made of. Each part names its template, under `authoring/forms/`."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from factories.definitions.errors import JsonPath
from factories.definitions.node import Json
from factories.validation.findings import Finding


def op(name: str, path: JsonPath = (), /, **arguments: Json) -> str:
    """For a `data-op` attribute. A control adds its `value` when it sends this."""
    return json.dumps(
        {"op": name, "path": path, **{k.rstrip("_"): v for k, v in arguments.items()}}
    )


@dataclass
class Part:
    template: str
    path: JsonPath = ()
    label: str = ""
    help: str = ""
    parts: "list[Part]" = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)
    """What else its template needs."""
    findings: list[Finding] = field(default_factory=list)
    takes_findings: bool = True
    position: JsonPath = ()
    """If set, its id comes from this. A control keeps the focus only while it keeps its id."""

    @property
    def template_name(self) -> str:
        return f"authoring/forms/{self.template}.html"

    @property
    def id(self) -> str:
        identity = (self.template, self.position or (self.path, self.label))
        return "f" + hashlib.sha256(repr(identity).encode()).hexdigest()[:10]

    @property
    def path_json(self) -> str:
        return json.dumps(self.path)

    @property
    def has_error(self) -> bool:
        return any(each.severity == "error" for each in self.findings)

    def walk(self) -> "Iterator[Part]":
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass
class Tab:
    name: str
    parts: list[Part]

    def walk(self) -> Iterator[Part]:
        return (each for part in self.parts for each in part.walk())

    @property
    def errors(self) -> int:
        return sum(f.severity == "error" for part in self.walk() for f in part.findings)

    @property
    def op(self) -> str:
        return op("tab", name=self.name)


def group(label: str, parts: list[Part], path: JsonPath = (), help: str = "") -> Part:
    return Part("group", path, label, help, parts)


def more(label: str, parts: list[Part], path: JsonPath, *, is_open: bool) -> list[Part]:
    """Folded away, unless one of them is set."""
    folded = Part("more", path, label, parts=parts, data={"is_open": is_open}, takes_findings=False)
    return [folded] if parts else []
