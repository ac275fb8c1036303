"""ADF's three ways to ask for a copy's log."""

from collections.abc import Iterator

from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Field, Settings, choice, flag, no_effect, section, text
from factories.definitions.resources import Kind, Reference

_LEVEL = unless_blank(
    choice(
        "logLevel", "Warning logs what is skipped. Info adds each file.", "Warning", "Info"
    ).default("Warning")
)
_RELIABLE = no_effect("enableReliableLogging", "The log is always whole, or the copy fails.")


class LogLocation(Settings):
    service = Field(
        "linkedServiceName",
        "A store of files.",
        "reference",
        lambda node: Reference(Kind.LINKED_SERVICE, node),
    ).optional()
    path = unless_blank(text("path", "The folder, with its container.").default(""))


class OlderLog(LogLocation):
    level = _LEVEL
    reliable = _RELIABLE


class _LogDetail(Settings):
    level = _LEVEL
    reliable = _RELIABLE


class SessionLog(Settings):
    enabled = flag("enableCopyActivityLog", "Whether to write the log.").default(False)
    detail = section("copyActivityLogSettings", "What to log.", _LogDetail)
    location = section("logLocationSettings", "Where to write it.", LogLocation)

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and not self.location.service and self.enabled:
            yield SessionLog.enabled.find(self.node).error(
                "The log is on, so 'logLocationSettings' needs a 'linkedServiceName'."
            )
