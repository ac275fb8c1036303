"""A data flow's graph, in the boxes and arrows of the pipeline's canvas."""

from dataclasses import dataclass

from studio.authoring.canvas.board import Arrow, Board, Box, arrange
from studio.authoring.flows.kinds import KINDS, kind_of
from studio.authoring.flows.script import step_name, streams_of
from studio.authoring.flows.view import FlowView
from studio.authoring.forms.parts import op
from studio.wording import counted


@dataclass(frozen=True)
class Offer:
    label: str
    icon: str
    op: str
    needs_a_step: bool


OFFERS = [
    Offer(kind.label, kind.icon, op("add-step", operation=word), bool(kind.inputs))
    for word, kind in KINDS.items()
    if kind.new
]


def graph_of(view: FlowView) -> Board:
    board, steps, chosen = Board([]), view.script.steps, view.chosen
    keys = {each.name.casefold(): f"s{at}" for at, each in reversed(list(enumerate(steps)))}
    for at, step in enumerate(steps):
        kind = kind_of(step)
        count = len(view.columns(streams_of(step)[0]))
        branches = ", ".join(each.partition("@")[2] for each in step.inputs if "@" in each)
        label = f"{kind.label} of {branches}" if branches else kind.label
        label += f"\n{counted(count, 'column')}" * bool(count)
        findings = [each.finding for each in view.faults if each.step is step]
        board.boxes[f"s{at}"] = Box(
            "activity", step.name, label, kind.icon, is_chosen=step is chosen, findings=findings
        )
        caches = step.needs[len(step.inputs) :]
        for name in dict.fromkeys([*step.inputs, *caches]):
            source = keys.setdefault(step_name(name), f"m{len(keys)}")
            if source.startswith("m"):
                board.boxes[source] = Box("missing", name, "No such step", "alert-triangle")
            look = "data" if name in step.inputs else "skip"
            board.arrows.append(Arrow(source, f"s{at}", look, f"{step.name} reads {name}"))
    arrange(board)
    return board
