"""What a command may do on behalf of the person who types it."""

from dataclasses import replace

from django.core.exceptions import ImproperlyConfigured

from runner.outbound.permissions import Permissions
from studio import config
from studio.cli.output import CommandError


def own_permissions() -> Permissions:
    """That person can run any program already. The machine's identity is not theirs, though."""
    try:
        return replace(config.permissions(), custom_activity=True)
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from None
