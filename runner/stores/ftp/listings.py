"""What FTP servers say of their files."""

import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from runner.stores.files import Entry

_UNIX = re.compile(
    r"(?P<kind>[-a-z])[-a-zA-Z]{9}\S? .*? (?P<size>\d+) "
    r"(?:[^\s\d]+ +\d{1,2} +(?:\d{4}|\d{1,2}:\d\d)|\d{4}-\d\d-\d\d \d\d:\d\d) (?P<name>.+)"
)
_WINDOWS = re.compile(
    r"\d\d-\d\d-\d{2,4} +\d\d:\d\d(?:[AP]M)? +"
    r"(?:<(?:DIR|JUNCTION)> {1,10}|(?P<size>\d+) )(?P<name>.+)"
)

Kind = Literal["file", "folder", "link", "other"]
_UNIX_KINDS: dict[str, Kind] = {"-": "file", "d": "folder", "l": "link"}
_FACT_KINDS: dict[str, Kind] = {"file": "file", "dir": "folder"}


class Listed(NamedTuple):
    name: str
    kind: Kind
    size: int | None = None
    time: str = ""


def from_facts(line: str) -> Listed:
    """A line of MLSD."""
    written, _, name = line.partition(" ")
    facts = dict(fact.partition("=")[::2] for fact in written.lower().split(";"))
    if "type" not in facts:
        raise _unreadable(line)
    kind = "link" if "link" in facts["type"] else _FACT_KINDS.get(facts["type"], "other")
    size = int(facts["size"]) if facts.get("size", "").isdecimal() else None
    return Listed(name, kind, size, facts.get("modify", ""))


def from_text(line: str) -> Listed:
    """A line of LIST, which is meant for people. Its time has no zone, so it is left out."""
    if match := _UNIX.fullmatch(line):
        kind = _UNIX_KINDS.get(match["kind"], "other")
        name = match["name"].partition(" -> ")[0] if kind == "link" else match["name"]
        return Listed(name, kind, int(match["size"]))
    if match := _WINDOWS.fullmatch(line):
        return Listed(match["name"], "file" if match["size"] else "folder", int(match["size"] or 0))
    if re.fullmatch(r"total \d+", line):
        return Listed("", "other")
    raise _unreadable(line)


def file_entry(name: str, size: int, time: str) -> Entry:
    # MLSD may give a fraction of a second where MDTM gives none.
    stamp = time.strip()[:14]
    try:
        modified = datetime.strptime(stamp, "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        modified = None
    return Entry(name, False, size, modified, version=f"{stamp}/{size}")


def _unreadable(line: str) -> OSError:
    return OSError(f"its listing has a line in a form that is not known: {line[:200]!r}")
