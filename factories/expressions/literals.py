"""Writing a text that came from outside, such as a file's name, into a version 2 definition."""

from factories.definitions.editing import with_texts
from factories.definitions.node import Json


def literal(text: str) -> str:
    """What evaluates to just that text."""
    return f"@{text}" if text.startswith("@") else text.replace("@{", "@@{")


def literals(value: Json) -> Json:
    return with_texts(value, literal)
