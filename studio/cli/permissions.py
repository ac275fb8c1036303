"""What a command may do on behalf of the person who types it."""

from dataclasses import replace

from django.core.exceptions import ImproperlyConfigured

from factories.definitions.folder import FactoryFolder
from factories.environments.environment import Environment
from runner.catalog import CATALOG
from runner.outbound.permissions import Permissions
from runner.stores.base import FileAccess
from runner.stores.opening import Connector
from studio import config
from studio.cli.folders import stand_ins_of
from studio.cli.output import CommandError


def own_permissions() -> Permissions:
    """That person can run any program already. The machine's identity is not theirs, though."""
    try:
        return replace(config.permissions(), custom_activity=True)
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from None


def own_connector(folder: FactoryFolder, environment: Environment) -> Connector:
    stand_ins, access = stand_ins_of(folder, environment), FileAccess(roots=None)
    return Connector.within(
        environment, CATALOG, folder.definitions, stand_ins, access, own_permissions()
    )
