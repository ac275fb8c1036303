"""Where a script names a stream."""

from collections.abc import Iterator

from runner.dataflows.syntax import Step, Term
from studio.authoring.flows.script import FlowScript, Span, Splice, step_name

_TAKE_A_STREAM = {
    **dict.fromkeys(("byname", "bynames", "bypath", "hascolumn", "haspath"), 1),
    **dict.fromkeys(("columns", "columnnames"), 0),
}
"""Functions, each with the argument that may name a stream."""


def renamed_stream(script: FlowScript, old: str, new: str) -> Iterator[Splice]:
    """`old` is a step or `step@branch`. A step's branches keep their own names."""
    for step in (each for each in script.steps if each.name.casefold() != step_name(old)):
        for start, end in _mentions(script, step):
            if f"{script.spelling((start, end))}@".casefold().startswith(f"{old}@".casefold()):
                yield (start, start + len(old)), new


def _mentions(script: FlowScript, step: Step) -> Iterator[Span]:
    yield from script.input_spans(step)
    for term in step.terms():
        if term.stream:
            yield term.at.offset, term.at.offset + len(term.stream)
        for text in (each for each in _stream_arguments(term) if isinstance(each.value, str)):
            yield text.at.offset + 1, text.at.offset + 1 + len(text.value)


def _stream_arguments(term: Term) -> tuple[Term, ...]:
    if term.kind == "call" and (at := _TAKE_A_STREAM.get(term.name.casefold())) is not None:
        return term.parts[at : at + 1]
    if not term.calls("match"):
        return ()
    tests = (t for t in term.walk() if t.calls("equals", "notEquals", "equalsIgnoreCase"))
    about = (t for t in tests if any(p.name in ("stream", "origin") for p in t.parts))
    return tuple(part for test in about for part in test.parts)
