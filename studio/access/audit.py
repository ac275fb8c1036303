"""The audit log."""

from django.http import HttpRequest

from factories.database import writing
from factories.models import Factory
from studio.access.models import AuditEntry

COMMAND_LINE = "(command line)"


def record(actor: str, factory: Factory | None, action: str, subject: object) -> None:
    with writing():
        AuditEntry.objects.create(
            actor=actor,
            action=action,
            subject=str(subject),
            factory=factory,
            factory_name=factory.name if factory else "",
        )


def audit(request: HttpRequest, factory: Factory | None, action: str, subject: object) -> None:
    record(request.user.get_username(), factory, action, subject)
