"""What the canvas draws. A pipeline with faults draws too, since this is where they are mended."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from factories.definitions.errors import DefinitionError, JsonPath
from factories.definitions.json_text import dump_document
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Activity
from factories.validation.findings import Finding
from studio.authoring.canvas.outline import Branch, Outline, branches_of
from studio.authoring.canvas.palette import Entry, icon_of, palette
from studio.authoring.document import OpenDocument
from studio.authoring.forms.parts import op
from studio.monitoring.drawing.diagrams import CONDITIONS
from studio.monitoring.drawing.layout import curve, lay_out

SLOT_WIDTH, SLOT_HEIGHT = 190, 84
"""A box, with room for what hangs over its edges. canvas.css has the same figures."""
PORTS = {"Skipped": -24, "Succeeded": -8, "Failed": 8, "Completed": 24}
"""How far below a box's middle each condition's arrows leave it."""
MOST_BRANCHES_ON_A_BOX = 2


@dataclass(frozen=True)
class Way:
    """A button that opens a list of activities."""

    label: str
    op: str
    count: int
    is_current: bool = False


@dataclass
class Box:
    role: str
    """`activity`, version 1's `dataset`, or a `missing` one that something depends on."""
    name: str
    label: str
    icon: str
    namesake: int = 0
    is_chosen: bool = False
    is_inactive: bool = False
    findings: list[Finding] = field(default_factory=list)
    """With those of the activities inside it."""
    ways: list[Way] = field(default_factory=list)
    is_defined: bool = True
    x: int = 0
    y: int = 0

    @property
    def severity(self) -> str:
        return "error" if any(each.severity == "error" for each in self.findings) else "warning"


@dataclass
class Arrow:
    source: str
    target: str
    """Keys of boxes."""
    kind: str
    title: str
    condition: str = ""
    path: str = ""


@dataclass
class Board:
    palette: list[tuple[str, list[Entry]]]
    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    width: int = 0
    height: int = 0
    trail: list[Way] = field(default_factory=list)
    siblings: list[Way] = field(default_factory=list)
    """The lists of the container that is open, if it has several."""
    containers: str = "[]"
    """In JSON, the names of those around what is shown."""
    clip: str = ""
    """The chosen activities, as Copy takes them."""
    fault: str = ""

    @property
    def kinds(self) -> list[str]:
        return sorted({arrow.kind for arrow in self.arrows})


def board_of(document: OpenDocument) -> Board:
    """It settles `document.selection` on a list and on activities that are there."""
    board = Board(palette(document.catalog, document.adf_version))
    try:
        outline = Outline(document, document.shown)
    except DefinitionError as error:
        board.fault = f"{error.place.json_path}: {error.message}"
        return board
    shown, chosen = outline.shown, outline.chosen
    document.selection.inside = shown.inside
    document.selection.chosen = [each.name for each in chosen]
    board.clip = dump_document([each.node.value for each in chosen]) if chosen else ""
    _add_trail(board, document, outline, shown)
    activities = {f"a{index}": each for index, each in enumerate(shown.activities)}
    _add_activities(board, document, outline, activities)
    if document.adf_version == 1:
        _join_by_datasets(board, document, activities)
    else:
        _join_by_dependencies(board, activities)
    arrange(board)
    return board


def _way(branch: Branch, label: str = "", shown: Branch | None = None) -> Way:
    opens = op("open-branch", inside=branch.inside)
    return Way(label or branch.label, opens, len(branch.node.items()), branch == shown)


def _add_trail(board: Board, document: OpenDocument, outline: Outline, shown: Branch) -> None:
    top, *inner = outline.trail(shown.node.place.path)
    names = [each.container.name for each in inner if each.container]
    board.trail = [_way(top, document.shown.name), *map(_way, inner, names)]
    board.containers = json.dumps(names)
    if shown.container and len(siblings := branches_of(shown.container)) > 1:
        board.siblings = [_way(each, shown=shown) for each in siblings]


def _add_activities(
    board: Board, document: OpenDocument, outline: Outline, activities: dict[str, Activity]
) -> None:
    chosen = {each.node.place.path for each in outline.chosen}
    seen: Counter[str] = Counter()
    namesakes: dict[JsonPath, int] = {}
    for each in outline.activities:
        namesakes[each.node.place.path] = seen[each.name]
        seen[each.name] += 1
    findings = defaultdict(list)
    depth = len(outline.shown.node.place.path) + 1
    for finding in document.findings:
        findings[finding.place.path[:depth]].append(finding)
    for key, activity in activities.items():
        path, declaration, label = activity.node.place.path, None, "No type"
        with suppress(DefinitionError):
            declaration = document.catalog.find(activity)
            label = declaration.label if declaration else activity.type_name
        branches = branches_of(activity)
        ways = [_way(each) for each in branches]
        if len(ways) > MOST_BRANCHES_ON_A_BOX:
            ways = [Way("Cases", ways[0].op, len(ways) - 1), ways[-1]]
        board.boxes[key] = Box(
            *("activity", activity.name, label, icon_of(declaration), namesakes[path]),
            is_chosen=path in chosen,
            is_inactive=str(activity.node.get("state").value).casefold() == "inactive",
            findings=findings[path],
            ways=ways,
        )


def _join_by_dependencies(board: Board, activities: dict[str, Activity]) -> None:
    keys = {each.name.casefold(): key for key, each in reversed(activities.items())}
    for target, activity in activities.items():
        # A faulty `dependsOn` is a finding, which the box's badge shows.
        with suppress(DefinitionError):
            for need in activity.depends_on:
                source = keys.setdefault(need.activity.casefold(), f"m{len(keys)}")
                if source not in board.boxes:
                    absent = Box("missing", need.activity, "Not in this list", "alert-triangle")
                    board.boxes[source] = absent
                for condition in sorted(need.conditions):
                    kind, verb = CONDITIONS[condition]
                    title = f"{activity.name}, if {need.activity} {verb}"
                    board.arrows.append(Arrow(source, target, kind, title, condition))


def _join_by_datasets(
    board: Board, document: OpenDocument, activities: dict[str, Activity]
) -> None:
    keys: dict[str, str] = {}
    definitions = document.draft.definitions()
    for key, activity in activities.items():
        for side, verb in (("inputs", "reads"), ("outputs", "writes")):
            for name in _dataset_names(activity.node.get(side)):
                dataset = keys.setdefault(name.casefold(), f"d{len(keys)}")
                is_defined = definitions.find(Kind.DATASET, name) is not None
                label = "Dataset" if is_defined else "No such dataset"
                board.boxes[dataset] = Box("dataset", name, label, "table", is_defined=is_defined)
                source, target = (dataset, key) if side == "inputs" else (key, dataset)
                board.arrows.append(Arrow(source, target, "data", f"{activity.name} {verb} {name}"))


def _dataset_names(listed: Node) -> Iterator[str]:
    with suppress(DefinitionError):
        yield from filter(None, (Reference(Kind.DATASET, each).name for each in listed.items()))


def arrange(board: Board) -> None:
    edges = tuple((arrow.source, arrow.target) for arrow in board.arrows)
    layout = lay_out(tuple(board.boxes), edges, SLOT_WIDTH, SLOT_HEIGHT)
    board.width, board.height = round(layout.width), round(layout.height)
    for key, box in board.boxes.items():
        box.x, box.y = map(round, layout.corners[key])
    for arrow in board.arrows:
        (x, y), *onward = layout.routes[arrow.source, arrow.target]
        arrow.path = curve([(x, y + PORTS.get(arrow.condition, 0)), *onward])
