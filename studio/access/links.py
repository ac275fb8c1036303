"""One-time links, which let people in without a default password."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from studio.access.grants import OWNER_NAME


class SignInTokens(PasswordResetTokenGenerator):
    """A token covers the user's last sign-in time, so using it ends it."""

    key_salt = "studio.access.links.SignInTokens"


def sign_in_path(user: User) -> str:
    return reverse("sign-in-link", args=[user.pk, SignInTokens().make_token(user)])


def owner_sign_in_path() -> str:
    """For whoever starts the server."""
    owner = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    if owner is None:
        fresh = {"is_superuser": True, "is_active": True, "password": make_password(None)}
        # Another server may have just made it, and a second password would end that one's link.
        User.objects.filter(username=OWNER_NAME).exclude(is_superuser=True, is_active=True).update(
            **fresh
        )
        owner, _ = User.objects.get_or_create(username=OWNER_NAME, defaults=fresh)
    return sign_in_path(owner)
