"""A data flow resource: its steps in an order that can run, and what each end refers to."""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from factories.definitions.errors import Unsupported, did_you_mean
from factories.definitions.node import Node
from factories.definitions.resources import Resource, remembered
from runner.dataflows.parser import parse_script
from runner.dataflows.syntax import Step, Term

_LISTS = ("sources", "transformations", "sinks")


@dataclass(frozen=True)
class Flow:
    resource: Resource
    parameters: tuple[Term, ...]
    steps: dict[str, Step]
    """By name in lower case, in the script's order."""

    def step(self, name: str) -> Step:
        if found := self.steps.get(name.partition("@")[0].casefold()):
            return found
        near = did_you_mean(name, (each.name for each in self.steps.values()))
        raise self.resource.root.error(f"There is no step named '{name}'.{near}")

    def doing(self, operation: str) -> list[Step]:
        return [each for each in self.steps.values() if each.operation == operation]

    def listed(self, step: Step) -> Node:
        """The step's entry in the JSON. The script is the authority, so there may be none."""
        settings = self.resource.properties.get("typeProperties")
        for entry in (each for name in _LISTS for each in settings.get(name).items()):
            if str(entry.get("name").value).casefold() == step.name.casefold():
                return entry
        return Node(None, step.at.origin.place)

    def leading_to(self, targets: Iterable[Step]) -> list[Step]:
        """The targets and all that they need, each step after its inputs."""
        graph: dict[str, list[str]] = {}
        pending = list(targets)
        while pending:
            if (step := pending.pop(0)).name not in graph:
                needed = [self.step(name) for name in step.needs]
                graph[step.name] = [each.name for each in needed]
                pending += needed
        try:
            return [self.step(name) for name in TopologicalSorter(graph).static_order()]
        except CycleError as error:
            circle = error.args[1]
            message = f"These steps feed each other: {', '.join(circle[1:])}."
            raise self.step(circle[0]).at.error(message) from None


@remembered
def read_flow(resource: Resource) -> Flow:
    if not resource.properties.is_a("MappingDataFlow") and not resource.properties.is_a("Flowlet"):
        place = resource.properties.get("type").place
        raise Unsupported(place, f"the data flow type '{resource.type_name}'")
    settings = resource.properties.get("typeProperties")
    # The first data flows kept each step's statement in its own entry.
    entries = [each for name in _LISTS for each in settings.get(name).items()]
    lines = settings.get("scriptLines")
    if lines.value:
        scripts = [parse_script("\n".join(each.text() for each in lines.items()), lines.place)]
    else:
        scripts = [parse_script(n.text(), n.place) for n in [settings.get("script")] if n.value]
    if not any(script.steps for script in scripts):
        nodes = [each.get("script") for each in entries]
        scripts += [parse_script(each.text(), each.place) for each in nodes if each.value]
    steps: dict[str, Step] = {}
    for step in (each for script in scripts for each in script.steps):
        if steps.setdefault(step.name.casefold(), step) is not step:
            raise step.at.error("Another step has this name.")
    for step in steps.values():
        for name in step.needs:
            if name.casefold() not in steps:
                near = did_you_mean(name, (each.name for each in steps.values()))
                raise step.at.error(f"There is no step named '{name}'.{near}")
    return Flow(resource, tuple(each for s in scripts for each in s.parameters), steps)
