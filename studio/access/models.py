"""Who has which role, how programs sign in, and who did what."""

import uuid

from django.contrib.auth.models import User
from django.db import models

from factories import clock
from factories.database import MessageField
from factories.models import Factory
from studio.access.roles import Role


class Grant(models.Model):
    """A superuser needs none: they own every factory."""

    user = models.ForeignKey(User, models.CASCADE, related_name="grants")
    factory = models.ForeignKey(Factory, models.CASCADE, null=True, related_name="grants")
    """None means all factories."""
    role = models.PositiveSmallIntegerField(choices=[(role.value, role.label) for role in Role])

    def __str__(self) -> str:
        return f"{Role(self.role).label} on {self.factory or 'all factories'}"


class Principal(models.Model):
    """A program's identity. Its user has no password, and holds its grants."""

    user = models.OneToOneField(User, models.CASCADE, related_name="principal")
    client_id = models.UUIDField(unique=True, default=uuid.uuid4)

    def __str__(self) -> str:
        return self.user.username


class ProviderIdentity(models.Model):
    """Who a person is at the OpenID Connect provider."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    subject = models.CharField(max_length=64, unique=True)
    """A digest of the issuer and the subject."""

    def __str__(self) -> str:
        return self.user.username


class ClientSecret(models.Model):
    principal = models.ForeignKey(Principal, models.CASCADE, related_name="secrets")
    digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return f"secret {self.pk}"


class AccessToken(models.Model):
    secret = models.ForeignKey(ClientSecret, models.CASCADE, related_name="tokens")
    """Revoking a secret ends the tokens that it earned."""
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"token {self.pk}"


class AuditEntry(models.Model):
    """It holds names rather than keys, so that it outlives what it is about."""

    at = models.DateTimeField(default=clock.now)
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=40)
    subject = MessageField()
    factory = models.ForeignKey(Factory, models.SET_NULL, null=True, related_name="+")
    factory_name = models.CharField(max_length=63, blank=True)

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"
