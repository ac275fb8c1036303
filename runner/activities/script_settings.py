"""The settings of a Script activity."""

from collections.abc import Iterator
from datetime import timedelta

from factories.definitions.dynamic_fields import or_json_text, unless_blank
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import (
    Settings,
    choice,
    no_effect,
    raw,
    section,
    sections,
    text,
    timespan,
)
from factories.definitions.resources import Kind
from runner.activities.on_dataset import reference
from runner.stores.procedures import PARAMETER_TYPES, Parameter, exact_text, parameter_name


class ScriptParameter(Settings):
    name = text("name", "`@name` in the text. On PostgreSQL, `$1` is the first.").default("")
    kind = choice("type", "What the value is read as.", *PARAMETER_TYPES).default("String")
    value = raw("value", "Null is NULL.")
    direction = choice(
        "direction", "Whether it is in 'outputParameters'.", "Input", "Output", "InputOutput"
    ).default("Input")
    size = no_effect("size", "Text is never cut.")

    def read(self) -> Parameter:
        is_output, kind = self.direction != "Input", PARAMETER_TYPES[self.kind]
        is_named = bool(self.name) or is_output
        name = parameter_name(self.name, self.node.get("name")) if is_named else ""
        value = None if self.direction == "Output" else exact_text(self.value, kind)
        return Parameter(name, kind, value, is_output)

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        try:
            if not found:
                self.read()
        except DefinitionError as error:
            yield error


class Block(Settings):
    kind = choice(
        "type", "A Query gives its rows, and a NonQuery counts its changes.", "Query", "NonQuery"
    ).default("Query")
    sql = text("text", "One batch of SQL.")
    parameters = sections("parameters", "Values that are sent beside the text.", ScriptParameter)

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if found:
            return
        if not self.sql.strip():
            yield self.node.get("text").error("'text' is empty. It must be SQL.")
        names = [each.read().name.lower() for each in self.parameters]
        for position, each in enumerate(self.parameters):
            if names[position] and names[position] in names[:position]:
                yield each.node.get("name").error(f"The block has two parameters '{each.name}'.")


class LogLocation(Settings):
    service = reference("linkedServiceName", "A store of files.", Kind.LINKED_SERVICE)
    path = unless_blank(text("path", "The folder, with its container.").default("script-logs"))


class LogSettings(Settings):
    destination = choice(
        "logDestination", "Without one, no log is kept.", "ActivityOutput", "ExternalStore"
    ).optional()
    location = section("logLocationSettings", "For ExternalStore.", LogLocation).optional()

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and self.destination == "ExternalStore" and not self.location:
            yield self.node.get("logDestination").error(
                "ExternalStore needs 'logLocationSettings'."
            )


class ScriptSettings(Settings):
    blocks = or_json_text(sections("scripts", "They run in order, on one connection.", Block))
    timeout = unless_blank(
        timespan("scriptBlockExecutionTimeout", "For each block.").default(timedelta(hours=2))
    )
    log = section("logSettings", "Where the server's messages go.", LogSettings)
    every_result = no_effect("returnMultistatementResult", "Every result set is given.")

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and not self.blocks:
            yield self.node.get("scripts").error("'scripts' must have at least one block.")
        if not found and self.timeout <= timedelta():
            yield ScriptSettings.timeout.find(self.node).error("A timeout must be more than zero.")
