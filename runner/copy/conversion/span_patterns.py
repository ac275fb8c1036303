"""Taking a .NET TimeSpan pattern apart. Validate uses it too, so it needs no Arrow."""

import re

Piece = str | tuple[str, int]
"""Literal text, or a field's letter and width."""

USUAL = ("", "c", "t", "T")
_PIECE = re.compile(r"""%?(([dhmsfF])\2*)|\\(.)|'([^']*)'|"([^"]*)"|([^\w\\'"%])""", re.DOTALL)
_WIDEST = {"d": 8, "h": 2, "m": 2, "s": 2, "f": 7, "F": 7}


def span_pieces(pattern: str) -> list[Piece]:
    """Raises ValueError if it is bad. Unlike .NET, it takes punctuation with no backslash."""
    pieces: list[Piece] = []
    position, seen = 0, set()
    while position < len(pattern):
        found = _PIECE.match(pattern, position)
        if not found or (found[1] and len(found[1]) > _WIDEST[found[2]]):
            raise ValueError(
                f"the time span format {pattern} cannot have '{pattern[position:]}'. Its fields "
                "are d, hh, mm, ss, f and F"
            )
        if found[1] and found[2].lower() in seen:
            raise ValueError(f"the time span format {pattern} has '{found[2]}' twice")
        if found[1]:
            seen.add(found[2].lower())
        pieces.append((found[2], len(found[1])) if found[1] else found[found.lastindex or 0])
        position = found.end()
    return pieces
