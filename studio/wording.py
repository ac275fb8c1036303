"""Numbers as people read them, for the pages and the terminal alike."""

from datetime import timedelta
from typing import Any


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spoken_duration(duration: timedelta) -> str:
    seconds = duration.total_seconds()
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def amount_moved(output: Any) -> str:
    """The gist of an activity's output or progress, such as `250 rows`."""
    nouns = {
        "rowsCopied": "row",
        "rowsRead": "row",
        "count": "row",
        "filesWritten": "file",
        "filesDeleted": "file",
    }
    for key, noun in nouns.items():
        if isinstance(output, dict) and isinstance(output.get(key), int):
            return counted(output[key], noun)
    return ""
