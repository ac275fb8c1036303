"""Whether `local/` has what is needed, and where it goes. Nothing here writes."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from factories.catalog import Catalog
from runner.errors import Failure
from runner.mocks.sources import MOCKS_FILE
from runner.needs import stubs
from runner.needs.need import Need, matcher
from runner.needs.sql_names import mentions
from runner.needs.unknowns import GAP, has_gap
from runner.stores.base import LocalFolders
from runner.stores.key_vault.stand_in import SECRETS_FILE, LocalSecrets
from runner.stores.local import scripts
from runner.stores.local.spelling import escape, fold, name_of
from runner.stores.tables import TableName

State = Literal["present", "stub", "missing", "unknown"]
"""`unknown` has gaps, and nothing that is there would fit them."""


class Database:
    """What a stand-in's scripts create."""

    def __init__(self, paths: tuple[Path, ...]) -> None:
        self.paths = paths
        self.texts: dict[Path, str] = {}
        self.objects: dict[tuple[str, str], list[tuple[TableName, Path, bool]]] = {}
        """By kind and bare name. The flag marks a stub."""
        for path in paths:
            with suppress(Failure, OSError):
                self._read(path)

    def find(self, kind: str, name: TableName) -> Iterator[tuple[Path, bool]]:
        schema, table = (
            matcher((each or "").casefold(), False) for each in (name.schema, name.table)
        )
        is_open = has_gap(name.table)
        keys = self.objects if is_open else [(kind, name.table.casefold())]
        for key in keys:
            if key[0] == kind and table.fullmatch(key[1]):
                for found, path, is_stub in self.objects.get(key, ()):
                    spellings = [found.schema] if found.schema else ["dbo", "public", ""]
                    if not name.schema or any(schema.fullmatch(s.casefold()) for s in spellings):
                        yield path, is_stub

    def _read(self, path: Path) -> None:
        text = self.texts[path] = scripts.read(path)
        created = [each for each in mentions(text) if each.is_created]
        for each, end in zip(created, [*(e.at for e in created[1:]), len(text)], strict=False):
            is_stub = f"{stubs.STUB}. Write its body" in text[each.at : end]
            key = (each.kind, each.name.table.casefold())
            self.objects.setdefault(key, []).append((each.name, path, is_stub))


class Fixtures:
    def __init__(self, local: LocalFolders, catalog: Catalog) -> None:
        self._local, self._catalog = local, catalog
        self._listings: dict[Path, list[Path]] = {}
        self._databases: dict[str, Database] = {}

    def look_for(self, need: Need) -> tuple[State, str]:
        """With its path under `local/`, which may hold gaps."""
        if need.kind == "mock":
            return "missing", MOCKS_FILE
        try:
            if need.kind == "secret":
                state, path = self._secret(need), SECRETS_FILE
            else:
                state, path = self._in_storage(need) if need.is_in_storage else self._in_sql(need)
        except (Failure, OSError):
            state, path = "missing", SECRETS_FILE if need.kind == "secret" else need.stand_in
        is_open = state == "missing" and has_gap(need.stand_in + need.name)
        return "unknown" if is_open else state, path

    def database(self, stand_in: str) -> Database:
        if (key := fold(stand_in)) not in self._databases:
            name = stand_in.partition("/")[2]
            found = scripts.Scripts.find(self._local, name).paths
            self._databases[key] = Database(found)
        return self._databases[key]

    def root(self, stand_in: str) -> str:
        """As it is spelled on disk. For a database, that may be its one script."""
        kind, _, name = stand_in.partition("/")
        wanted = {fold(name), fold(escape(name)), *[fold(f"{name}.sql")] * (kind == "sql")}
        found = (each.name for each in self._list(self._local.fixtures / kind))
        return f"{kind}/{next((each for each in found if fold(each) in wanted), escape(name))}"

    def _secret(self, need: Need) -> State:
        known = LocalSecrets(self._local, may_write=False).of_vault([need.stand_in])
        is_there = any(map(matcher(need.name.lower(), False).fullmatch, known))
        return "present" if is_there else "missing"

    def _in_sql(self, need: Need) -> tuple[State, str]:
        root = self.root(need.stand_in)
        for stand_in in self._candidates(need.stand_in):
            database = self.database(stand_in.removesuffix(".sql"))
            for path, is_stub in database.find(need.kind, need.table or TableName(None, need.name)):
                if has_gap(need.stand_in + need.name):
                    return "present", root
                return "stub" if is_stub else "present", self._relative(path)
            for path, text in database.texts.items():
                if stubs.heading(need) in text:
                    return "stub", self._relative(path)
        if (self._local.fixtures / root).is_file():
            return "missing", root
        return "missing", f"{root}/{'' if has_gap(need.name) else escape(f'{need.name}.sql')}"

    def _candidates(self, stand_in: str) -> list[str]:
        if not has_gap(stand_in):
            return [stand_in]
        kind, _, name = stand_in.partition("/")
        names = (each.name for each in self._list(self._local.fixtures / kind))
        fits = matcher(name.casefold(), False).fullmatch
        return [f"{kind}/{each}" for each in names if fits(each.casefold().removesuffix(".sql"))]

    def _in_storage(self, need: Need) -> tuple[State, str]:
        parts = need.name.split("/") if need.name else []
        if need.stand_in.startswith("http/"):
            parts = list(map(name_of, parts))
        spelled = (_spelled(part, need.is_pattern) for part in parts)
        path = "/".join([self.root(need.stand_in), *spelled]) + "/" * (need.kind == "folder")
        roots = [self._local.fixtures / self.root(each) for each in self._candidates(need.stand_in)]
        found = [each for root in roots for each in self._matching(root, parts, need)]
        if need.kind == "folder":
            files = (file for each in found for file in self._files_below(each))
        else:
            files = (each for each in found if each.is_file())
        state: State = (
            "stub" if need.kind == "folder" and any(map(Path.is_dir, found)) else "missing"
        )
        for file in files:
            header = stubs.header_of(need, self._catalog)
            if not header or file.stat().st_size != len(header) or file.read_bytes() != header:
                return "present", path
            state = "stub"
        return state, path

    def _matching(self, folder: Path, parts: list[str], need: Need) -> Iterator[Path]:
        if not parts:
            yield folder
            return
        fits, is_last = matcher(parts[0], need.is_pattern).fullmatch, len(parts) == 1
        # A gap may stand for several folders, and a pattern's files may be in any below.
        goes_deeper = GAP.search(parts[0]) or (is_last and need.is_pattern)
        for entry in self._list(folder):
            name = name_of(entry.name)
            is_reply = is_last and need.stand_in.startswith("http/")
            if fits(name) or (is_reply and fits(name.partition("@")[0].removesuffix(".json"))):
                yield from self._matching(entry, parts[1:], need)
            if goes_deeper:
                yield from self._matching(entry, parts, need)

    def _files_below(self, path: Path) -> Iterator[Path]:
        if path.is_file():
            yield path
        for entry in self._list(path):
            yield from self._files_below(entry)

    def _list(self, folder: Path) -> list[Path]:
        if folder not in self._listings:
            entries = sorted(folder.iterdir()) if folder.is_dir() else []
            self._listings[folder] = [
                each for each in entries if each.name != ".gitkeep" and not each.is_symlink()
            ]
        return self._listings[folder]

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._local.fixtures).as_posix()


def _spelled(part: str, is_pattern: bool) -> str:
    spelling = escape(part)
    return spelling.replace("%2A", "*").replace("%3F", "?") if is_pattern else spelling
