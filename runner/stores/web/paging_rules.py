"""Reading `paginationRules`."""

import re
from dataclasses import dataclass, field
from typing import Any

from factories.definitions.errors import Unsupported
from factories.definitions.node import Node
from runner.formats.json_paths import MISSING, JsonPath
from runner.outbound.messages import Reply

_NAMED = r"""(?:\.(?P<bare>.+)|\[\s*['"](?P<quoted>.+)['"]\s*\])"""
_TARGET = re.compile(rf"(?P<kind>AbsoluteUrl|QueryParameters|Headers){_NAMED}?", re.IGNORECASE)
_HEADER = re.compile(rf"Headers{_NAMED}", re.IGNORECASE)
_RANGE = re.compile(r"RANGE:\s*(-?\d{1,18})\s*:\s*(-?\d{1,18})?\s*:\s*(\d{1,18})", re.IGNORECASE)
_KEYS = "AbsoluteUrl, QueryParameters, Headers, EndCondition, MaxRequestNumber and supportRFC5988"


@dataclass(frozen=True)
class Place:
    """Somewhere in a reply: a path into its body, or else a header."""

    written: str
    path: JsonPath | None = None
    header: str = ""

    def find(self, reply: Reply, body: Any) -> Any:
        if self.path:
            return self.path.find(body)
        value = reply.header(self.header)
        return MISSING if value is None else value


@dataclass(frozen=True)
class Target:
    kind: str
    """absoluteurl, queryparameters or headers."""
    name: str

    @property
    def is_placeholder(self) -> bool:
        return self.name.startswith("{") and self.name.endswith("}")


@dataclass(frozen=True)
class Range:
    target: Target
    start: int
    end: int | None
    step: int


@dataclass(frozen=True)
class End:
    place: Place
    test: str
    """empty, nonexist, exist or const."""
    constant: str = ""


@dataclass
class Rules:
    carried: list[tuple[Target, Place]] = field(default_factory=list)
    """What each reply gives to the next request."""
    range: Range | None = None
    ends: list[End] = field(default_factory=list)
    most_requests: int | None = None
    follows_links: bool = True
    """If no other rule leads on."""

    @property
    def need_body(self) -> bool:
        places = [place for _, place in self.carried] + [end.place for end in self.ends]
        return any(place.path for place in places)


def read_rules(*layers: Node) -> Rules:
    """A later layer's rule replaces an earlier one of the same key."""
    rules = Rules()
    written = {key: value for layer in layers for key, value in layer.members().items()}
    for key, value in written.items():
        key = key.strip()
        if key.lower() == "supportrfc5988":
            rules.follows_links = value.flag()
        elif key.lower() == "maxrequestnumber":
            if value.present and value.text().strip():
                rules.most_requests = value.integer()
                if value.integer() < 1:
                    raise value.error("'MaxRequestNumber' must be at least 1, or empty.")
        elif key.lower().startswith("endcondition:"):
            rules.ends.append(_end(key.partition(":")[2].strip(), value))
        elif found := _TARGET.fullmatch(key):
            _add_step(rules, Target(found["kind"].lower(), _name(found)), value)
        else:
            raise Unsupported(value.place, f"the pagination rule '{key}'", f"There are {_KEYS}.")
    return rules


def _name(found: re.Match[str]) -> str:
    return found["bare"] or found["quoted"] or ""


def _add_step(rules: Rules, target: Target, value: Node) -> None:
    written = value.text().strip()
    is_range = written.upper().startswith("RANGE")
    if rules.range or (is_range and rules.carried):
        raise Unsupported(value.place, "a RANGE beside another rule that leads to the next page")
    if not is_range:
        if target.is_placeholder or (target.kind == "absoluteurl") == bool(target.name):
            raise value.error(
                "This rule must be AbsoluteUrl, QueryParameters.NAME or Headers.NAME, since its "
                "value is not a RANGE."
            )
        rules.carried.append((target, _place(written, value)))
        return
    found = _RANGE.fullmatch(written)
    if not found or not int(found[3]):
        raise value.error(f"'{written}' must be like RANGE:0:1000:100, or RANGE:0::100.")
    if not target.name or (target.kind == "absoluteurl" and not target.is_placeholder):
        raise value.error("A RANGE needs a name to fill in, as in AbsoluteUrl.{offset}.")
    rules.range = Range(target, int(found[1]), int(found[2]) if found[2] else None, int(found[3]))


def _end(where: str, value: Node) -> End:
    test, colon, constant = value.text().strip().partition(":")
    if test.lower() + colon not in ("empty", "nonexist", "exist", "const:"):
        raise value.error("An EndCondition must be Empty, NonExist, Exist or Const:TEXT.")
    return End(_place(where, value), test.lower(), constant.strip())


def _place(written: str, node: Node) -> Place:
    if found := _HEADER.fullmatch(written):
        return Place(written, header=_name(found))
    try:
        if written.startswith("$"):
            return Place(written, JsonPath.parse(written))
    except ValueError:
        pass
    raise node.error(
        f"'{written}' must be a path to one value, such as $.next or $['@odata.nextLink'], or a "
        "header, such as Headers.X-Next."
    )
