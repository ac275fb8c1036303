"""Cancelling or rerunning many runs. Each is done or refused by itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from uuid import UUID

from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from factories.models import Version
from runner.engine.decide import UNFINISHED, Status
from runner.engine.runs import cancel_run, parameters_again, start_pipeline
from runner.engine.steps import lock_run
from runner.errors import Failure
from runner.history.runs import REPEATABLE, reruns_of, slice_of
from runner.models import PipelineRun, Purpose
from runner.scheduling.operations import SlicesRefused, set_slices
from runner.scheduling.schedule import Schedule


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Result:
    run: PipelineRun
    refusal: str = ""
    rerun: PipelineRun | None = None
    """A slice has none yet: it runs when its turn comes."""


def purpose_of_rerun(earlier: PipelineRun) -> Purpose:
    return Purpose.DEBUG if earlier.purpose == Purpose.DEBUG else Purpose.MANUAL


def cancel_all(runs: list[PipelineRun]) -> Iterator[Result]:
    for run in runs:
        if run.status == Status.CANCELING:
            yield Result(run, "It is being cancelled already.")
        elif run.status not in UNFINISHED:
            yield Result(run, "It has ended.")
        else:
            cancel_run(run.pk, with_children=True)
            run.refresh_from_db(fields=["status", "ended_at"])
            was_too_late = run.status in (Status.SUCCEEDED, Status.FAILED)
            yield Result(run, "It has ended." if was_too_late else "")


@dataclass(frozen=True)
class Rerunning:
    from_failure: bool
    person: str
    server_url: str
    debug_version: Callable[[], Version]
    """Gives the draft's snapshot, or raises Refused."""

    def all_of(self, runs: list[PipelineRun]) -> Iterator[Result]:
        """Callers come first, then the oldest, so that loads are repeated in their first order."""
        repeated = {run.pk for run in runs if not run.is_latest}
        for run in sorted(runs, key=lambda each: (len(each.callers), each.started_at)):
            try:
                if not repeated.isdisjoint(_ancestors(run)):
                    raise Refused("The run that called it is chosen too, and its rerun covers it.")
                result = self._one(run)
                repeated.add(run.pk)
            except (Refused, SlicesRefused, DefinitionError, Failure) as refusal:
                result = Result(run, str(refusal))
            except PipelineRun.DoesNotExist:
                result = Result(run, "It has just been pruned.")
            yield result

    def _one(self, run: PipelineRun) -> Result:
        if run.status in UNFINISHED:
            raise Refused("It has not ended. Cancel it first.")
        if self.from_failure and run.status == Status.SUCCEEDED:
            raise Refused("It succeeded. Rerun it from the top.")
        if run.purpose == Purpose.SLICE:
            _rerun_slice(run)
            return Result(run)
        if run.purpose not in REPEATABLE:
            raise Refused("A one-time pipeline is not rerun from this list.")
        version = self.debug_version() if run.purpose == Purpose.DEBUG else run.factory.published
        if version is None:
            raise Refused("Nothing is published.")
        with writing():
            # Under its lock, so that a form that is sent twice starts one rerun.
            if not lock_run(run.pk).is_latest:
                raise Refused("It has been rerun already. Choose the latest run of its group.")
            rerun = start_pipeline(
                version,
                run.pipeline_name,
                environment=run.environment,
                purpose=purpose_of_rerun(run),
                invoked_by=self.person,
                parameters=parameters_again(run, version, {}),
                server_url=self.server_url,
                earlier=run,
                start="" if self.from_failure else None,
            )
            if rerun.status == Status.FAILED and not rerun.attempts_begun:
                raise Refused(rerun.message)
            # A new parameter, or a new type for one, has started another group.
            PipelineRun.objects.filter(pk=run.pk).update(is_latest=False)
        return Result(run, rerun=rerun)


def _ancestors(run: PipelineRun) -> Iterator[UUID]:
    parent_id = run.parent_id
    while parent_id:
        yield parent_id
        parent_id = (
            PipelineRun.objects.filter(pk=parent_id).values_list("parent", flat=True).first()
        )


def _rerun_slice(run: PipelineRun) -> None:
    made, schedule = slice_of(run), Schedule.released(run.factory, run.environment)
    if made is None or schedule is None:
        raise Refused("It has no slice to rerun.")
    dataset = schedule.production.definitions.require(Kind.DATASET, made.dataset_name)
    with writing():
        run.factory.lock()
        if reruns_of(run)[0] != run:
            raise Refused("Its slice has run again since. Choose the slice's latest run.")
        if schedule.ledger(dataset).untaken(made.window):
            raise Refused("Its slice is waiting to run again already.")
        set_slices(schedule, [dataset], made.window)
