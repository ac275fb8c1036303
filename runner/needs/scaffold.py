"""`local init`: making the fixtures that the readiness report lists. It only ever adds."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import decode
from factories.definitions.yaml_text import read_yaml
from runner.errors import Failure
from runner.mocks.reading import one_or_many
from runner.mocks.sources import MOCKS_FILE
from runner.needs import stubs
from runner.needs.fixtures import Fixtures
from runner.needs.need import Need
from runner.needs.report import Item, PipelineNeeds
from runner.needs.unknowns import has_gap
from runner.stores.base import LocalFolders
from runner.stores.key_vault.stand_in import SECRETS_FILE, LocalSecrets
from runner.stores.local import workspace
from runner.stores.local.spelling import escape, locate, name_of
from runner.stores.tables import TableName

_BUILT_IN_SCHEMAS = ("", "dbo", "public")


@dataclass
class Scaffolded:
    changed: dict[str, None] = field(default_factory=dict)
    """The files and folders that were made or added to, from the factory's folder."""
    to_do: dict[str, None] = field(default_factory=dict)
    needs_reset: bool = False
    """Whether a database that is built already has got new scripts."""


def scaffold(
    pipelines: Iterable[PipelineNeeds],
    catalog: Catalog,
    local: LocalFolders,
) -> Scaffolded:
    builder = Builder(catalog, local)
    items = {item.need.key: item for pipeline in pipelines for item in pipeline.lacking}
    # Files come before folders, which need no sample once they hold one.
    for item in sorted(items.values(), key=lambda each: each.kind == "folder"):
        try:
            with workspace.reporting(f"make {item.path}"):
                advice = builder.make(item)
        except (Failure, DefinitionError) as error:
            advice = error.message
        except ValueError:
            advice = "It has a character that no file can hold."
        builder.result.to_do[f"{item.path}: {advice}"] = None
    return builder.result


class Builder:
    """Each method returns what is left for a person to do."""

    def __init__(self, catalog: Catalog, local: LocalFolders) -> None:
        self.result = Scaffolded()
        self._catalog, self._local = catalog, local
        self._before = Fixtures(local, catalog)
        self._roots: dict[str, Path] = {}
        self._schemas: set[tuple[Path, str]] = set()

    def make(self, item: Item) -> str:
        if item.kind == "mock":
            return self._mock(item)
        if item.need.is_in_storage:
            return self._files(item)
        if item.state == "unknown":
            return f"Add the {item.kind} {item.name}, whose name or place only a run can tell."
        return self._secret(item) if item.kind == "secret" else self._sql(item)

    def add_script(self, need: Need, text: str) -> None:
        """After one for its schema, if no script makes that yet."""
        root, database = self._root(need.stand_in), self._before.database(need.stand_in)
        if any(each.suffix.lower() == ".sqlproj" for each in database.paths):
            advice = f"Add the {need.kind} {need.name} to the database project."
            raise Failure(workspace.FAULT, advice)
        schema = (need.table and need.table.schema) or ""
        is_there = any(database.find("schema", TableName(None, schema)))
        is_made = (root, schema.casefold()) in self._schemas
        if not (is_there or is_made or schema.casefold() in _BUILT_IN_SCHEMAS):
            self._schemas.add((root, schema.casefold()))
            self._script(root, f"0_{schema}.sql", stubs.schema_script(schema, need.dialect), need)
        self._script(root, f"{need.name}.sql", text, need)

    def _root(self, stand_in: str) -> Path:
        """Two spellings of a new stand-in must make one folder."""
        root = self._local.fixtures / self._before.root(stand_in)
        return self._roots.setdefault(stand_in.casefold(), root)

    def _files(self, item: Item) -> str:
        need, header = item.need, stubs.header_of(item.need, self._catalog)
        parts = [each for each in need.name.split("/") if each]
        if need.stand_in.startswith("http/"):
            parts = list(map(name_of, parts))
        if need.is_pattern or need.kind == "folder":
            parts = [*parts, "*.csv"] if need.kind == "folder" else parts
            parts = [re.sub(r"\*+", "sample", each).replace("?", "0") for each in parts]
        known = next((index for index, each in enumerate(parts) if has_gap(each)), len(parts))
        is_whole = known == len(parts) and not has_gap(need.stand_in)
        if not has_gap(need.stand_in) and item.state != "stub":
            root = self._root(need.stand_in)
            if is_whole and header:
                self._create(locate(root, parts), header)
            else:
                folder = locate(root, parts[: min(known, len(parts) - 1)], is_folder=True)
                if not folder.is_dir():
                    self._create(folder / ".gitkeep", b"")
        if is_whole and header:
            return "Add rows below the header."
        advice = "Add files." if need.kind == "folder" or need.is_pattern else "Add this file."
        names = ", ".join(each.name for each in need.columns[:12])
        more = " and more" * (len(need.columns) > 12)
        return f"{advice} The columns are {names}{more}." if names else advice

    def _sql(self, item: Item) -> str:
        need = item.need
        if item.state != "stub" and need.table:
            self.add_script(need, stubs.script_of(need, need.table, need.columns))
        if item.kind == "procedure":
            return f"Write the body of {item.name}."
        if need.columns and item.state != "stub":
            return f"Give {item.name} any keys and rows that it needs."
        return f"Write the columns of {item.name}."

    def _script(self, root: Path, name: str, text: str, need: Need) -> None:
        if root.is_file():
            self._append(root, ("GO\n" if need.dialect == "tsql" else ";\n") + text)
        else:
            file = root / escape(name)
            # A script of that name that makes something else stays as it is.
            while file.exists():
                file = file.with_stem(f"{file.stem}_")
            self._create(file, text.encode())
        self.result.needs_reset |= (self._local.work / "sql").exists()

    def _secret(self, item: Item) -> str:
        secrets = LocalSecrets(self._local)
        entries = secrets.entries()
        if item.name.lower() not in map(str.lower, entries):
            secrets.hide_from_git()
            text = json.dumps({**entries, item.name: None}, indent=2, ensure_ascii=False)
            self._rewrite(self._local.fixtures / SECRETS_FILE, f"{text}\n".encode())
        return f"Give '{item.name}' a value in place of null."

    def _mock(self, item: Item) -> str:
        file, text = self._local.fixtures / MOCKS_FILE, stubs.mock_of(item.need, item.note)
        if not file.exists():
            self._create(file, text.encode())
        elif item.state != "stub":
            workspace.refuse_links(file, self._local.fixtures.parent)
            count = len(one_or_many(read_yaml(file, item.path)))

            def has_one_more(changed: Path) -> bool:
                with suppress(DefinitionError):
                    return len(read_yaml(changed, item.path).items()) == count + 1
                return False

            if not self._append(file, text, has_one_more):
                return f"Add a mock of {item.activity}. The file is not a plain list to add to."
        return f"Give the mock of {item.activity} the output that the real one has."

    def _create(self, file: Path, content: bytes) -> None:
        workspace.refuse_links(file, self._local.fixtures.parent)
        if ".." in file.relative_to(self._local.fixtures).parts:
            raise Failure(workspace.FAULT, "A path cannot hold '..'.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), file.open("xb") as opened:
            opened.write(content)
            self._note(file)

    def _append(
        self, file: Path, text: str, is_sound: Callable[[Path], bool] = Path.exists
    ) -> bool:
        """In the file's own encoding and line ends."""
        content = file.read_bytes()
        codec = json.detect_encoding(content).removesuffix("-sig")
        codec += "-be" * content.startswith(b"\xfe\xff") + "-le" * content.startswith(b"\xff\xfe")
        added = f"\n{text}".replace("\n", "\r\n" if "\r\n" in decode(content) else "\n")
        return self._rewrite(file, content + added.encode(codec), is_sound)

    def _rewrite(
        self, file: Path, content: bytes, is_sound: Callable[[Path], bool] = Path.exists
    ) -> bool:
        """In one step, so that a failure leaves the file as it was."""
        workspace.refuse_links(file, self._local.fixtures.parent)
        file.parent.mkdir(parents=True, exist_ok=True)
        staged = file.with_name(f".{uuid4().hex}.tmp")
        try:
            staged.touch(file.stat().st_mode if file.exists() else 0o600)
            staged.write_bytes(content)
            if not is_sound(staged):
                return False
            staged.replace(file)
        finally:
            staged.unlink(missing_ok=True)
        self._note(file)
        return True

    def _note(self, file: Path) -> None:
        shown = file.relative_to(self._local.fixtures.parent).as_posix()
        self.result.changed[shown.removesuffix(".gitkeep")] = None
