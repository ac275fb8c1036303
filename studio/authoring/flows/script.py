"""A data flow's script as the editor holds it. One that has faults is read as far as it can be."""

import copy
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from factories.definitions.editing import free_name, put, remove
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, Node
from factories.definitions.resources import Resource
from runner.dataflows.errors import Origin, Position
from runner.dataflows.parser import parse_script
from runner.dataflows.syntax import Script, Step, Term

Span = tuple[int, int]
Splice = tuple[Span, str]

UNREADABLE = "unreadable"
"""The operation of a statement that does not parse."""

_LISTS = ("sources", "sinks", "transformations")
_ENDING = re.compile(r"~>\s*(\w+)(?:\s*@\s*\(([\w\s,]*)\))?")
_BEFORE_AN_ENDING = re.compile(
    r"""(?>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|/\*.*?\*/|(?!~>).)*+""", re.DOTALL
)
_STREAM = r"\w+(?:@\w+)?"
_INPUTS = re.compile(rf"({_STREAM}(?:\s*,\s*{_STREAM})*)\s+\w+\s*\(")


def streams_of(step: Step) -> list[str]:
    return [f"{step.name}@{each}" for each in step.branches] or [step.name]


def step_name(stream: str) -> str:
    return stream.partition("@")[0].casefold()


class FlowScript:
    """Members raise DefinitionError if the JSON has another shape. After a write it is stale."""

    def __init__(self, resource: Resource, unfinished: str = "") -> None:
        """`unfinished` was typed into a control. If only that does not parse, the form stays."""
        self.resource, self.unfinished = resource, unfinished

    @property
    def is_power_query(self) -> bool:
        """Its script is in another language, though its sources have statements of this one."""
        return self.resource.properties.is_a("WranglingDataFlow")

    @property
    def settings(self) -> Node:
        return self.resource.properties.get("typeProperties")

    @property
    def node(self) -> Node:
        lines, whole = self.settings.get("scriptLines"), self.settings.get("script")
        return whole if whole.present and not lines.value else lines

    @property
    def entries(self) -> list[Node]:
        return [each for name in _LISTS for each in self.settings.get(name).items()]

    def entry(self, name: str) -> Node | None:
        return next((each for each in self.entries if _name_of(each) == name.casefold()), None)

    @cached_property
    def _own_text(self) -> str:
        if self.node.place.path[-1] == self.settings.get("script").place.path[-1]:
            return self.node.text()
        return "\n".join(each.text() for each in self.node.items())

    @cached_property
    def _scattered(self) -> list[Node]:
        """The first data flows kept each statement in its step's entry."""
        nodes = [] if "~>" in self._own_text else [each.get("script") for each in self.entries]
        return [each for each in nodes if each.value]

    @cached_property
    def text(self) -> str:
        return "\n".join(filter(None, [self._own_text, *(n.text() for n in self._scattered)]))

    def gathered(self) -> Resource:
        """The flow with all of `text` in one place, so that faults count their lines in that."""
        if not self._scattered:
            return self.resource
        other = Resource(
            self.resource.kind, self.resource.name, copy.deepcopy(self.resource.document)
        )
        FlowScript(other).write(self.text)
        return other

    @cached_property
    def _whole(self) -> Script | None:
        with suppress(DefinitionError):
            return parse_script(self.text, self.node.place)
        return None

    @property
    def is_readable(self) -> bool:
        return self._whole is not None

    @cached_property
    def steps(self) -> list[Step]:
        if self._whole is not None:
            return list(self._whole.steps)
        steps, start = [], self.after_parameters
        for ending in _ENDING.finditer(self.text, start):
            steps.append(self._statement(start, ending))
            start = ending.end()
        return steps

    @cached_property
    def parameters(self) -> tuple[Term, ...]:
        return parse_script(self.text[: self.after_parameters], self.node.place).parameters

    @cached_property
    def after_parameters(self) -> int:
        head = _BEFORE_AN_ENDING.match(self.text)
        for brace in re.finditer(r"\}", head[0] if head else ""):
            with suppress(DefinitionError):
                parse_script(self.text[: brace.end()], self.node.place)
                return brace.end()
        return 0

    def _statement(self, start: int, ending: re.Match[str]) -> Step:
        text = self.text[start : ending.end()].lstrip()
        start = ending.end() - len(text)
        with suppress(DefinitionError):
            return parse_script(" " * start + text, self.node.place).steps[0]
        if step := self._around_unfinished(" " * start + text):
            return step
        head = _INPUTS.match(text)
        inputs = tuple(re.findall(_STREAM, head[1] if head else ""))
        branches = tuple(re.findall(r"\w+", ending[2] or ""))
        at = Position(Origin(self.node.place, self.text), start)
        return Step(ending[1], UNREADABLE, inputs, (), branches, at, ending.end())

    def _around_unfinished(self, text: str) -> Step | None:
        """The statement, with a name of the same length in the place of what was typed."""
        for found in re.finditer(re.escape(self.unfinished), text) if self.unfinished else ():
            patched = text[: found.start()] + "_" * len(found[0]) + text[found.end() :]
            with suppress(DefinitionError):
                step = parse_script(patched, self.node.place).steps[0]
                if any(each.span == found.span() for each in step.terms()):
                    return step
        return None

    def unfinished_span(self, step: Step) -> Span | None:
        blanks = (t.span for t in step.terms() if t.name and t.name == "_" * len(self.unfinished))
        return next((each for each in blanks if self.spelling(each) == self.unfinished), None)

    def step(self, name: str) -> Step | None:
        return next((each for each in self.steps if each.name.casefold() == step_name(name)), None)

    def free_name(self, stem: str) -> str:
        return free_name(stem, [each.name for each in self.steps])

    def streams_for(self, reader: Step) -> list[str]:
        """Those that it can read without making a circle."""
        barred = {reader.name.casefold()}
        for _ in self.steps:
            barred |= {
                each.name.casefold()
                for each in self.steps
                if barred.intersection(map(str.casefold, each.needs))
            }
        usable = (s for s in self.steps if s.name.casefold() not in barred)
        return [name for each in usable if each.operation != "sink" for name in streams_of(each)]

    def spelling(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def input_spans(self, step: Step) -> list[Span]:
        words = re.compile(rf"/\*.*?\*/|({_STREAM})", re.DOTALL).finditer(self.text, step.at.offset)
        names = (each.span() for each in words if each[1])
        return [span for _, span in zip(step.inputs, names, strict=False)]

    def name_span(self, step: Step) -> Span:
        start = step.arguments[-1].span[1] if step.arguments else step.at.offset
        words = re.compile(r"/\*.*?\*/|~>(?:\s|/\*.*?\*/)*(\w+)", re.DOTALL)
        return next(each.span(1) for each in words.finditer(self.text, start) if each[1])

    def splice(self, *splices: Splice) -> None:
        text = self.text
        for (start, end), new in sorted(splices, reverse=True):
            text = text[:start] + new + text[end:]
        self.write(text)

    def write(self, text: str) -> None:
        document, node = self.resource.document, self.node
        before = {each.name.casefold() for each in self.steps}
        unmatched = self.unmatched() if self.is_readable else ()
        for each in self._scattered:
            remove(document, each)
        lines: Json = list(text.split("\n")) if text else []
        put(document, node, text if isinstance(node.value, str) else lines)
        FlowScript(self.resource).list_steps(before, unmatched)

    def unmatched(self) -> set[str]:
        """Steps with no entry and entries with no step, which some real flows have."""
        listed = {str(each.get("name").value) for each in self.entries}
        return set(map(str.casefold, listed ^ {each.name for each in self.steps}))

    def list_steps(self, before: Collection[str], left_alone: Collection[str]) -> None:
        """ADF needs an entry for each step. While the script has no meaning, all of them stay."""
        if not self.is_readable:
            return
        document = self.resource.document
        for key in _LISTS:
            listed = self.settings.get(key)
            gone = [e for e in listed.items() if not self._belongs(e, key, left_alone)]
            taken = {_name_of(e) for k in _LISTS for e in self._kept(k, left_alone)} | {*left_alone}
            new = [s for s in self.steps if _list_for(s) == key and s.name.casefold() not in taken]
            is_swap = len(gone) == len(new) == 1 and _name_of(gone[0]) in before
            if is_swap and new[0].name.casefold() not in before:
                # It was renamed in the script, and keeps its dataset.
                put(document, gone[0].get("name"), new[0].name)
            elif gone or new:
                kept = [each.value for each in self._kept(key, left_alone)]
                added: list[Json] = [{"name": each.name} for each in new]
                put(document, listed, kept + added)
        for step in self.steps:
            if step.name.casefold() not in left_alone and (entry := self.entry(step.name)):
                put(document, entry.get("name"), step.name)

    def _kept(self, key: str, left_alone: Collection[str]) -> list[Node]:
        return [
            each for each in self.settings.get(key).items() if self._belongs(each, key, left_alone)
        ]

    def _belongs(self, entry: Node, key: str, left_alone: Collection[str]) -> bool:
        if (step := self.step(_name_of(entry))) is None:
            return _name_of(entry) in left_alone
        # A flowlet may stand for a source or a sink.
        return step.operation == "compose" or _list_for(step) == key


def _name_of(entry: Node) -> str:
    return str(entry.get("name").value).casefold()


def _list_for(step: Step) -> str:
    return {"source": "sources", "sink": "sinks"}.get(step.operation, "transformations")
