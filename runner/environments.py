"""Where a run's stores are. Each environment has its own history and slices."""

from django.conf import settings

from factories.definitions.resources import Definitions
from factories.models import Factory
from runner.catalog import CATALOG
from runner.stores.base import FileAccess, LocalFolders
from runner.stores.opening import Connector

LIVE = "live"
LOCAL = "local"


def current_environment() -> str:
    return LOCAL if settings.HEADRACE_LOCAL else LIVE


def connector_for(factory: Factory, environment: str, definitions: Definitions) -> Connector:
    local = LocalFolders.under(factory.files) if environment == LOCAL else None
    access = FileAccess(settings.HEADRACE_FILE_ROOTS, forbidden=(settings.HEADRACE_HOME,))
    return Connector(CATALOG, definitions, local, access, settings.HEADRACE_PERMISSIONS)
