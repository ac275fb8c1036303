"""What can be known of an `@` expression without evaluating it.

An error is what ADF refuses or can never evaluate. What might still run there is a warning.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from factories.definitions.errors import Unsupported
from factories.definitions.node import Node
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Typed
from factories.expressions.errors import ExpressionError, quoted, unknown
from factories.expressions.functions import UNLISTED, function_for
from factories.expressions.reads import Name, Use, uses
from factories.expressions.sources import expressions_in, expressions_of
from factories.expressions.syntax import Call, Literal, parse
from factories.expressions.zones import windows_zone
from factories.validation.findings import Finding, collect
from factories.validation.outline import Outline, Placed

_PIPELINE_MEMBERS = (
    *("parameters", "globalParameters", "DataFactory", "Pipeline", "RunId", "GroupId"),
    *("TriggerType", "TriggerId", "TriggerName", "TriggerTime"),
    *("TriggeredByPipelineName", "TriggeredByPipelineRunId"),
)
_ACTIVITY_MEMBERS = (
    *("output", "status", "error", "ActivityRunId", "PipelineName", "PipelineRunId"),
    *("ExecutionStartTime", "ExecutionEndTime", "Duration", "StatusCode"),
)
_HOMES = {
    **dict.fromkeys(("pipeline", "variables", "activity", "item"), Kind.PIPELINE),
    **dict.fromkeys(("trigger", "triggerbody"), Kind.TRIGGER),
    "dataset": Kind.DATASET,
    "linkedservice": Kind.LINKED_SERVICE,
}


def check_activity(placed: Placed, outline: Outline, definitions: Definitions) -> Iterator[Finding]:
    for node in expressions_of(placed.activity):
        yield from collect(_InActivity(node, Kind.PIPELINE, placed, outline, definitions).check())


def check_resource(resource: Resource) -> Iterator[Finding]:
    """For a dataset or a linked service."""
    for node in expressions_of(Typed(resource.name, resource.properties)):
        declared = resource.properties.get("parameters").members()
        yield from _InResource(node, resource.kind, declared).check()


def check_trigger(trigger: Resource) -> Iterator[Finding]:
    """ADF publishes a trigger whatever its expressions are."""
    for node in expressions_in(trigger.properties.get("pipelines", "pipeline")):
        for finding in _Check(node, Kind.TRIGGER).check():
            yield replace(finding, severity="warning")


@dataclass
class _Check:
    node: Node
    home: Kind

    def check(self) -> Iterator[Finding]:
        try:
            expression = parse(self.node.text())
        except ExpressionError as error:
            yield self._error(error)
            return
        for use in uses(expression):
            if use.function in UNLISTED:
                yield Finding.of(Unsupported(self.node.place, f"the function '{use.call.name}'"))
                continue
            try:
                yield from self._check_literals(use.call)
            except ExpressionError as error:
                yield self._error(error)
                continue
            home = _HOMES.get(use.function)
            if home is self.home:
                yield from self._check_read(use)
            elif home:
                yield self._warning(
                    ExpressionError(
                        f"{use.call.name}() belongs in a {home.label}, not in a {self.home.label}",
                        "Pass the value in through a parameter.",
                        position=use.call.at,
                    )
                )

    def _check_read(self, use: Use) -> Iterator[Finding]:
        return iter(())

    def _check_literals(self, call: Call) -> Iterator[Finding]:
        function = function_for(call)
        for index, argument in enumerate(call.arguments):
            if isinstance(argument, Literal):
                try:
                    function.check_one(index, argument.value)
                    if function.parameter(index).name.endswith("zone"):
                        windows_zone(str(argument.value))
                except ExpressionError as error:
                    error.position = argument.at
                    yield self._warning(error)

    def _error(self, error: ExpressionError) -> Finding:
        return Finding("error", self.node.place, str(error))

    def _warning(self, error: ExpressionError) -> Finding:
        return Finding.warning(self.node.place, str(error))


def _absent(noun: str, name: Name | None, known: Collection[str]) -> ExpressionError | None:
    if not name or name.is_optional or name.text in known:
        return None
    if name.text.lower() in map(str.lower, known):
        return None
    return unknown(noun, name.text, known, name.at)


@dataclass
class _InResource(_Check):
    declared: Collection[str]

    def _check_read(self, use: Use) -> Iterator[Finding]:
        if error := _absent(f"{self.home.label} parameter", use.member(0), self.declared):
            yield self._error(error)


@dataclass
class _InActivity(_Check):
    reader: Placed
    outline: Outline
    definitions: Definitions

    def _check_read(self, use: Use) -> Iterator[Finding]:
        if use.function == "pipeline":
            yield from self._check_pipeline(use)
        elif use.function == "item":
            yield from self._check_item(use)
        elif use.argument and use.function == "variables":
            yield from self._check_variable(use.argument)
        elif use.argument:
            yield from self._check_activity(use.argument, use.member(0))

    def _is_in(self, kind: str, setting: str) -> bool:
        """Whether the expression is under that key of an activity of that type."""
        steps = self.node.place.path[len(self.reader.activity.node.place.path) :][:2]
        folded = [str(step).lower() for step in steps]
        return self.reader.kind == kind and folded == ["typeproperties", setting]

    def _declared(self, section: str) -> Collection[str]:
        return _keys(self.outline.pipeline.node.get(section))

    def _check_pipeline(self, use: Use) -> Iterator[Finding]:
        member = use.member(0)
        part = member.text.lower() if member else ""
        if part == "parameters":
            if error := _absent("parameter", use.member(1), self._declared("parameters")):
                yield self._error(error)
        elif part == "globalparameters":
            resource = self.definitions.find(Kind.GLOBAL_PARAMETERS, "default")
            known = _keys(resource.properties) if resource else ()
            if error := _absent("global parameter", use.member(1), known):
                error.advice = f"{error.advice} A deployment must supply it.".lstrip()
                yield self._warning(error)
        elif error := _absent("system variable", member, _PIPELINE_MEMBERS):
            yield self._warning(error)

    def _check_item(self, use: Use) -> Iterator[Finding]:
        is_in_loop = any(each.kind == "foreach" for each in self.reader.containers())
        if not is_in_loop and not self._is_in("filter", "condition"):
            cause = "item() has a value only inside a ForEach or a Filter's condition"
            yield self._error(ExpressionError(cause, position=use.call.at))

    def _check_variable(self, name: Name) -> Iterator[Finding]:
        if error := _absent("variable", name, self._declared("variables")):
            yield self._error(error)
        elif self._is_in("setvariable", "value"):
            target = self.reader.activity.type_properties.get("variableName").value
            if str(target).lower() == name.text.lower():
                cause = f"a SetVariable cannot read {quoted(name.text)}, the variable that it sets"
                advice = "Set a second variable first, and copy that back."
                yield self._error(ExpressionError(cause, advice, position=name.at))

    def _check_activity(self, name: Name, member: Name | None) -> Iterator[Finding]:
        def fault(cause: str, advice: str = "") -> ExpressionError:
            return ExpressionError(f"{quoted(name.text)} {cause}", advice, position=name.at)

        namesakes = self.outline.by_name.get(name.text.casefold(), [])
        if not namesakes:
            names = [each.activity.name for each in self.outline]
            yield self._error(unknown("activity", name.text, names, name.at))
        elif not any(map(self._can_read, namesakes)):
            if outer := next(filter(self._can_read, namesakes[0].containers()), None):
                cause = f"is inside '{outer.activity.name}', so it may have no result here"
                yield self._warning(fault(cause, "Hand the value out through a variable."))
            else:
                cause = f"is not an ancestor of '{self.reader.activity.name}'"
                advice = "An activity can read only those that it, or its container, depends on."
                yield self._error(fault(cause, advice))
        elif error := _absent("property", member, _ACTIVITY_MEMBERS):
            yield self._warning(error)
        elif member and member.text.lower() in ("output", "error") and not namesakes[0].is_active:
            yield self._warning(fault(f"is inactive, so it has no {member.text.lower()}"))

    def _can_read(self, other: Placed) -> bool:
        is_own_body = self._is_in("until", "expression") and self.reader in other.containers()
        if is_own_body or self.reader.comes_after(other):
            return True
        # An Until always runs its body, and the results of its last round stay.
        loop = other.container
        return loop is not None and loop.kind == "until" and self.reader.comes_after(loop)


def _keys(node: Node) -> Collection[str]:
    return node.value.keys() if isinstance(node.value, dict) else ()
