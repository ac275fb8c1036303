"""ADF's rules for names."""

import re
from collections.abc import Container
from itertools import chain, count

from factories.definitions.errors import Place
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Kind, Resource

MAX_RESOURCE_NAME = 260
FACTORY_NAME = re.compile(r"(?=.{3,63}\Z)[A-Za-z0-9]+(-[A-Za-z0-9]+)*\Z")
FACTORY_NAME_RULE = "Use 3 to 63 letters and digits, with single hyphens between them."

# ADF's rule also bans the dot, but real factories have it.
_BANNED = re.compile(r"[<>*#%&:\\+?/\x00-\x1f]")


def named_resource(kind: Kind, document: JsonObject, place: Place) -> Resource:
    """The resource that a document is, under the name that it gives itself."""
    node = Node(document, place).get("name")
    name = node.text()
    if not re.match(r"\w", name) or len(name.casefold()) > MAX_RESOURCE_NAME:
        raise node.error(
            f"A name starts with a letter, a digit or _, and has at most {MAX_RESOURCE_NAME} "
            "characters."
        )
    if banned := _BANNED.search(name):
        raise node.error(f"A name cannot hold {banned[0]!r}.")
    return Resource(kind, name, document)


def as_factory_name(text: str, longest: int = 63) -> str:
    """It may be left too short to be one."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[:longest].strip("-")


def first_free(stem: str, separator: str, taken: Container[str]) -> str:
    """The stem or, if that is taken, the stem with a number. `taken` has its case folded."""
    names = chain([stem], (f"{stem}{separator}{number}" for number in count(2)))
    return next(name for name in names if name.casefold() not in taken)
