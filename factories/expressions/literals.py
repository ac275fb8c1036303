"""Writing a text that came from outside, such as a file's name, into a version 2 definition."""

from factories.definitions.node import Json


def literal(text: str) -> str:
    """What evaluates to just that text."""
    return f"@{text}" if text.startswith("@") else text.replace("@{", "@@{")


def literals(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: literals(each) for key, each in value.items()}
    if isinstance(value, list):
        return [literals(each) for each in value]
    return literal(value) if isinstance(value, str) else value
