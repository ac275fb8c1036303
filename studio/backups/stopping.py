"""A restored database does not know what ran after its backup. So nothing may go on unasked."""

from factories import clock
from factories.database import writing
from factories.definitions.periods import with_properties
from factories.definitions.resources import Definitions, Kind
from factories.definitions.slicing import ScheduledPipeline
from factories.models import Factory, Release
from factories.publishing import publish_definitions
from factories.versions import published_definitions
from runner.catalog import CATALOG
from runner.engine.decide import UNFINISHED
from runner.engine.runs import cancel_run
from runner.engine.timers import fire_due_timers
from runner.models import ActivityRun, OneTimePipeline, Phase, PipelineRun, Purpose, TriggerState
from runner.monitoring.models import Process
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.control import stop_trigger
from runner.scheduling.triggers.firing import trigger_of
from studio.access.audit import COMMAND_LINE, record

_AUTHOR = "(restore)"


def stop_work(backup: str) -> list[str]:
    """Gives a line for each thing that it stopped. `backup` names it, as in `the backup of…`."""
    with writing():
        stopped = _stop_triggers(backup)
        for factory in Factory.objects.filter(adf_version=1).order_by("key"):
            stopped += _pause_pipelines(factory)
        stopped += _cancel_runs(backup)
    return stopped


def note_restore(backup: str) -> None:
    with writing():
        # They would show as lost, and would keep the key from being rotated.
        Process.objects.all().delete()
        record(COMMAND_LINE, None, "restored", backup)


def _stop_triggers(backup: str) -> list[str]:
    stopped = []
    for state in TriggerState.objects.exclude(started_at=None).order_by("factory", "trigger_key"):
        release = Release.objects.get(factory=state.factory, environment=state.environment)
        trigger = trigger_of(Schedule.of(release), state)
        stop_trigger(state.factory, state.environment, trigger)
        why = f"A restore stopped it. What it ran after {backup} is not known here."
        TriggerState.objects.filter(pk=state.pk).update(trouble=why)
        stopped.append(f"{state.factory} ({state.environment}): stopped the trigger {trigger.name}")
    return stopped


def _pause_pipelines(factory: Factory) -> list[str]:
    factory.lock()
    published = published_definitions(factory)
    # Such a pipeline cannot be changed, and never starts again by itself.
    begun = OneTimePipeline.objects.filter(factory=factory).exclude(status="")
    begun_keys = set(begun.values_list("pipeline_key", flat=True))
    paused = [
        with_properties(each, isPaused=True)
        for each in published.of_kind(Kind.PIPELINE)
        if each.key not in begun_keys and not ScheduledPipeline(each.properties).is_paused
    ]
    definitions, current, stopped = Definitions(1, [*published, *paused]), factory.published_id, []
    for release in Release.objects.filter(factory=factory).order_by("environment"):
        place = f"{factory} ({release.environment})"
        if release.version_id != current:
            # Pausing an older version would publish it over the newer one.
            release.delete()
            stopped.append(f"{place}: no slice runs until the next Publish")
        elif paused:
            publish_definitions(
                factory, definitions, CATALOG, author=_AUTHOR, environment=release.environment
            )
            stopped += [f"{place}: paused the pipeline {each.name}" for each in paused]
    return stopped


def _cancel_runs(backup: str) -> list[str]:
    unfinished = PipelineRun.objects.filter(status__in=UNFINISHED).exclude(purpose=Purpose.CHECK)
    runs = list(unfinished.select_related("factory").order_by("started_at"))
    for run in runs:
        cancel_run(run.pk)
    # No worker holds these any longer, so their leases need not run out.
    ActivityRun.objects.filter(phase=Phase.CLAIMED).update(due_at=clock.now())
    due = ActivityRun.objects.filter(run__in=unfinished, due_at__lte=clock.now())
    while due.exists() or unfinished.exclude(due_at=None).filter(due_at__lte=clock.now()).exists():
        for environment in {run.environment for run in runs}:
            fire_due_timers(environment)
    why = (
        f"A restore cancelled it. It was under way in {backup}, and may have gone on after that. "
        "Look at its targets before you run it again."
    )
    for run in runs:
        PipelineRun.objects.filter(pk=run.pk).update(message=why)
    return [
        f"{run.factory} ({run.environment}): cancelled the run {run.pk} of {run.pipeline_name}"
        for run in runs
    ]
