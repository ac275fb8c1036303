"""The definitions that a run used, and how they have changed since."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from uuid import UUID

from factories.definitions.differences import Stretches, masked_stretches, masked_text
from factories.definitions.resources import Definitions, Kind, Resource
from factories.validation.report import reach
from factories.versions import definitions_of, same_document
from runner.catalog import CATALOG
from runner.models import PipelineRun


@dataclass(frozen=True)
class Used:
    then: Resource
    now: Resource | None
    """Both have their secrets. Only `text` and `difference` are for people."""

    @cached_property
    def fate(self) -> str:
        if self.now is None:
            return "deleted"
        return "" if same_document(self.then, self.now) else "changed"

    @property
    def text(self) -> str:
        return masked_text(self.then, CATALOG)

    @cached_property
    def difference(self) -> Stretches:
        """Empty if only a secret changed."""
        if self.now is None or not self.fate:
            return []
        return masked_stretches(self.then, self.now, CATALOG)


def used_by(run: PipelineRun, present: Definitions) -> list[Used]:
    """Its pipeline, then all that the pipeline refers to, at any remove."""
    resources = _in_reach(run.version_id, run.pipeline_name)
    return [Used(each, present.find(each.kind, each.name)) for each in resources]


@lru_cache(maxsize=64)
def _in_reach(version_id: UUID, pipeline_name: str) -> list[Resource]:
    definitions = definitions_of(version_id)
    pipeline, *rest = reach(definitions.require(Kind.PIPELINE, pipeline_name), definitions)
    rest.sort(key=lambda each: (list(Kind).index(each.kind), each.key))
    return [pipeline, *rest, *definitions.of_kind(Kind.GLOBAL_PARAMETERS)]
