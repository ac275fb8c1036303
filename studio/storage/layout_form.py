"""The controls with which a person corrects a proposed layout."""

from dataclasses import dataclass

from runner.browsing.layouts import DELIMITERS, FORMATS, QUOTES, Layout
from runner.browsing.texts import ENCODINGS


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    value: str
    options: list[tuple[str, str]]
    """With none, the value is typed."""


def layout_form(layout: Layout, prefix: str = "") -> list[Control]:
    """Only those that apply to its format."""
    said, text = layout.as_said(), ("DelimitedText",)
    offered: list[tuple[str, str, tuple[str, ...], dict[str, str]]] = [
        ("format", "Format", tuple(FORMATS), FORMATS),
        ("delimiter", "Delimiter", text, DELIMITERS),
        ("header", "First row", (*text, "Excel"), {"yes": "Is a header", "no": "Is data"}),
        ("encoding", "Encoding", (*text, "Json"), {each: each for each in ENCODINGS}),
        ("quote", "Quote", text, QUOTES),
        ("skip_lines", "Lines to skip", text, {}),
        ("sheet", "Sheet", ("Excel",), {}),
    ]
    return [
        Control(
            prefix + name,
            label,
            said[name],
            list((options | {said[name]: options.get(said[name], said[name])}).items())
            if options
            else [],
        )
        for name, label, formats, options in offered
        if layout.format in formats
    ]
