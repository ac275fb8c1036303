"""The alerts that runs, trigger runs and checks raise by how they ended."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from uuid import UUID

from factories.definitions.production import Production
from factories.definitions.references import references
from factories.definitions.resources import Definitions, Kind, Resource
from factories.models import Factory
from factories.publishing import release_of
from factories.versions import definitions_of
from runner.engine.decide import Status
from runner.models import PipelineRun, SliceCheck, TriggerRun
from runner.models.triggers import MISSED
from runner.monitoring import links
from runner.monitoring.alerts.wording import cause, run_in_words, when
from runner.monitoring.endings import RUN_COLUMNS, EndedRun
from runner.monitoring.models import Alert, AlertRule, Event


def alerts_about(
    rules: list[AlertRule],
    runs: list[EndedRun],
    firings: list[tuple[TriggerRun, bool]],
    checks: list[SliceCheck],
) -> Iterator[Alert]:
    for factory in Factory.objects.filter(pk__in={rule.factory_id for rule in rules}):
        its_rules = [rule for rule in rules if rule.factory_id == factory.pk]
        # Spares an old database's backlog the look at parents and children.
        oldest = min(rule.since for rule in its_rules)
        news = _News(
            factory,
            its_rules[0].environment,
            [run for run in runs if run.factory_id == factory.pk and run.ended_at >= oldest],
        )
        for rule in its_rules:
            yield from news.of_failed_runs(rule) if rule.on_failure else ()
            yield from news.of_empty_copies(rule) if rule.on_zero_rows else ()
            for firing, has_runs in firings:
                if firing.factory_id == factory.pk and not has_runs:
                    yield from news.of_trigger_run(rule, firing)
            for check in checks:
                if check.factory_id == factory.pk and rule.on_failure:
                    yield from news.of_check(rule, check)


class _News:
    def __init__(self, factory: Factory, environment: str, runs: list[EndedRun]) -> None:
        self._factory, self._environment, self._runs = factory, environment, runs

    def of_failed_runs(self, rule: AlertRule) -> Iterator[Alert]:
        """A child that fails while its parent runs is left until the parent ends.

        If the parent has failed by then, its own alert tells of both.
        """
        for run in self._runs:
            if not rule.covers(run.pipeline_name) or run.ended_at < rule.since:
                continue
            if run.status != Status.FAILED:
                for children in self._failed_children[run.id].values():
                    if due := [each for each in children if _is_left_to(run, each, rule)]:
                        yield self._failure(rule, due[-1], len(due))
            elif not self._is_left_to_parent(run, rule):
                yield self._failure(rule, run)

    def of_empty_copies(self, rule: AlertRule) -> Iterator[Alert]:
        for run in self._runs:
            if run.empty_copies and run.ended_at >= rule.since and rule.covers(run.pipeline_name):
                names = ", ".join(dict.fromkeys(run.empty_copies))
                count = len(run.empty_copies)
                detail = f"{names} succeeded with nothing to copy"
                detail += f", {count:,} times in all." if count > 1 else "."
                yield self._of_run(
                    rule, Event.ZERO_ROWS, run, "copied no rows", detail=cause(detail)
                )

    def of_trigger_run(self, rule: AlertRule, firing: TriggerRun) -> Iterator[Alert]:
        if firing.status == Status.FAILED and rule.on_failure:
            event, title = Event.FAILED, f"The trigger {firing.trigger_name} could not start a run"
        elif firing.status == MISSED and rule.late_minutes:
            event, title = Event.MISSED, f"The trigger {firing.trigger_name} missed its time"
        else:
            return
        trigger = self._definitions.find(Kind.TRIGGER, firing.trigger_name)
        if firing.ended_at and firing.ended_at >= rule.since and rule.covers(*_started_by(trigger)):
            moment = firing.window_start or firing.scheduled_at
            yield Alert(
                rule=rule,
                event=event,
                kind=Kind.TRIGGER,
                name=firing.trigger_name,
                title=f"{title} (for {when(moment)})" if moment else title,
                detail=cause(firing.message),
                path=links.trigger_run_path(self._factory, firing.pk),
                at=firing.ended_at,
            )

    def of_check(self, rule: AlertRule, check: SliceCheck) -> Iterator[Alert]:
        dataset = next((each for each in self._definitions if each.key == check.dataset_key), None)
        if dataset is None:
            return
        consumers = [producer for producer, _ in self._production.consumers(dataset)]
        users = self._production.of_dataset(dataset) or consumers
        if rule.covers(*(each.pipeline for each in users)):
            yield Alert(
                rule=rule,
                event=Event.FAILED,
                kind=Kind.DATASET,
                name=dataset.name,
                title=f"The slice of {dataset.name} for {when(check.start)} failed validation",
                detail=cause(check.message),
                path=links.slice_path(self._factory, dataset.name, check.start),
            )

    def _is_left_to_parent(self, run: EndedRun, rule: AlertRule) -> bool:
        if run.parent_id not in self._parents:
            return False
        name, ended_at = self._parents[run.parent_id]
        return rule.covers(name) and (ended_at is None or ended_at >= run.ended_at)

    def _failure(self, rule: AlertRule, run: EndedRun, count: int = 1) -> Alert:
        detail = cause(run.message)
        return self._of_run(rule, Event.FAILED, run, "failed", detail=detail, count=count)

    def _of_run(self, rule: AlertRule, event: Event, run: EndedRun, did: str, **rest: Any) -> Alert:
        return Alert(
            rule=rule,
            event=event,
            kind=Kind.PIPELINE,
            name=run.pipeline_name,
            title=f"{run_in_words(run.pipeline_name, run.only_activity, run.window)} {did}",
            run_id=run.id,
            path=links.run_path(self._factory, run.id),
            at=run.ended_at,
            **rest,
        )

    @cached_property
    def _parents(self) -> dict[UUID | None, tuple[str, Any]]:
        ids = {run.parent_id for run in self._runs if run.parent_id and run.status == Status.FAILED}
        rows = PipelineRun.objects.filter(pk__in=ids).values_list("pk", "pipeline_name", "ended_at")
        return {pk: (name, ended_at) for pk, name, ended_at in rows}

    @cached_property
    def _failed_children(self) -> defaultdict[UUID | None, defaultdict[str, list[EndedRun]]]:
        """By parent and pipeline, the oldest first."""
        parents = [run.id for run in self._runs if run.status != Status.FAILED]
        children = PipelineRun.objects.filter(parent__in=parents)
        # Not `status=`, for which SQLite would read every failed run by the index on status.
        failed = children.filter(status__startswith=Status.FAILED).order_by("ended_at")
        found: defaultdict[Any, Any] = defaultdict(lambda: defaultdict(list))
        for child in (EndedRun(*row) for row in failed.values_list(*RUN_COLUMNS)):
            found[child.parent_id][child.pipeline_name].append(child)
        return found

    @cached_property
    def _definitions(self) -> Definitions:
        release = release_of(self._factory, self._environment)
        if release is None:
            return Definitions(self._factory.version_of_adf, [])
        return definitions_of(release.version_id)

    @cached_property
    def _production(self) -> Production:
        return Production.of(self._definitions)


def _is_left_to(parent: EndedRun, child: EndedRun, rule: AlertRule) -> bool:
    return rule.since <= child.ended_at <= parent.ended_at and rule.covers(child.pipeline_name)


def _started_by(trigger: Resource | None) -> list[str]:
    found = references(trigger) if trigger else ()
    return [each.name for each in found if each.kind == Kind.PIPELINE]
