"""The SQL scripts that build a stand-in database."""

import functools
import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from runner.errors import Failure
from runner.stores.base import LocalFolders
from runner.stores.local import workspace


@dataclass(frozen=True)
class Scripts:
    name: str
    """The database's name, as its fixture spells it."""
    paths: tuple[Path, ...]

    @classmethod
    def find(cls, local: LocalFolders, name: str) -> "Scripts":
        fixture = workspace.find_fixture(local, "sql", name, f"{name}.sql")
        if fixture is None:
            return cls(name, ())
        if fixture.is_file():
            return cls(fixture.stem, (fixture,))
        paths = []
        for path in fixture.rglob("*"):
            workspace.refuse_links(path, fixture)
            if path.suffix.lower() in (".sql", ".sqlproj") and path.is_file():
                paths.append(path)
        return cls(fixture.name, tuple(sorted(paths, key=_natural_order)))

    def fingerprint(self) -> str:
        """It follows the text, so a checkout that only touches a file is no change."""
        digests = (_digest(p, p.stat().st_size, p.stat().st_mtime_ns) for p in self.paths)
        return hashlib.sha256("".join(digests).encode()).hexdigest()


def read(path: Path) -> str:
    data = path.read_bytes()
    try:
        # SSMS saves UTF-16 or UTF-8 with a byte order mark, which json knows how to tell.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Failure(
            workspace.FAULT,
            f"{path}, line {line}: the text is not valid {error.encoding}. Save it as UTF-8.",
        ) from None


@functools.lru_cache(maxsize=4096)
def _digest(path: Path, size: int, changed: int) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _natural_order(path: Path) -> list[tuple[str, str]]:
    """`2_rows.sql` comes before `10_more.sql`, on every system."""
    return [
        (re.sub(r"\d+", lambda n: n[0].zfill(20), part.casefold()), part) for part in path.parts
    ]
