"""YAML as a way to write JSON.

YAML's own readers would turn `no` into false, `01234` into 668 and `12:30` into 750. Here a bare
word is a number, true, false or null only if JSON would spell it so, and is text otherwise.
"""

import json
import math
import re
from pathlib import Path

import yaml

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_files import LARGEST_FILE, read_bounded
from factories.definitions.json_text import MAX_DEPTH, MOST_VALUES
from factories.definitions.node import Json, JsonObject, Node

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_WORDS: JsonObject = {"true": True, "false": False, "null": None, "~": None, "": None}


def read_yaml(file: Path, name: str) -> Node:
    """`name` stands for the file in messages. Raises DefinitionError."""
    place = Place(name)
    try:
        tree = yaml.compose(read_bounded(file), yaml.BaseLoader)
        return Node(_Reader(place).value_of(tree) if tree else None, place)
    except OSError as error:
        raise DefinitionError(place, f"It cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        # Without the line itself, which may hold a secret.
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise DefinitionError(place, f"{_at(error.problem_mark)}: {cause}.") from None
    except yaml.YAMLError:
        raise DefinitionError(place, "It is not text in UTF-8 or UTF-16.") from None
    except RecursionError:
        raise DefinitionError(place, f"It nests over {MAX_DEPTH} deep, or holds itself.") from None


def write_yaml(value: Json) -> str:
    return yaml.dump(value, Dumper=_Writer, sort_keys=False, allow_unicode=True, width=100)


def _bare(text: str) -> Json:
    if _NUMBER.fullmatch(text) and math.isfinite(number := json.loads(text)):
        return number if isinstance(number, int) else float(number)
    return _WORDS.get(text.lower(), text)


def _merges(key: yaml.ScalarNode) -> bool:
    return key.value == "<<" and not key.style


def _at(mark: yaml.Mark | None) -> str:
    return f"Line {mark.line + 1}, column {mark.column + 1}" if mark else "At its end"


class _Reader:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._count = self._characters = 0

    def _count_in(self, node: yaml.Node) -> None:
        """Aliases can make a few lines stand for billions."""
        self._count += 1
        self._characters += len(node.value)
        if self._count > MOST_VALUES:
            raise DefinitionError(self._place, f"It holds over {MOST_VALUES:,} values.")
        if self._characters > LARGEST_FILE:
            raise DefinitionError(self._place, f"It expands to over {LARGEST_FILE >> 20} MB.")

    def value_of(self, node: yaml.Node, depth: int = 0) -> Json:
        self._count_in(node)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _bare(node.value)
        if depth == MAX_DEPTH:
            raise RecursionError
        if isinstance(node, yaml.SequenceNode):
            return [self.value_of(each, depth + 1) for each in node.value]
        members: JsonObject = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in members or _merges(key):
                fault = "a key must be plain text that comes once, and not '<<'."
                raise DefinitionError(self._place, f"{_at(key.start_mark)}: {fault}")
            self._characters += len(key.value)
            members[key.value] = self.value_of(value, depth + 1)
        return members


class _Writer(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(writer: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None if _bare(text) == text else '"'
    # PyYAML writes these breaks as they are, and then reads them as line feeds.
    style = '"' if re.search("[\x85\u2028\u2029]", text) else style
    return writer.represent_scalar("tag:yaml.org,2002:str", text, style)


_Writer.add_representer(str, _represent_text)
