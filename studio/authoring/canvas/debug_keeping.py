"""Keeping something of a debug run in local mode: an output as a pin, or all of it as a test."""

from collections.abc import Callable
from functools import wraps
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse

from factories.definitions.errors import DefinitionError
from factories.environments.environment import LOCAL
from factories.models import Factory
from runner.environments import local_folders
from runner.errors import Failure
from runner.mocks.pins import set_pin
from runner.models import PipelineRun
from runner.testing.recording import save_as_test
from studio.access.audit import audit
from studio.access.rules import View
from studio.authoring.canvas.debug_pane import can_be_pinned
from studio.authoring.canvas.debug_views import debug_run, identifier


def _keeping(keep: Callable[[HttpRequest, PipelineRun], dict[str, str]]) -> View:
    @wraps(keep)
    def respond(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
        run = debug_run(factory, run_id)
        if run.environment != LOCAL:
            raise Http404
        try:
            return JsonResponse(keep(request, run))
        except (DefinitionError, Failure) as refusal:
            return JsonResponse({"refusal": str(refusal)})

    return respond


@_keeping
def pin(request: HttpRequest, run: PipelineRun) -> dict[str, str]:
    local = local_folders(run.factory)
    if name := request.POST.get("unpin"):
        set_pin(local, run.pipeline_name, name, None)
        audit(request, run.factory, "unpinned", f"{run.pipeline_name}/{name}")
        return {}
    attempt = run.attempts.filter(pk=identifier(request.POST.get("attempt", ""))).first()
    if attempt is None or not can_be_pinned(attempt):
        raise Http404
    if attempt.sealed_output:
        raise Failure(
            "BadRequest", f"The output of '{attempt.name}' holds a secret, so it is not pinned."
        )
    set_pin(local, run.pipeline_name, attempt.name, attempt.output or {})
    audit(request, run.factory, "pinned", f"{run.pipeline_name}/{attempt.name}")
    return {}


@_keeping
def save_test(request: HttpRequest, run: PipelineRun) -> dict[str, str]:
    if not run.factory.folder or run.only_activity:
        raise Http404
    file = save_as_test(run, run.factory.files)
    audit(request, run.factory, "saved a test", file)
    return {"file": file}
