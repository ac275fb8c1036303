"""The runtimes that a factory needs, and the processes that are there to serve them."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from factories.environments.environment import DEFAULT_QUEUE
from factories.environments.stored import current_environment, environment_of
from factories.models import Factory
from runner.engine.queues import queues_in
from runner.monitoring.health import health_of
from studio.frame.requests import draft_of
from studio.wording import worker_command


def page(request: HttpRequest, factory: Factory) -> HttpResponse:
    draft, name = draft_of(request, factory), current_environment()
    health = health_of(name)
    needed = queues_in(draft.definitions(), environment_of(draft.factory, name))
    waiting = health.queue_of(factory.pk).waiting_by_queue
    runtimes = [
        {
            "name": queue or DEFAULT_QUEUE,
            "command": worker_command(queue or DEFAULT_QUEUE),
            "pipelines": needed.get(queue, []),
            "waiting": waiting.get(queue, 0),
            "workers": health.workers.takes(queue),
        }
        for queue in sorted({"", *needed, *waiting})
    ]
    context = {
        "factory": factory,
        "runtimes": runtimes,
        "processes": [*health.workers.known, *health.schedulers.known],
        "has_broker": bool(settings.HEADRACE_BROKER_URL),
    }
    return render(request, "manage/workers.html", context)
