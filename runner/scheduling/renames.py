"""What hangs on a resource's name. It moves with a rename, and what cannot move is said first."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, QuerySet

from factories.changes import Change, Renames
from factories.definitions.following import with_new_names
from factories.definitions.renaming import activities_in, member
from factories.definitions.resources import Definitions, Kind, Resource, resource_key
from factories.definitions.usage import writers_of
from factories.environments.environment import LOCAL
from factories.models import Factory, Version
from factories.versions import revealed
from runner.models import (
    Backfill,
    OneTimePipeline,
    SliceCheck,
    SliceRange,
    SliceRun,
    TriggerRun,
    TriggerState,
)
from runner.scheduling.schedule import Schedule

_KEY_COLUMNS: dict[type[Model], str] = {
    **dict.fromkeys((SliceRange, SliceRun, SliceCheck, Backfill), "dataset_key"),
    **dict.fromkeys((TriggerState, TriggerRun), "trigger_key"),
}
_NAME_COLUMNS: dict[type[Model], str] = {SliceRun: "dataset_name", TriggerRun: "trigger_name"}


@dataclass(frozen=True)
class Consequence:
    words: str
    is_risk: bool = True


def _rows(model: type[Model], factory: Factory, environment: str) -> QuerySet[Any]:
    return model._default_manager.filter(factory=factory, environment=environment)


def carry_over(schedule: Schedule, renames: Renames) -> None:
    """It needs the factory's lock, and comes before deleted resources are forgotten."""
    moved = {old: each for old, new in renames.items() if (each := schedule.definitions.get(new))}
    if not moved:
        return
    # By way of spare keys, as one resource may take the name that another gives up.
    spare = f"former/{uuid.uuid4().hex}"
    for model, column in _KEY_COLUMNS.items():
        rows = _rows(model, schedule.factory, schedule.environment)
        for number, old in enumerate(moved):
            rows.filter(**{column: old}).update(**{column: f"{spare}/{number}"})
        for number, resource in enumerate(moved.values()):
            # Whatever is still under the new name was a deleted resource's.
            rows.filter(**{column: resource.key}).update(**{column: f"{spare}/{number}/deleted"})
            name = {_NAME_COLUMNS[model]: resource.name} if model in _NAME_COLUMNS else {}
            rows.filter(**{column: f"{spare}/{number}"}).update(**{column: resource.key}, **name)
    _excuse_one_time_pipelines(schedule, {old: each.name for old, each in moved.items()})
    for rule in schedule.factory.alert_rules.filter(environment=schedule.environment):
        found = (moved.get(resource_key(Kind.PIPELINE, name)) for name in rule.pipelines)
        names = [new.name if new else old for new, old in zip(found, rule.pipelines, strict=True)]
        if names != rule.pipelines:
            rule.pipelines = names
            rule.save(update_fields=["pipelines"])


def _excuse_one_time_pipelines(schedule: Schedule, names: dict[str, str]) -> None:
    """One that has run may not change, but following a rename is no change."""
    ids = Version.objects.get(pk=schedule.version_id).revision_ids
    for record in _rows(OneTimePipeline, schedule.factory, schedule.environment):
        key = record.pipeline_key
        earlier = revealed({key: record.revision_id})[key]
        if with_new_names(earlier, names) == schedule.definitions.get(key):
            record.revision_id = ids[key]
            record.save(update_fields=["revision_id"])


def consequences(
    factory: Factory, environment: str, changes: list[Change], after: Definitions
) -> Iterator[Consequence]:
    """What the renames and deletions among the changes will do."""
    leaving = [(c.before, c.after) for c in changes if c.before and not _keeps_its_key(c)]
    if not leaving:
        return

    def keys(model: type[Model], column: str, **without: object) -> set[str]:
        rows = _rows(model, factory, environment).exclude(**without)
        return set(rows.values_list(column, flat=True).distinct())

    with_ranges = keys(SliceRange, "dataset_key")
    started = keys(TriggerState, "trigger_key", started_at=None)
    have_run = keys(OneTimePipeline, "pipeline_key", status="")
    running = {n.casefold() for n in keys(SliceRun, "run__pipeline_name", is_active=False)}
    for old, new in leaving:
        parts = "windows" if old.kind is Kind.TRIGGER else "slices"
        if new is None:
            if old.key in with_ranges:
                yield Consequence(
                    f"Deleting '{old.name}' forgets which of its {parts} have run. A new "
                    f"{old.kind.label} in its place runs them all again. To keep them, bring it "
                    "back, and rename it in the studio."
                )
            elif old.key in started:
                yield Consequence(f"'{old.name}' is started. A new trigger in its place is not.")
            continue
        kept = [f"keeps its finished {parts}"] * (old.key in with_ranges)
        if kept := kept + ["stays started"] * (old.key in started):
            yield Consequence(f"'{new.name}' was '{old.name}'. It {' and '.join(kept)}.", False)
        if old.key in with_ranges and _marks_its_rows(new, after):
            yield Consequence(
                f"The rows that were loaded into '{old.name}' carry slice identifiers made from "
                "that name. If you rerun one of those slices, its earlier rows are not deleted."
            )
        if old.key in have_run:
            yield Consequence(f"'{old.name}' is a OneTime pipeline. As '{new.name}' it runs again.")
        if old.kind is Kind.PIPELINE and old.name.casefold() in running:
            yield Consequence(f"The slices that '{old.name}' is running now will be cancelled.")
        if old.kind is Kind.LINKED_SERVICE and environment == LOCAL:
            words = f"If a stand-in is named after '{old.name}', rename it to '{new.name}' too."
            yield Consequence(words, is_risk=False)


def _keeps_its_key(change: Change) -> bool:
    return bool(change.before and change.after and change.before.key == change.after.key)


def _marks_its_rows(dataset: Resource, definitions: Definitions) -> bool:
    return any(
        member(member(member(activity, "typeProperties"), "sink"), "sliceIdentifierColumnName")
        for pipeline in writers_of(definitions, dataset.key)
        for activity in activities_in(pipeline.document)
    )
