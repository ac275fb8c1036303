"""The one-time link that lets the person who started the server in, with no default password."""

from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse


class SignInTokens(PasswordResetTokenGenerator):
    """A token covers the user's last sign-in time, so using it ends it."""

    key_salt = "studio.access.owner.SignInTokens"


def owner_sign_in_path() -> str:
    owner = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    if owner is None:
        owner, _ = User.objects.update_or_create(
            username="owner", defaults={"is_superuser": True, "is_active": True}
        )
        owner.set_unusable_password()
        owner.save()
    return reverse("sign-in-link", args=[owner.pk, SignInTokens().make_token(owner)])
