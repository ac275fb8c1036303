"""One thing that a pipeline needs, and what a stretch of activities needs and leaves behind."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from factories.definitions.views import Dataset
from runner.needs.unknowns import GAP
from runner.rows.columns import Column
from runner.stores.tables import TableName

NeedKind = Literal["file", "folder", "table", "procedure", "table type", "secret", "mock"]


@dataclass(frozen=True)
class Need:
    """Its texts may hold gaps."""

    kind: NeedKind
    stand_in: str
    """Such as `sql/hr`. For a secret it is the vault, and for a mock the pipeline."""
    name: str
    """A path in the stand-in, a name in SQL, a secret or an activity."""
    table: TableName | None = field(default=None, compare=False)
    """The name's parts, in SQL."""
    dialect: str = field(default="", compare=False)
    is_pattern: bool = field(default=False, compare=False)
    """Whether `*` and `?` are wildcards."""
    dataset: Dataset | None = field(default=None, compare=False)
    columns: tuple[Column, ...] = field(default=(), compare=False)
    """A procedure's are its parameters."""
    reason: str = field(default="", compare=False)
    used_by: str = field(default="", compare=False)
    """The first activity, as `Pipeline/Activity`."""

    @property
    def is_in_storage(self) -> bool:
        return self.kind in ("file", "folder")

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal for two spellings of one thing."""
        name = self.name if self.is_in_storage else self.name.casefold()
        return self.kind, self.stand_in.casefold(), name

    def is_met_by(self, made: "Need") -> bool:
        if not (self.is_in_storage and made.is_in_storage):
            return self.key == made.key
        if self.stand_in.casefold() != made.stand_in.casefold():
            return False
        if made.kind == "folder" and f"{self.name}/".startswith(f"{made.name}/".lstrip("/")):
            return True
        if self.kind == "folder" and not self.name:
            return True
        wanted, written = self.name.split("/"), made.name.split("/")
        if self.is_pattern and self.kind == "file" and len(written) > len(wanted):
            written = [*written[: len(wanted) - 1], written[-1]]
        return len(written) >= len(wanted) and all(
            part == other or (self.is_pattern and matcher(part, True, False).fullmatch(other))
            for part, other in zip(wanted, written, strict=False)
        )


@lru_cache(maxsize=4096)
def matcher(part: str, has_wildcards: bool, gaps_are_open: bool = True) -> re.Pattern[str]:
    """For one step of a path."""
    pattern = re.escape(part)
    if has_wildcards:
        pattern = pattern.replace(r"\*", "\0").replace(r"\?", ".?")
    if gaps_are_open:
        pattern = GAP.sub("\0", pattern)
    first, *rest = re.split("\0+", pattern)
    # Atomic groups, so that many stars cannot make it backtrack.
    middle = "".join(f"(?>.*?{each})" for each in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL)


@dataclass(frozen=True)
class Credential:
    """One that only Azure can read."""

    linked_service: str
    kind: Literal["encryptedCredential", "Key Vault", "managed identity"]
    advice: str


@dataclass(frozen=True)
class Conversion:
    """Columns that go from text to dates or fractions, with no format or culture."""

    activity: str
    columns: tuple[str, ...]


@dataclass
class Demands:
    needs: dict[tuple[str, str, str], Need] = field(default_factory=dict)
    makes: dict[tuple[str, str, str], Need] = field(default_factory=dict)
    conversions: dict[Conversion, None] = field(default_factory=dict)
    obstacles: dict[str, None] = field(default_factory=dict)
    """What would stop a run, and no fixture mends."""

    def need(self, need: Need) -> None:
        """Unless it is made by now."""
        if need.key not in self.makes:
            self.needs.setdefault(need.key, need)

    def make(self, made: Need) -> None:
        self.makes.setdefault(made.key, made)

    def add(self, later: "Demands", earlier: Iterable["Demands"] = ()) -> None:
        """What `later` needs is no need if one of `earlier` makes it."""
        made = [each for demands in earlier for each in demands.makes.values()]
        for key, need in later.needs.items():
            if key not in self.needs and not any(map(need.is_met_by, made)):
                self.needs[key] = need
        self.makes |= later.makes
        self.conversions |= later.conversions
        self.obstacles |= later.obstacles
