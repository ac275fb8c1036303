"""`headrace validate`."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.folder import FactoryFolder
from factories.definitions.json_text import decode, locate
from factories.definitions.resources import Kind, resource_key
from factories.environments.options import FILE_NAME, read_options
from factories.validation.findings import Finding
from factories.validation.report import validate
from runner.catalog import CATALOG
from studio.cli.folders import find_resource, open_factory
from studio.cli.output import FAILED, SUCCESS, print_json, say
from studio.cli.readiness import as_json, as_lines, readiness_of
from studio.wording import counted


def main(arguments: Namespace) -> int:
    folder = open_factory(arguments.factory)
    report = validate(folder.definitions, CATALOG, (file.error for file in folder.broken))
    only = arguments.needs and find_resource(folder, Kind.PIPELINE, arguments.needs).name
    readiness = readiness_of(folder, report)
    chosen = [each for each in readiness.pipelines if not only or each.name == only]
    findings = [*_misfits(folder), *readiness.findings, *report.findings]
    errors = sum(each.severity == "error" for each in findings)
    if arguments.json:
        listed = [_as_json(finding, folder) for finding in findings]
        print_json({"findings": listed, "pipelines": list(map(as_json, chosen))})
        return FAILED if errors else SUCCESS
    for finding in findings:
        say(describe(finding, folder))
    if lines := list(as_lines(chosen, in_full=arguments.needs is not None)):
        say("\n" * bool(findings) + "\n".join(lines) + "\n")
    if any(item.state == "missing" for each in chosen for item in each.lacking):
        say("`headrace local init` scaffolds what local mode lacks.")
    runnable = sum(pipeline.runnable for pipeline in readiness.pipelines)
    say(
        f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}. "
        f"{runnable} of {counted(len(readiness.pipelines), 'pipeline')} can run."
    )
    return FAILED if errors else SUCCESS


def _misfits(folder: FactoryFolder) -> Iterator[Finding]:
    """Of every environment, so that CI finds one before a deployment does."""
    options = read_options(folder.path)
    for name in options.environments:
        try:
            options.environment(name).require_fit(folder.definitions, CATALOG)
        except DefinitionError as error:
            place = Place(FILE_NAME, ("environments", name, *error.place.path))
            yield Finding("error", place, error.message)


def describe(finding: Finding, folder: FactoryFolder) -> str:
    """It starts with `file:line:`, which editors and CI logs turn into a link."""
    file = _file_of(finding, folder)
    where = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    if folder.packed and not _is_on_our_own_file(finding):
        where += f": {finding.place.resource}"
    elif file in folder.files.values():
        text = decode(file.read_bytes())
        line = text.count("\n", 0, locate(text, finding.place.path)[0]) + 1
        where += f":{line}"
    path = f"\n    at {finding.place.json_path}" if finding.place.path else ""
    return f"{where}: {finding.severity}: {finding.message}{path}"


def _as_json(finding: Finding, folder: FactoryFolder) -> dict[str, str]:
    return {
        "severity": finding.severity,
        "resource": finding.place.resource,
        "file": _file_of(finding, folder).relative_to(folder.path).as_posix(),
        "path": finding.place.json_path,
        "message": finding.message,
    }


def _is_on_our_own_file(finding: Finding) -> bool:
    return finding.place.resource.startswith(("local/", FILE_NAME))


def _file_of(finding: Finding, folder: FactoryFolder) -> Path:
    if _is_on_our_own_file(finding):
        return folder.path / finding.place.resource
    for broken in folder.broken:
        if Finding.of(broken.error) == finding:
            return broken.path
    return folder.files[resource_key(Kind(finding.place.kind), finding.place.name)]
