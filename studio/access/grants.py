"""Reading and changing who has which role."""

from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db.models import Max, Q, QuerySet

from factories.database import locked, writing
from factories.models import Factory
from studio.access.audit import record
from studio.access.models import Grant, ProviderIdentity
from studio.access.roles import Role

OWNER_NAME = "owner"


class AccessError(Exception):
    pass


def role_of(user: User, factory: Factory | None) -> Role | None:
    """Their highest role on that factory or, with none given, on all factories."""
    if user.is_superuser:
        return Role.OWNER
    grants = user.grants.filter(Q(factory=None) | Q(factory=factory))
    highest = grants.aggregate(highest=Max("role"))["highest"]
    return Role(highest) if highest else None


def factories_of(user: User) -> QuerySet[Factory]:
    served = Factory.objects.served().order_by("key")
    return served if role_of(user, None) else served.filter(pk__in=user.grants.values("factory"))


def may_manage(manager: User, user: User) -> bool:
    """Who can give an account a new credential can act as it, so must own all it reaches."""
    scopes = [grant.factory for grant in user.grants.all()] or [None]
    return not user.is_superuser and all(role_of(manager, each) is Role.OWNER for each in scopes)


def find_user(name: str) -> User | None:
    return User.objects.filter(username__iexact=User.normalize_username(name)).first()


def require_user(name: str) -> User:
    if user := find_user(name):
        return user
    raise AccessError(f"There is no user or principal named '{name}'.")


def set_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise AccessError(" ".join(error.messages)) from None
    user.set_password(password)
    user.save(update_fields=["password"])


def forget_password(user: User, actor: str) -> None:
    """This also ends their sessions, any earlier sign-in link, and their tie to the provider."""
    if hasattr(user, "principal"):
        raise AccessError(f"'{user}' is a service principal, which signs in with a secret.")
    with writing():
        user.set_unusable_password()
        user.save(update_fields=["password"])
        ProviderIdentity.objects.filter(user=user).delete()
        AccessAttempt.objects.filter(username=user.username).delete()
        record(actor, None, "reset the password of", user.username)


def create_user(name: str, actor: str) -> User:
    """With no password: a sign-in link lets them in to set one."""
    name = User.normalize_username(name)
    try:
        UnicodeUsernameValidator()(name)
    except ValidationError:
        raise AccessError("A name has letters, digits and any of @ . + - _") from None
    if len(name) > 150:
        raise AccessError("A name has at most 150 characters.")
    with writing():
        if find_user(name) or name.casefold() == OWNER_NAME:
            raise AccessError(f"The name '{name}' is taken.")
        user = User.objects.create_user(name)
        record(actor, None, "created the account", name)
    return user


def delete_user(user: User, actor: str) -> None:
    if user.is_superuser:
        raise AccessError(f"'{user}' is the server's owner, and cannot be removed.")
    with writing():
        user.delete()
        record(actor, None, "removed the account", user.username)


def set_role(user: User, factory: Factory | None, role: Role | None, actor: str) -> None:
    """Replace their role on that factory, or on all. None takes it away."""
    with writing():
        locked(User.objects.all()).get(pk=user.pk)
        user.grants.filter(factory=factory).delete()
        if role:
            grant = Grant.objects.create(user=user, factory=factory, role=role)
            record(actor, factory, "granted", f"{user}: {grant}")
        else:
            record(actor, factory, "revoked", f"{user}: the role on {factory or 'all factories'}")
