"""The "mark done up to" fields that stand beside a backlog."""

from datetime import datetime

from django.http import HttpRequest

from factories.definitions.resources import Kind
from factories.definitions.times import parse_time
from factories.drafts.base import DraftError
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.scheduling.operations import mark_done_until
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from studio.access.audit import audit
from studio.wording import counted

_PREFIX = "done-until/"


def posted_done_until(request: HttpRequest) -> dict[str, datetime]:
    """By the dataset's or the trigger's name. Raises DraftError."""
    try:
        return {
            field.removeprefix(_PREFIX): max(map(parse_time, filter(None, texts)))
            for field, texts in request.POST.lists()
            if field.startswith(_PREFIX) and any(texts)
        }
    except ValueError as error:
        raise DraftError(str(error)) from None


def mark_done_as_posted(request: HttpRequest, factory: Factory) -> None:
    """In the transaction that publishes, so that no slice slips in between."""
    schedule = Schedule.released(factory, current_environment())
    if schedule is None:
        return
    for name, moment in posted_done_until(request).items():
        dataset = schedule.definitions.require(Kind.DATASET, name)
        if count := mark_done_until(DatasetSlices(schedule, dataset), moment):
            audit(request, factory, "marked done", f"{counted(count, 'slice')} of {dataset.name}")
