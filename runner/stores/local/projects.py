"""Which of a fixture's scripts run, and their text once SQLCMD's lines are dealt with."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from runner.errors import Failure
from runner.stores.local import scripts, workspace

_COMMAND = re.compile(r"\s*:(r|setvar|on\s+error)\s+(.*?)\s*", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\((\w+)\)")
# Strings, quoted names and comments, in which a line that looks like a command is none.
_QUOTED = re.compile(r"""'[^']*'|"[^"\n]*"|\[[^\]\n]*\]|--[^\n]*|/\*.*?\*/""", re.DOTALL)
MOST_ADDED = 64 << 20
_COST_OF_AN_INCLUDE = 16_000
_STAGES = ("PreDeploy", "Build", "PostDeploy")


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    lines: Sequence[tuple[Path, int]] = ()
    """Where each line is from, if some are from other files."""

    def place(self, line: int | None) -> str:
        if not line:
            return str(self.path)
        path, own = self.lines[line - 1] if line <= len(self.lines) else (self.path, line)
        return f"{path}, line {own}"


def stages(paths: Sequence[Path], database: str, dialect: str) -> Iterator[list[Source]]:
    projects = [path for path in paths if path.suffix.lower() == ".sqlproj"]
    files = [path for path in paths if path not in projects]
    if dialect != "tsql":
        yield [Source(path, scripts.read(path)) for path in files]
    elif not projects:
        sources = [_Sqlcmd(files, {}).source(path) for path in files]
        included = {path for each in sources for path, _ in each.lines if path != each.path}
        yield [each for each in sources if each.path not in included]
    elif len(projects) > 1:
        raise _fault(f"{projects[0]} and {projects[1]} are both projects. Keep one for a database.")
    else:
        project = _Project(projects[0], files)
        variables = {"databasename": database, **project.variables()}
        for stage in _STAGES:
            yield [_Sqlcmd(files, variables).source(path) for path in project.files(stage)]


def _fault(message: str) -> Failure:
    return Failure(workspace.FAULT, message)


def _spelled(path: Path, written: str = "") -> str:
    """As Windows would match it, which is where these files are written."""
    parts: list[str] = []
    for part in (*path.parts, *re.split(r"[\\/]+", written)):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part.casefold())
    return "/".join(parts)


class _Project:
    """A `.sqlproj`: the older kind lists its files, and the SDK kind takes all but some."""

    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        self._path, self._files = path, files
        self._spellings = {each: _spelled(each) for each in files}
        try:
            self._root = ElementTree.fromstring(path.read_bytes())
        except ElementTree.ParseError as error:
            raise _fault(f"{path}: the project is not valid XML ({error}).") from None

    def variables(self) -> dict[str, str]:
        return {
            each.get("Include", "").lower(): value
            for each in self._root.iterfind(".//{*}SqlCmdVariable")
            if (value := each.findtext("{*}DefaultValue"))
        }

    def files(self, stage: str) -> list[Path]:
        chosen = self._listed(stage, "Include")
        if stage == "Build" and (self._root.get("Sdk") or self._root.find("{*}Sdk") is not None):
            others = [self._listed(item, "Include") for item in ("PreDeploy", "PostDeploy", "None")]
            outputs = [self._matching(f"{folder}/**") for folder in ("bin", "obj")]
            chosen |= self._matching("**").difference(*others, *outputs)
        chosen -= self._listed(stage, "Remove")
        return [path for path in self._files if path in chosen]

    def _listed(self, item: str, attribute: str) -> set[Path]:
        found: set[Path] = set()
        for each in self._root.iterfind(f".//{{*}}{item}"):
            for written in filter(None, each.get(attribute, "").split(";")):
                matching = self._matching(unquote(written))
                is_needed = item in _STAGES and attribute == "Include" and "*" not in written
                if is_needed and not matching:
                    raise _fault(f"{self._path}: '{written}' is not among the fixture's scripts.")
                found |= matching
        return found

    def _matching(self, written: str) -> set[Path]:
        pattern = re.escape(_spelled(self._path.parent, written))
        for wild, regex in ((r"\*\*/", "(.*/)?"), (r"\*\*", ".*"), (r"\*", "[^/]*")):
            pattern = pattern.replace(wild, regex)
        return {path for path, name in self._spellings.items() if re.fullmatch(pattern, name)}


class _Sqlcmd:
    """`:r` reaches only the fixture's own scripts, and no other command runs."""

    def __init__(self, files: Sequence[Path], variables: dict[str, str]) -> None:
        self._files, self._variables = files, dict(variables)
        self._added = 0

    def _add(self, text: str, path: Path, cost: int = 0) -> str:
        """Variables or includes that each use the last one twice would fill the memory."""
        self._added += len(text) + cost
        if self._added > MOST_ADDED:
            raise _fault(f"{path}: its variables and includes add over {MOST_ADDED >> 20} MB.")
        return text

    def source(self, path: Path) -> Source:
        text = scripts.read(path)
        if not re.search(r"(?m)^\s*:|\$\(", text):
            return Source(path, text)
        lines = list(self._lines(path, ()))
        return Source(path, "\n".join(text for text, _ in lines), [place for _, place in lines])

    def _lines(self, path: Path, above: tuple[Path, ...]) -> Iterator[tuple[str, tuple[Path, int]]]:
        text = scripts.read(path)
        if above:
            self._add(text, above[0], _COST_OF_AN_INCLUDE)
        bare = _QUOTED.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text).split("\n")
        for number, (line, code) in enumerate(zip(text.split("\n"), bare, strict=True), 1):
            line = _VARIABLE.sub(
                lambda v: self._add(self._variables.get(v[1].lower(), v[0]), path), line
            )
            command = _COMMAND.fullmatch(line) if code.lstrip().startswith(":") else None
            yield "" if command else line, (path, number)
            if command and command[1].lower() == "setvar":
                name, *value = command[2].split(None, 1)
                self._variables[name.lower()] = "".join(value).strip('"')
            elif command and command[1].lower() == "r":
                written = re.sub(r"\s+--.*", "", command[2]).strip('"')
                wanted = _spelled(path.parent, written)
                found = next((each for each in self._files if _spelled(each) == wanted), None)
                if found is None or found in (*above, path):
                    cause = "includes itself" if found else "is not among the fixture's scripts"
                    raise _fault(f"{path}, line {number}: '{written}' {cause}.")
                yield from self._lines(found, (*above, path))
