"""One-time links, which let people in without a default password."""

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
        owner, _ = User.objects.update_or_create(
            username=OWNER_NAME, defaults={"is_superuser": True, "is_active": True}
        )
        owner.set_unusable_password()
        owner.save()
    return sign_in_path(owner)
