"""Whether a pipeline has an error in its reach, which keeps it from running."""

from functools import lru_cache
from uuid import UUID

from factories.definitions.resources import Kind
from factories.validation.report import validate_pipeline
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
