"""Keys whose values often come from expressions, which give text where a document would not."""

from dataclasses import replace
from typing import TypeVar, cast

from factories.definitions.fields import Field
from factories.definitions.node import Node
from factories.expressions.errors import ExpressionError
from factories.expressions.lenient_json import read_json

T = TypeVar("T")


def is_blank(node: Node) -> bool:
    return isinstance(node.value, str) and not node.value.strip()


def unless_blank(field: Field[T]) -> Field[T]:
    """Blank text counts as left out. ADF's studio demands a value, so people also pass a space."""

    def convert(node: Node) -> T:
        return cast(T, field.fallback) if is_blank(node) else field.convert(node)

    return replace(field, convert=convert)


def or_json_text(field: Field[T]) -> Field[T]:
    """An object or list that may also come as JSON text, as from a table of mappings."""

    def convert(node: Node) -> T:
        if is_blank(node):
            node = Node(None, node.place)
        elif isinstance(node.value, str) and node.value.lstrip().startswith(("{", "[")):
            try:
                node = Node(read_json(node.value), node.place)
            except ExpressionError as error:
                raise node.error(f"'{field.name}' cannot be read: {error}.") from None
        return field.convert(node)

    return replace(field, convert=convert)
