"""Execute data flow's choice of a flow, and the values that it gives."""

from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference
from runner.dataflows.flow import read_flow
from studio.authoring.flows.needs import default_of, ends_of
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.parts import Part, group


def flow_parts(controls: Controls, node: Node) -> list[Part]:
    choice = controls.reference(node, Kind.DATA_FLOW, "Data flow")
    parts = [choice]
    with suppress(DefinitionError):
        flow = read_flow(controls.definitions.follow(Reference(Kind.DATA_FLOW, node)))
        declared = {each.name.casefold() for each in flow.parameters}
        choice.parts = [
            *(
                controls.text(
                    node.get("parameters").get(each.name),
                    each.name,
                    f"A data flow expression of type {each.type}."
                    + " Text brings its own quotes: 'eu'." * (each.type.kind == "string"),
                    placeholder=default_of(each),
                )
                for each in flow.parameters
            ),
            *(each for each in choice.parts if each.label.casefold() not in declared),
        ]
        steps = list(flow.steps.values())
        for end in ends_of(flow, steps, controls.definitions, controls.document.catalog):
            given = node.get(f"{end.kind}Parameters").get(end.step)
            given = given.get("linkedService") if given.get("linkedService").present else given
            values = [controls.typed(given.get(key), key, n) for key, n in end.declared.items()]
            parts.append(group(f"{end.step}: parameters of {end.name}", values, given.place.path))
    return parts
