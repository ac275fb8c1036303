"""Calls to Azure's management address about a data factory, which must not reach Azure unasked."""

import re
from dataclasses import dataclass

from django.conf import settings
from django.utils.module_loading import import_string

from factories.definitions.folder import factory_files
from factories.environments.environment import LOCAL, Environment
from factories.models import Factory
from runner.errors import Failure
from runner.models import PipelineRun
from runner.outbound.management import factory_path
from runner.outbound.messages import Reply, Request


@dataclass(frozen=True)
class OwnCall:
    run: PipelineRun
    request: Request
    path: str
    """Decoded, and tidied as Azure would."""

    @property
    def is_a_cancel(self) -> bool:
        return bool(re.search(r"/pipelineruns/[^/]+/cancel$", self.path, re.IGNORECASE))

    def answer(self) -> Reply:
        # The API is in `studio`, which this package cannot import.
        reply: Reply = import_string(settings.HEADRACE_OWN_API)(self)
        return reply


def own_call(run: PipelineRun, environment: Environment, request: Request) -> OwnCall | None:
    """None if the request is for the address that it names."""
    if (asked := factory_path(request.url)) is None:
        return None
    name = asked["name"]
    if name.casefold() in map(str.casefold, environment.factories_in_azure):
        return None
    if name.casefold() in map(str.casefold, _names_of(run.factory, environment)):
        return OwnCall(run, request, asked[0])
    if environment.name == LOCAL:
        return None
    raise Failure(
        "FactoryInAzure",
        f"This call to the factory '{name}' was not sent to Azure. If that is Azure's name for "
        f'this factory, give the environment factory = "{name}", and Headrace answers it. If it '
        f'is another, which stays in Azure, give it factories_in_azure = ["{name}"].',
    )


def _names_of(factory: Factory, environment: Environment) -> list[str]:
    if environment.factory_name:
        return [factory.name, environment.factory_name]
    files = factory_files(factory.files) if factory.folder and factory.files.is_dir() else []
    return [factory.name, *(file.path.stem for file in files if len(files) == 1)]
