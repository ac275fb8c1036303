"""How commands speak. Results go to standard output, and all else to standard error."""

import json
import re
import sys

SUCCESS = 0
FAILED = 1
BAD_INPUT = 2

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class CommandError(Exception):
    def __init__(self, message: str, status: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.status = status


def say(text: str) -> None:
    print(_inert(text), flush=True)


def note(text: str) -> None:
    print(_inert(text), file=sys.stderr, flush=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, ensure_ascii=False))


def print_error(error: CommandError, *, as_json: bool) -> None:
    note(f"headrace: {error}")
    if as_json:
        print_json({"error": {"message": str(error)}})


def _inert(text: str) -> str:
    """Messages quote data, and data must not steer the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
