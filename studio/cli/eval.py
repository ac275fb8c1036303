"""`headrace eval`. It starts quickly because it loads neither Django nor the catalog."""

import unicodedata
from argparse import Namespace
from pathlib import Path

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_text import JsonSyntaxError, decode, parse_document
from factories.definitions.node import Node
from factories.expressions.context import Context, StaticContext
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import evaluate_text
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json

_SHOWN_EACH_SIDE = 50


def main(arguments: Namespace) -> int:
    text: str = arguments.expression
    context = _read_context(arguments.context) if arguments.context else Context()
    try:
        value = evaluate_text(text, context)
    except ExpressionError as error:
        position = error.position or 0
        note(f"headrace: {error}\n{_marked(text, position)}")
        print_json({"error": {"message": str(error), "position": position + 1}})
        return FAILED
    print_json(value)
    return SUCCESS


def _read_context(path: Path) -> Context:
    try:
        document = parse_document(decode(path.read_bytes()))
        return StaticContext.checked(Node(document, Place(str(path))))
    except OSError as error:
        raise CommandError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise CommandError(f"{path} is not UTF-8. Save the file as UTF-8.") from None
    except JsonSyntaxError as error:
        raise CommandError(f"{path}: {error}") from None
    except DefinitionError as error:
        raise CommandError(str(error)) from None


def _marked(text: str, position: int) -> str:
    """The part of the line around that character, with a caret under it."""
    before = text[:position].rpartition("\n")[2]
    after = text[position:].partition("\n")[0]
    before = _printable("…" * (len(before) > _SHOWN_EACH_SIDE) + before[-_SHOWN_EACH_SIDE:])
    after = _printable(after[:_SHOWN_EACH_SIDE] + "…" * (len(after) > _SHOWN_EACH_SIDE))
    return f"  {before}{after}\n  {' ' * sum(map(_columns, before))}^"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _columns(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
