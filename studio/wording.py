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


def _amount_moved(output: Any) -> str:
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


def spoken_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000 or unit == "GB":
            break
        size /= 1000
    return f"{size:,.0f} {unit}" if unit == "bytes" or size >= 100 else f"{size:.1f} {unit}"


def progress_of(summary: dict[str, Any], running_for: timedelta | None) -> str:
    """What an activity has done. While it runs, that includes its bytes and its rate."""
    facts = [_amount_moved(summary)]
    if isinstance(skipped := summary.get("rowsSkipped"), int) and skipped:
        facts.append(f"{skipped:,} skipped")
    if running_for and isinstance(size := summary.get("dataRead"), int) and size:
        facts += [spoken_size(size), f"{spoken_size(size / running_for.total_seconds())}/s"]
    return ", ".join(filter(None, facts))


def rough_duration(duration: timedelta) -> str:
    """In one unit, for a wait or a delay."""
    seconds = max(0, int(duration.total_seconds()))
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(seconds, "second")


def worker_command(runtime: str) -> str:
    """Double quotes are the ones that every shell takes."""
    return "headrace worker --runtime " + (f'"{runtime}"' if " " in runtime else runtime)
