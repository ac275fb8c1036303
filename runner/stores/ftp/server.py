"""FTP's steps. It has one answer, 550, both for what is missing and for what is forbidden."""

import ftplib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from runner.stores.base import StoreContext
from runner.stores.files import Entry
from runner.stores.ftp.line import Line, Lines
from runner.stores.ftp.listings import Listed, file_entry, from_facts, from_text
from runner.stores.ftp.settings import FtpTarget
from runner.stores.remote.server import Server

_UNKNOWN_COMMAND = ("500", "502", "504")


class FtpServer(Server):
    has_home = True
    is_read_only = True

    def __init__(self, target: FtpTarget, context: StoreContext) -> None:
        self.address = f"ftp://{target.host}:{target.port}"
        self.lines = Lines(target, context)

    def stat(self, path: str) -> Entry | None:
        with self.lines.borrowed() as line:
            return stat_on(line, line.full(path))

    def children(self, folder: str) -> Iterator[Entry]:
        with self.lines.borrowed() as line:
            full = line.full(folder)
            found = [_completed(line, full, each) for each in _listed(line, full)]
        return filter(None, found)

    def is_link(self, path: str) -> bool:
        with self.lines.borrowed() as line, suppress(ftplib.error_perm):
            parent, _, name = line.full(path).rpartition("/")
            line.cwd(parent or "/")
            # Some servers' MLSD gives a link as what it leads to.
            return (name, "link") in (each[:2] for each in _listed_as_text(line))
        return False

    def remove(self, path: str) -> None:
        with self.lines.borrowed() as line:
            line.delete(line.full(path))

    def remove_folder(self, path: str) -> None:
        with self.lines.borrowed() as line:
            line.cwd(line.home)
            line.rmd(line.full(path))

    def name_fault(self, name: str) -> str:
        return "A line break would end the command." if set(name) & set("\r\n") else ""

    def close(self) -> None:
        self.lines.close()


def stat_on(line: Line, full: str) -> Entry | None:
    if entry := _asked(line, full):
        return entry
    # Only the folder above can tell what is forbidden from what is missing.
    parent, _, name = full.rstrip("/").rpartition("/")
    above = stat_on(line, parent or "/") if name else None
    for each in _listed(line, parent or "/") if above and above.is_folder else ():
        if each.name == name and each.kind == "folder":
            return Entry("", is_folder=True)
        if each.name == name and each.kind == "file" and each.size is not None:
            return file_entry("", each.size, each.time)
    return None


def _asked(line: Line, full: str) -> Entry | None:
    with suppress(ftplib.error_perm):
        line.cwd(full)
        return Entry("", is_folder=True)
    with suppress(ftplib.error_perm):
        if (size := line.size(full)) is not None:
            return file_entry("", size, _time(line, full))
    return None


def _time(line: Line, full: str) -> str:
    with suppress(ftplib.error_perm):
        return line.sendcmd(f"MDTM {full}")[4:]
    return ""


def _listed(line: Line, full: str) -> list[Listed]:
    # As an argument, the folder's name would be taken for a pattern.
    line.cwd(full)
    if line.has_mlsd:
        try:
            return list(map(from_facts, line.lines("MLSD")))
        except ftplib.error_perm as error:
            if not str(error).startswith(_UNKNOWN_COMMAND):
                raise
            line.has_mlsd = False
    return _listed_as_text(line)


def _listed_as_text(line: Line) -> list[Listed]:
    """A server that does not know the option takes it for a name, and finds nothing."""
    with suppress(ftplib.error_perm):
        if with_hidden := line.lines("LIST -a"):
            return list(map(from_text, with_hidden))
    return list(map(from_text, line.lines("LIST")))


def _completed(line: Line, folder: str, listed: Listed) -> Entry | None:
    full = f"{folder.rstrip('/')}/{listed.name}"
    if "\r" in listed.name:
        raise OSError(f"the name {listed.name!r} holds a line break")
    if listed.kind == "other" or listed.name in (".", ".."):
        return None
    if listed.kind == "folder":
        return Entry(listed.name, is_folder=True)
    if listed.kind == "file" and listed.size is not None:
        return file_entry(listed.name, listed.size, listed.time or _time(line, full))
    entry = _asked(line, full)
    if entry is None and listed.kind == "file":
        raise OSError(f"the server does not say how long '{listed.name}' is")
    return entry and replace(entry, path=listed.name)
