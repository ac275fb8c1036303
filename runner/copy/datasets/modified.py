"""Choosing files by when they were last changed."""

from dataclasses import dataclass
from datetime import datetime

from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.fields import Settings, time
from runner.stores.files import Entry


@dataclass(frozen=True)
class Modified:
    """It is false if it has neither end."""

    start: datetime | None = None
    end: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.start or self.end)

    def admits(self, entry: Entry) -> bool:
        if entry.is_folder or entry.modified is None:
            return not self
        is_early = self.start and entry.modified < self.start
        return not (is_early or (self.end and entry.modified >= self.end))


class ModifiedFilter(Settings):
    modified_from = unless_blank(
        time("modifiedDatetimeStart", "Only files changed at or after this time.").optional()
    )
    modified_to = unless_blank(
        time("modifiedDatetimeEnd", "Only files changed before this time.").optional()
    )

    @property
    def modified(self) -> Modified:
        return Modified(self.modified_from, self.modified_to)
