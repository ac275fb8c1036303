"""How a name is spelled on disk, so that any name works alike on every file system.

Most names are spelled as they are. A character that some system forbids becomes `%3A`. A name
that a disk could mistake for its neighbour, such as `emp.txt` beside `Emp.txt` or a folder beside
a file of the same name, gets a tag: `emp%~1f0c9a52.txt`.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

_TAG = re.compile(r"%~[0-9a-f]{8}")
_UNSAFE = re.compile(
    r"""[\x00-\x1f<>:"/\\|?*]
    | %(?=[0-9a-f]{2}|~)                                   # would read as an escape or a tag
    | [.\ ]\Z                                              # Windows drops it
    | ~(?=\d+(\.[^.]*)?\Z)                                 # Windows' short name for another file
    | \A(?=(con|prn|aux|nul|com\w|lpt\w|conin\$|conout\$)\ *(\.|\Z)).""",
    re.VERBOSE | re.IGNORECASE,
)


def escape(name: str) -> str:
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)


def name_of(spelling: str) -> str:
    return unquote(_TAG.sub("", spelling))


def fold(name: str) -> str:
    """Equal for two names that some disk takes for one."""
    return unicodedata.normalize("NFD", name.upper().casefold())


def place_of(folder: Path, name: str, *, is_folder: bool) -> Path:
    """Where that file or folder is or, if it is not there, where it would go."""
    plain = escape(name)
    tag = hashlib.sha256(f"{is_folder}/{name}".encode(errors="replace")).hexdigest()[:8]
    stem, extension = os.path.splitext(plain)  # noqa: PTH122
    tagged = folder / f"{stem}%~{tag}{extension}"
    if os.path.lexists(tagged):
        return tagged
    if not folder.is_dir():
        return folder / plain
    if _is_spelled(folder, plain):
        return folder / plain if (folder / plain).is_dir() == is_folder else tagged
    folded = fold(plain)
    taken = any(fold(each) == folded for each in os.listdir(folder))  # noqa: PTH208
    return tagged if taken else folder / plain


def _is_spelled(folder: Path, spelling: str) -> bool:
    if not os.path.lexists(folder / spelling):
        return False
    # Where the opposite case finds nothing, the disk heeds case, and no listing is needed.
    if spelling.isascii() and not os.path.lexists(folder / spelling.swapcase()):
        return True
    return spelling in os.listdir(folder)  # noqa: PTH208


def locate(root: Path, parts: Sequence[str], *, is_folder: bool = False) -> Path:
    for depth, part in enumerate(parts, 1):
        root = place_of(root, part, is_folder=is_folder or depth < len(parts))
    return root
