"""Service principals, their secrets and their tokens."""

import hashlib
import secrets
import uuid
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User

from factories import clock
from factories.database import writing
from factories.models import Factory
from studio.access.audit import record
from studio.access.grants import AccessError, create_user, set_role
from studio.access.models import AccessToken, ClientSecret, Principal
from studio.access.roles import Role

TOKEN_LIFETIME = timedelta(hours=1)


def create_principal(name: str, factory: Factory | None, role: Role, actor: str) -> dict[str, str]:
    with writing():
        user = create_user(name, actor)
        set_role(user, factory, role, actor)
        return add_secret(Principal.objects.create(user=user), actor)


def principal_of(user: User) -> Principal:
    if not hasattr(user, "principal"):
        raise AccessError(f"'{user}' is a person, not a service principal.")
    return user.principal


def add_secret(principal: Principal, actor: str) -> dict[str, str]:
    """What a program needs to sign in. The secret cannot be shown again."""
    # It starts with letters, so that no command line takes it for an option.
    value = f"hr_{secrets.token_urlsafe(32)}"
    with writing():
        secret = principal.secrets.create(digest=_digest(value))
        record(actor, None, "added", f"{secret} of {principal}")
    return {"tenantId": tenant_id(), "clientId": str(principal.client_id), "clientSecret": value}


def revoke_secret(secret: ClientSecret, actor: str) -> None:
    with writing():
        record(actor, None, "revoked", f"{secret} of {secret.principal}")
        secret.delete()


def tenant_id() -> str:
    """Azure's libraries need one. The token routes accept any."""
    return str(uuid.UUID(_digest(f"tenant {settings.SECRET_KEY}")[:32], version=4))


def find_secret(client_id: str, value: str) -> ClientSecret | None:
    try:
        owned = ClientSecret.objects.filter(principal__client_id=uuid.UUID(client_id))
    except ValueError:
        return None
    return owned.filter(digest=_digest(value), principal__user__is_active=True).first()


def save_token(secret: ClientSecret, value: str) -> None:
    with writing():
        AccessToken.objects.filter(expires_at__lte=clock.now()).delete()
        secret.tokens.create(digest=_digest(value), expires_at=clock.now() + TOKEN_LIFETIME)


def user_of_token(value: str) -> User | None:
    return User.objects.filter(
        is_active=True,
        principal__secrets__tokens__digest=_digest(value),
        principal__secrets__tokens__expires_at__gt=clock.now(),
    ).first()


def _digest(value: str) -> str:
    """A slow hash protects what people choose. These are long and random, so a fast one will do."""
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()
