"""Whether a pipeline or a trigger has an error in its reach, which keeps it from running."""

from functools import lru_cache
from uuid import UUID

from factories.definitions.resources import Kind
from factories.definitions.views import Trigger
from factories.validation.report import validate_pipeline
from factories.validation.rules import check_resource
from factories.versions import definitions_of
from runner.catalog import CATALOG


@lru_cache(maxsize=4096)
def errors_in_reach(version_id: UUID, pipeline_name: str) -> str:
    """One on each line, or nothing."""
    definitions = definitions_of(version_id)
    report = validate_pipeline(
        definitions.require(Kind.PIPELINE, pipeline_name), definitions, CATALOG
    )
    return "\n".join(f"{error.place}: {error.message}" for error in report.errors)


@lru_cache(maxsize=4096)
def errors_of_trigger(version_id: UUID, name: str, *, with_pipelines: bool) -> str:
    """The first reason why it cannot fire, or nothing."""
    definitions = definitions_of(version_id)
    trigger = definitions.require(Kind.TRIGGER, name)
    for finding in check_resource(trigger, definitions, CATALOG):
        # A fault in a parameter's expression fails only the trigger run that meets it.
        if finding.severity == "error" or finding.unsupported.startswith("the trigger type"):
            return f"{finding.place}: {finding.message}"
    pipelines = [target.pipeline.name for target in Trigger.of(trigger).targets]
    if not pipelines:
        return "It names no pipeline."
    errors = (errors_in_reach(version_id, each) for each in pipelines if with_pipelines)
    return next(filter(None, errors), "").partition("\n")[0]
