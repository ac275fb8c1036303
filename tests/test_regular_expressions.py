"""Before 3.11.5, as on Debian 12, Python loses its place when a turn of `(?:...)*+` fails midway.

An atomic group puts it back, so `(?>...)*+` means the same there as everywhere.
"""

import re

from tests.support.needs import PROJECT

_TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\(\?>|\(|\)(?:[*+?]\+)?")


def plain_possessive_groups(line):
    """The columns at which they open."""
    opened = []
    for token in _TOKEN.finditer(line):
        if token[0].startswith("("):
            opened.append(token)
        elif token[0].startswith(")") and opened:
            start = opened.pop()
            if token[0] != ")" and start[0] == "(" and start.end() < token.start():
                yield start.start()


def test_every_possessive_group_is_atomic():
    assert list(plain_possessive_groups(r'r"(?:[(]|(?>a\))*+)*+"')) == [2]
    found = [
        f"{file.relative_to(PROJECT)}:{number}"
        for package in ("factories", "runner", "studio")
        for file in (PROJECT / package).rglob("*.py")
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1)
        if any(True for _ in plain_possessive_groups(line))
    ]
    assert found == []
