"""`headrace validate`."""

import gc
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from factories.definitions.folder import FactoryFolder
from factories.definitions.json_text import decode, locate
from factories.definitions.resources import Kind, resource_key
from factories.validation.findings import Finding
from factories.validation.report import validate
from runner.catalog import CATALOG
from studio.cli.folders import open_factory
from studio.cli.output import FAILED, SUCCESS, print_json, say
from studio.wording import counted


def main(arguments: Namespace) -> int:
    # All that is read stays in use, so searching it for garbage is wasted.
    gc.set_threshold(500_000)
    folder = open_factory(arguments.factory)
    report = validate(folder.definitions, CATALOG, (file.error for file in folder.broken))
    if arguments.json:
        findings = [_as_json(finding, folder) for finding in report.findings]
        print_json({"findings": findings, "pipelines": [asdict(p) for p in report.pipelines]})
    else:
        for finding in report.findings:
            say(describe(finding, folder))
        errors = len(report.errors)
        runnable = sum(pipeline.runnable for pipeline in report.pipelines)
        say(
            f"{counted(errors, 'error')}, {counted(len(report.findings) - errors, 'warning')}. "
            f"{runnable} of {counted(len(report.pipelines), 'pipeline')} can run."
        )
    return FAILED if report.errors else SUCCESS


def describe(finding: Finding, folder: FactoryFolder) -> str:
    """It starts with `file:line:`, which editors and CI logs turn into a link."""
    file = _file_of(finding, folder)
    where = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    if folder.packed:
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


def _file_of(finding: Finding, folder: FactoryFolder) -> Path:
    for broken in folder.broken:
        if Finding.of(broken.error) == finding:
            return broken.path
    return folder.files[resource_key(Kind(finding.place.kind), finding.place.name)]
