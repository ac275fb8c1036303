"""What a pipeline's Add trigger menu offers."""

from contextlib import suppress
from dataclasses import dataclass

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import Trigger
from factories.drafts.base import Draft
from factories.starters import Starter, starters
from factories.versions import published_definitions


@dataclass(frozen=True)
class TriggerMenu:
    is_published: bool
    existing: list[str]
    starters: list[Starter]


def trigger_menu(draft: Draft, pipeline_name: str) -> TriggerMenu:
    definitions = draft.definitions()
    return TriggerMenu(
        published_definitions(draft.factory).find(Kind.PIPELINE, pipeline_name) is not None,
        [each.name for each in definitions.of_kind(Kind.TRIGGER) if _starts(each, pipeline_name)],
        starters(Kind.TRIGGER, definitions, draft.catalog),
    )


def _starts(trigger: Resource, pipeline_name: str) -> bool:
    with suppress(DefinitionError):
        names = [target.pipeline.name.casefold() for target in Trigger.of(trigger).targets]
        return pipeline_name.casefold() in names
    return False
