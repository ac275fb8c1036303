"""Reading the files that people write for Headrace alone, where a stray key is a mistake."""

from collections.abc import Iterator

from factories.definitions.errors import DefinitionError, did_you_mean
from factories.definitions.fields import Settings
from factories.definitions.node import Node


class Strict(Settings):
    def problems(self) -> Iterator[DefinitionError]:
        known = [each.name for each in self.fields()]
        for key, member in self.node.members().items():
            if key.casefold() not in map(str.casefold, known):
                advice = did_you_mean(key, known) or f" It takes {', '.join(known)}."
                yield member.error(f"'{key}' is not a key here.{advice}")
        yield from super().problems()

    def states(self, name: str) -> bool:
        """Also if its value is null."""
        return name.casefold() in map(str.casefold, self.node.members())


def one_or_many(node: Node) -> list[Node]:
    return node.items() if isinstance(node.value, list) or not node.present else [node]
