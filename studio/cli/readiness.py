"""The readiness report of a folder, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from factories.definitions.folder import FactoryFolder
from factories.definitions.node import JsonObject
from factories.environments.environment import LOCAL
from factories.environments.options import read_options
from factories.validation.report import Report
from runner.catalog import CATALOG
from runner.needs.report import CULTURE_ADVICE, Item, PipelineNeeds, Readiness, assess
from studio.cli.folders import enter, stand_ins_of
from studio.wording import counted

MOST_LISTED = 5


def readiness_of(folder: FactoryFolder, report: Report) -> Readiness:
    seen, environment = enter(LOCAL, folder)
    local, culture = stand_ins_of(seen, environment), read_options(folder.path).culture
    return assess(seen.definitions, CATALOG, report, local, environment, culture)


def as_json(pipeline: PipelineNeeds) -> JsonObject:
    keys = ("kind", "name", "path", "state", "activity", "note")
    return {
        "name": pipeline.name,
        "runnable": pipeline.runnable,
        "unsupported": pipeline.unsupported,
        "ready": pipeline.is_ready,
        "obstacles": pipeline.obstacles,
        "parameters": pipeline.parameters,
        "needs": [{key: getattr(item, key) for key in keys} for item in pipeline.items],
        "credentials": [
            {"linkedService": each.linked_service, "kind": each.kind, "advice": each.advice}
            for each in pipeline.credentials
        ],
        "conversions": [asdict(each) for each in pipeline.conversions],
    }


def as_lines(pipelines: list[PipelineNeeds], *, in_full: bool) -> Iterator[str]:
    """Unless `in_full`, only the first few things that each pipeline lacks."""
    for pipeline in pipelines:
        items = pipeline.items if in_full else pipeline.lacking[:MOST_LISTED]
        if pipeline.runnable and pipeline.is_ready and not in_full:
            continue
        yield f"{pipeline.name}: {_verdict(pipeline)}"
        yield from map(_line, items)
        if not in_full and (more := len(pipeline.lacking) - len(items)):
            yield f"    and {more} more, which --needs lists"
    for each in dict.fromkeys(c for pipeline in pipelines for c in pipeline.conversions):
        yield f"{each.activity} needs a culture for {', '.join(each.columns)}. {CULTURE_ADVICE}"
    credentials = dict.fromkeys(c for pipeline in pipelines for c in pipeline.credentials)
    if credentials:
        yield "Only Azure can read these credentials, which local mode does without:"
    for credential in credentials:
        yield f"    {credential.linked_service}, {credential.kind}: {credential.advice}"


def _verdict(pipeline: PipelineNeeds) -> str:
    said = ["It has errors."] * pipeline.has_errors + pipeline.obstacles
    if pipeline.unsupported:
        said.append(f"Headrace lacks {', '.join(pipeline.unsupported)}.")
    if pipeline.lacking:
        said.append(f"Local mode needs {counted(len(pipeline.lacking), 'more thing')}.")
    said += ["It is ready for local mode."] * pipeline.is_ready
    if pipeline.parameters:
        said.append(f"A run must give it {', '.join(pipeline.parameters)}.")
    return " ".join(said)


def _line(item: Item) -> str:
    named = "" if item.need.is_in_storage else f"{item.name} in "
    return f"    {item.state:<8}{item.kind:<11}{named}{item.path}  {item.note}".rstrip()
