"""Changing several files, so that all of them change or none does."""

import json
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from factories.definitions.json_text import decode
from factories.drafts.base import DraftError


def read_text(file: Path) -> str:
    try:
        return decode(file.read_bytes()).replace("\r\n", "\n")
    except (OSError, UnicodeDecodeError):
        raise DraftError(f"{file} was changed just now, or cannot be read. Try again.") from None


def change_files(texts: dict[Path, str | None]) -> None:
    """None deletes a file. One that is there keeps its encoding and its line ends."""
    done: list[tuple[Path, bytes | None]] = []
    # Deletions come last, so that a crash leaves something twice, and nothing not at all.
    for file, text in sorted(texts.items(), key=lambda each: each[1] is None):
        try:
            before = file.read_bytes() if file.exists() else None
            _put(file, None if text is None else encoded_like(before or b"{}", text))
        except OSError as error:
            stuck = ", ".join(str(each) for each, data in done if not _put_back(each, data))
            raise DraftError(
                f"{file} cannot be {'deleted' if text is None else 'written'}: {error.strerror}."
                + (f" These were changed, and could not be changed back: {stuck}." if stuck else "")
            ) from None
        done.append((file, before))


def encoded_like(before: bytes, text: str) -> bytes:
    encoding = json.detect_encoding(before)
    line_end = "\r\n" if "\r\n" in before.decode(encoding, "replace") else "\n"
    return (
        text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\n", line_end).encode(encoding)
    )


def _put_back(file: Path, data: bytes | None) -> bool:
    with suppress(OSError):
        _put(file, data)
        return True
    return False


def _put(file: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink(missing_ok=True)
        return
    partial = file.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        file.parent.mkdir(exist_ok=True)
        with partial.open("wb") as stream:
            # Its owner may have closed it to others, for a secret in it.
            with suppress(OSError):
                shutil.copymode(file, partial)
            stream.write(data)
        partial.replace(file)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        raise
